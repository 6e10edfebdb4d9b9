#include "data/logs/event_layout.h"

#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

std::optional<size_t> OnlyOne(const std::vector<size_t>& found) {
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

absl::Status FindSessions(std::span<const std::string> columns, const LogOptions& options,
                          EventLayout& layout) {
  const std::vector<size_t> users = BestColumns(columns, kUserRole, options.user_column);
  layout.session_is_user = options.session_column.empty() &&
                           (!options.user_column.empty() ||
                            (!users.empty() && BestColumns(columns, kSessionRole).empty()));
  if (layout.session_is_user) {
    SPARE_ASSIGN_OR_RETURN(layout.session, FindColumn(columns, kUserRole, options.user_column));
    return absl::OkStatus();
  }
  SPARE_ASSIGN_OR_RETURN(layout.session, FindColumn(columns, kSessionRole, options.session_column));
  layout.user = OnlyOne(users);
  if (!options.user_column.empty()) {
    SPARE_ASSIGN_OR_RETURN(layout.user, FindColumn(columns, kUserRole, options.user_column));
  }
  return absl::OkStatus();
}

}  // namespace

int EventLayout::Recognised(std::span<const std::string> columns, const LogOptions& options) {
  const auto has = [&](const ColumnRole& role, std::string_view given) {
    return BestColumns(columns, role, given).empty() ? 0 : 1;
  };
  return (has(kSessionRole, options.session_column) | has(kUserRole, options.user_column)) +
         has(kItemRole, options.item_column) + has(kTimeRole, options.time_column);
}

absl::StatusOr<EventLayout> EventLayout::Find(std::span<const std::string> columns,
                                              const LogOptions& options, Account& account) {
  EventLayout layout = {.is_used = std::vector<bool>(columns.size())};
  SPARE_RETURN_IF_ERROR(FindSessions(columns, options, layout));
  SPARE_ASSIGN_OR_RETURN(layout.item, FindColumn(columns, kItemRole, options.item_column));
  SPARE_ASSIGN_OR_RETURN(layout.time, FindColumn(columns, kTimeRole, options.time_column));
  SPARE_ASSIGN_OR_RETURN(layout.order,
                         FindOptionalColumn(columns, kOrderRole, options.order_column));
  SPARE_ASSIGN_OR_RETURN(layout.quantity,
                         FindOptionalColumn(columns, kQuantityRole, options.quantity_column));
  SPARE_ASSIGN_OR_RETURN(layout.event,
                         FindOptionalColumn(columns, kEventRole, options.event_column));
  if (!layout.event && !options.events.empty()) return FindColumn(columns, kEventRole, "").status();
  if (Simplified(columns[layout.time]).ends_with("time"))
    layout.date = OnlyOne(BestColumns(columns, kDateRole));
  if (layout.date == layout.time) layout.date.reset();
  layout.rows_are_purchases =
      (layout.quantity && !layout.event) ||
      !BestColumns(columns.subspan(layout.session, 1), kOrderIdRole).empty();

  const auto use = [&](std::string_view role, std::optional<size_t> column) {
    if (!column) return;
    layout.is_used[*column] = true;
    account.Use(role, columns[*column]);
  };
  use(layout.session_is_user ? "user" : "session", layout.session);
  use("item", layout.item);
  use("time", layout.time);
  use("date", layout.date);
  use("order", layout.order);
  use("event", layout.event);
  use("quantity", layout.quantity);
  use("user", layout.user);

  // In nested rows, only a name beside the item's id is the item's, and not a user's.
  const std::string& item = columns[layout.item];
  const std::string scope = item.substr(0, item.rfind('.') + 1);
  for (size_t i = 0; i < kAttributeRoles.size(); ++i) {
    const std::vector<size_t> found = BestColumns(columns, kAttributeRoles[i], "", scope);
    if (!found.empty() && !layout.is_used[found.front()]) layout.attributes[i] = found.front();
    use(kAttributeRoles[i].what, layout.attributes[i]);
  }
  return layout;
}

}  // namespace spare
