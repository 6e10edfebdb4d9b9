#include "data/formats/columns.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {

std::string_view WithoutType(std::string_view name) {
  for (const char* type : {":token", ":token_seq", ":float", ":float_seq"})
    name = absl::StripSuffix(name, type);
  return name;
}

std::vector<size_t> BestColumns(std::span<const std::string> columns, const ColumnRole& role,
                                std::string_view given, std::optional<std::string_view> scope) {
  std::vector<size_t> found;
  const auto search = [&](const auto& matches) {
    if (!found.empty()) return;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (matches(columns[i])) found.push_back(i);
    }
  };
  const auto search_usual = [&](const std::vector<std::string_view>& names) {
    const auto is_usual = [&](std::string_view name) {
      return std::ranges::count(names, Simplified(WithoutType(name))) > 0;
    };
    search([&](std::string_view name) {
      const size_t last_part = name.rfind('.') + 1;
      return is_usual(name) || (last_part > 0 && (!scope || name.substr(0, last_part) == scope) &&
                                is_usual(name.substr(last_part)));
    });
  };
  if (!given.empty()) {
    search([&](std::string_view name) { return name == given; });
    search_usual({Simplified(given)});
    return found;
  }
  for (const std::string_view equals : absl::StrSplit(role.names, ','))
    search_usual(absl::StrSplit(equals, ' '));
  return found;
}

absl::StatusOr<size_t> FindColumn(std::span<const std::string> columns, const ColumnRole& role,
                                  std::string_view given) {
  const std::vector<size_t> found = BestColumns(columns, role, given);
  if (found.size() == 1) return found.front();
  constexpr size_t kListed = 40;
  const std::string listed =
      absl::StrJoin(columns.first(std::min(columns.size(), kListed)), ", ",
                    [](std::string* out, std::string_view name) { *out += Quoted(name); });
  if (!found.empty()) {
    return BadInput("both ", Quoted(columns[found[0]]), " and ", Quoted(columns[found[1]]),
                    " could be the ", role.what, " column; choose with ", role.flag, " among ",
                    listed);
  }
  if (!given.empty())
    return BadInput("there is no column ", Quoted(given), " for ", role.flag, " among ", listed);
  return BadInput("found no ", role.what, " column among ", listed, "; name it with ", role.flag);
}

}  // namespace spare
