#include "core/settings.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

std::string Range(const Setting& setting) {
  return absl::StrFormat("%s from %.10g to %.10g", setting.whole ? "a whole number" : "a number",
                         setting.min, setting.max);
}

std::string Describe(std::span<const Setting> known) {
  std::string text = known.empty() ? "this model has none" : "this model has:";
  for (const Setting& setting : known) {
    absl::StrAppendFormat(&text, "\n  %s=%.10g  %s; %s", setting.name, setting.initial,
                          setting.help, Range(setting));
  }
  return text;
}

}  // namespace

absl::StatusOr<Settings> Settings::Parse(std::span<const Setting> known,
                                         std::span<const std::string> assignments) {
  Settings settings;
  for (const Setting& setting : known) settings.values_.emplace(setting.name, setting.initial);
  for (const std::string& assignment : assignments) {
    const std::pair<std::string, std::string> parts =
        absl::StrSplit(assignment, absl::MaxSplits('=', 1));
    const auto& [name, text] = parts;
    const auto setting = std::ranges::find(known, name, &Setting::name);
    if (setting == known.end()) {
      return BadInput("there is no setting ", Quoted(name), "; ", Describe(known));
    }
    double value = 0;
    const bool in_range =
        absl::SimpleAtod(text, &value) && value >= setting->min && value <= setting->max;
    if (!in_range || (setting->whole && value != std::floor(value))) {
      return BadInput("the setting ", name, " must be ", Range(*setting), ", not ", Quoted(text));
    }
    settings.values_[name] = value;
  }
  return settings;
}

float Settings::Number(std::string_view name) const { return static_cast<float>(Value(name)); }

size_t Settings::Count(std::string_view name) const { return static_cast<size_t>(Value(name)); }

double Settings::Value(std::string_view name) const {
  const auto found = values_.find(name);
  ABSL_CHECK(found != values_.end()) << name;
  return found->second;
}

}  // namespace spare
