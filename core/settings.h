#pragma once

#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace spare {

// Something that `--set` can change. Switches are whole numbers from 0 to 1.
struct Setting {
  std::string_view name;
  double initial;
  double min;
  double max;
  bool whole;
  std::string_view help;

  // If not empty, the value is one of these words, and `initial` is its place among them.
  std::string_view choices;
};

// `choices` are separated by spaces, and the first is the initial value.
constexpr Setting Choice(std::string_view name, std::string_view choices, std::string_view help) {
  return {.name = name, .help = help, .choices = choices};
}

// Joins `groups`, with the initial values that valid assignments of the form KEY=VALUE give.
std::vector<Setting> Preset(std::initializer_list<std::span<const Setting>> groups,
                            std::span<const std::string> assignments);

// A value for each of a model's settings.
class Settings {
 public:
  // Applies assignments of the form KEY=VALUE to the settings' initial values. An unknown key or a
  // value out of range is an error that lists what is valid.
  static absl::StatusOr<Settings> Parse(std::span<const Setting> known,
                                        std::span<const std::string> assignments);

  // `name` must be one of the known settings, and `choice` one of its choices.
  float Number(std::string_view name) const { return static_cast<float>(Find(name).initial); }
  size_t Count(std::string_view name) const { return static_cast<size_t>(Find(name).initial); }
  bool Is(std::string_view name, std::string_view choice) const;

  // Each value as `--set` would take it.
  std::map<std::string, std::string> Texts() const;

 private:
  friend std::vector<Setting> Preset(std::initializer_list<std::span<const Setting>> groups,
                                     std::span<const std::string> assignments);

  const Setting& Find(std::string_view name) const;

  std::vector<Setting> assigned_;  // With the values as their initial ones.
};

}  // namespace spare
