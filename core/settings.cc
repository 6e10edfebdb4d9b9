#include "core/settings.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

std::vector<std::string_view> Words(const Setting& setting) {
  return absl::StrSplit(setting.choices, ' ');
}

std::string Range(const Setting& setting) {
  if (!setting.choices.empty()) return "one of " + absl::StrJoin(Words(setting), ", ");
  return absl::StrFormat("%s from %.10g to %.10g", setting.whole ? "a whole number" : "a number",
                         setting.min, setting.max);
}

std::string Text(const Setting& setting) {
  if (setting.choices.empty()) return absl::StrFormat("%.10g", setting.initial);
  return std::string(Words(setting)[static_cast<size_t>(setting.initial)]);
}

std::optional<double> ParseValue(const Setting& setting, std::string_view text) {
  if (!setting.choices.empty()) {
    const std::vector<std::string_view> words = Words(setting);
    const auto word = std::ranges::find(words, text);
    if (word == words.end()) return std::nullopt;
    return word - words.begin();
  }
  double value = 0;
  const bool valid = absl::SimpleAtod(text, &value) && value >= setting.min &&
                     value <= setting.max && (!setting.whole || value == std::floor(value));
  return valid ? std::optional(value) : std::nullopt;
}

std::string Describe(std::span<const Setting> known) {
  std::string text = known.empty() ? "this model has none" : "this model has:";
  for (const Setting& setting : known) {
    absl::StrAppendFormat(&text, "\n  %s=%s  %s; %s", setting.name, Text(setting), setting.help,
                          Range(setting));
  }
  return text;
}

}  // namespace

std::vector<Setting> Preset(std::initializer_list<std::span<const Setting>> groups,
                            std::span<const std::string> assignments) {
  std::vector<Setting> all;
  for (const auto group : groups) all.insert(all.end(), group.begin(), group.end());
  return Settings::Parse(all, assignments).value().assigned_;
}

absl::StatusOr<Settings> Settings::Parse(std::span<const Setting> known,
                                         std::span<const std::string> assignments) {
  Settings settings;
  settings.assigned_.assign(known.begin(), known.end());
  for (const std::string& assignment : assignments) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    const auto& [name, text] = parts;
    const auto setting = std::ranges::find(settings.assigned_, name, &Setting::name);
    if (setting == settings.assigned_.end()) {
      return BadInput("there is no setting ", Quoted(name), "; ", Describe(known));
    }
    const std::optional<double> value = ParseValue(*setting, text);
    if (!value) {
      return BadInput("the setting ", name, " must be ", Range(*setting), ", not ", Quoted(text));
    }
    setting->initial = *value;
  }
  return settings;
}

bool Settings::Is(std::string_view name, std::string_view choice) const {
  const Setting& setting = Find(name);
  const std::optional<double> value = ParseValue(setting, choice);
  ABSL_CHECK(value.has_value()) << choice;
  return setting.initial == value;
}

std::map<std::string, std::string> Settings::Texts() const {
  std::map<std::string, std::string> texts;
  for (const Setting& setting : assigned_) texts.emplace(setting.name, Text(setting));
  return texts;
}

const Setting& Settings::Find(std::string_view name) const {
  const auto found = std::ranges::find(assigned_, name, &Setting::name);
  ABSL_CHECK(found != assigned_.end()) << name;
  return *found;
}

}  // namespace spare
