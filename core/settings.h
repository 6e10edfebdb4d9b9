#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace spare {

// A number that `--set` can change. Switches are whole numbers from 0 to 1.
struct Setting {
  std::string_view name;
  double initial;
  double min;
  double max;
  bool whole;
  std::string_view help;
};

// A value for each of a model's settings.
class Settings {
 public:
  // Applies assignments of the form KEY=VALUE to the settings' initial values. An unknown key or a
  // value out of range is an error that lists what is valid.
  static absl::StatusOr<Settings> Parse(std::span<const Setting> known,
                                        std::span<const std::string> assignments);

  // `name` must be one of the known settings.
  float Number(std::string_view name) const;
  size_t Count(std::string_view name) const;

  const std::map<std::string, double, std::less<>>& values() const { return values_; }

 private:
  double Value(std::string_view name) const;

  std::map<std::string, double, std::less<>> values_;
};

}  // namespace spare
