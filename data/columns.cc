#include "data/columns.h"

#include <algorithm>
#include <array>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

using namespace std::string_view_literals;

constexpr std::array kSessionNames = {"sessionid session usersession sessionkey visitid"sv};
constexpr std::array kItemNames = {"itemid productid articleid sku aid"sv, "item product"sv,
                                   "id"sv};
constexpr std::array kTimeNames = {
    "timestamp eventtime eventtimestamp datetime time ts createdat"sv, "date eventdate"sv};
constexpr std::array kOrderNames = {"timeframe sequence"sv};

std::vector<size_t> BestColumns(std::span<const std::string> columns, const ColumnRole& role,
                                std::string_view given) {
  std::vector<size_t> found;
  const auto search = [&](const auto& matches) {
    if (!found.empty()) return;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (matches(columns[i])) found.push_back(i);
    }
  };
  if (!given.empty()) {
    search([&](std::string_view name) { return name == given; });
    search([&](std::string_view name) { return Simplified(name) == Simplified(given); });
    return found;
  }
  for (const std::string_view equals : role.names) {
    const std::vector<std::string_view> names = absl::StrSplit(equals, ' ');
    search([&](std::string_view name) { return std::ranges::count(names, Simplified(name)) > 0; });
  }
  return found;
}

}  // namespace

const ColumnRole kSessionRole = {"session", "--session-column", kSessionNames};
const ColumnRole kItemRole = {"item", "--item-column", std::span(kItemNames).first(2)};
const ColumnRole kTimeRole = {"time", "--time-column", kTimeNames};
const ColumnRole kOrderRole = {"order", "--order-column", kOrderNames};
const ColumnRole kItemFileIdRole = {"id", "--items-id-column", kItemNames};

bool HasColumn(std::span<const std::string> columns, const ColumnRole& role,
               std::string_view given) {
  return !BestColumns(columns, role, given).empty();
}

absl::StatusOr<size_t> FindColumn(std::span<const std::string> columns, const ColumnRole& role,
                                  std::string_view given) {
  const std::vector<size_t> found = BestColumns(columns, role, given);
  if (found.size() == 1) return found.front();
  if (!found.empty()) {
    return BadInput("both ", Quoted(columns[found[0]]), " and ", Quoted(columns[found[1]]),
                    " could be the ", role.what, " column; choose with ", role.flag);
  }
  constexpr size_t kListed = 40;
  const std::string listed =
      absl::StrJoin(columns.first(std::min(columns.size(), kListed)), ", ",
                    [](std::string* out, std::string_view name) { *out += Quoted(name); });
  if (!given.empty()) return BadInput("there is no column ", Quoted(given), " among ", listed);
  return BadInput("found no ", role.what, " column among ", listed, "; name it with ", role.flag);
}

}  // namespace spare
