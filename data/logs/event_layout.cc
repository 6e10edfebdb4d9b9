#include "data/logs/event_layout.h"

#include <fnmatch.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "core/text.h"
#include "data/logs/trackers.h"

namespace spare {
namespace {

std::string_view ScopeOf(std::string_view name) { return name.substr(0, name.rfind('.') + 1); }

// Such a list is what the shop showed, and not what the shopper chose.
bool IsShown(std::string_view scope) {
  return std::ranges::any_of(
      std::array{"impression", "promo", "recommend", "related", "similar", "result"},
      [&](const char* word) { return absl::StrContainsIgnoreCase(scope, word); });
}

// Finds the columns of each role: by its flag, else as the tracker has them, else by usual names.
class Finder {
 public:
  explicit Finder(std::span<const std::string> columns) : columns_(columns) {
    for (const std::string& column : columns) {
      std::erase_if(plain_.emplace_back(absl::AsciiStrToLower(column)),
                    [](char c) { return c == '_' || c == ' '; });
    }
    const auto* const found = std::ranges::find_if(kTrackers, [&](const Tracker& each) {
      const std::vector<std::string_view> patterns = absl::StrSplit(each.signature, ' ');
      return std::ranges::all_of(patterns, [&](auto pattern) { return bool{Matching(pattern)}; });
    });
    if (found != kTrackers.end()) tracker = *found;
  }

  Source Matching(std::string_view groups) const {
    Source found;
    for (const std::string_view group : absl::StrSplit(groups, ',', absl::SkipEmpty())) {
      for (const std::string& pattern : std::vector<std::string>(absl::StrSplit(group, ' '))) {
        for (size_t column = 0; column < plain_.size(); ++column) {
          if (fnmatch(pattern.c_str(), plain_[column].c_str(), 0) == 0)
            found.columns.push_back(column);
        }
      }
      if (found) break;
    }
    return found;
  }

  // One column, or none. Two equally good ones are an error, and so is a flag that names none.
  absl::StatusOr<Source> Single(const ColumnRole& role, std::string_view given,
                                std::string_view patterns = "") const {
    if (given == "none" && BestColumns(columns_, role, given).empty()) return Source();
    if (Source known = Matching(patterns); known && given.empty()) return known;
    const std::vector<size_t> found = Shallowest(BestColumns(columns_, role, given));
    if (found.size() == 1 || (found.empty() && given.empty())) return Source{found};
    return FindColumn(columns_, role, given).status();
  }

  // The same name may be both a field and in a list, as for a view and an order.
  absl::StatusOr<Source> Items(std::string_view given) const {
    if (Source known = Matching(tracker.item); known && given.empty()) return known;
    std::vector<size_t> found = BestColumns(columns_, kItemRole, given);
    if (!given.empty()) {
      const std::string suffix = absl::StrCat(".", given);
      for (size_t column = 0; column < columns_.size(); ++column) {
        if (absl::EndsWithIgnoreCase(columns_[column], suffix) &&
            std::ranges::count(found, column) == 0)
          found.push_back(column);
      }
    }
    const auto is_shown = [&](size_t column) { return IsShown(ScopeOf(columns_[column])); };
    if (!std::ranges::all_of(found, is_shown)) std::erase_if(found, is_shown);
    std::ranges::stable_sort(found, {}, [&](size_t column) { return Depth(column); });
    const auto differ = [&](size_t a, size_t b) {
      return ScopeOf(columns_[a]) == ScopeOf(columns_[b]) || LastPart(a) != LastPart(b);
    };
    if (std::ranges::adjacent_find(found, differ) != found.end()) found = Shallowest(found);
    const bool is_clear = std::ranges::adjacent_find(found, differ) == found.end();
    if (is_clear && (!found.empty() || !tracker.name.empty())) return Source{found};
    return FindColumn(columns_, kItemRole, given).status();
  }

  // In nested rows, only a column beside the item's id, or at the top, is about the item. A user's
  // name is not.
  Source Beside(const Source& item, const ColumnRole& role, std::string_view patterns) const {
    Source found = Matching(patterns);
    for (const size_t id : found ? std::vector<size_t>() : item.columns) {
      const std::vector<size_t> best = BestColumns(columns_, role, "", ScopeOf(columns_[id]));
      if (best.empty()) continue;
      found.columns.push_back(std::ranges::max(best, {}, [&](size_t c) { return Depth(c); }));
    }
    return found;
  }

  // Every column with one of the role's names, in the order of the names.
  void AddGroupings(const ColumnRole& role, Grouping::Kind kind, std::string_view patterns,
                    std::vector<Grouping>& groupings) const {
    const auto rank = [&] { return groupings.empty() ? 0 : groupings.back().rank + 1; };
    if (const Source known = Matching(patterns))
      return groupings.push_back({known, kind, columns_[known.columns.front()], rank()});
    for (const std::string_view names : absl::StrSplit(role.names, ',')) {
      const int equal = rank();
      for (const size_t column : Shallowest(BestColumns(columns_, {.names = names})))
        groupings.push_back({{{column}}, kind, columns_[column], equal});
    }
  }

  Tracker tracker;

 private:
  size_t Depth(size_t column) const { return std::ranges::count(columns_[column], '.'); }

  std::string LastPart(size_t column) const {
    return Simplified(columns_[column].substr(ScopeOf(columns_[column]).size()));
  }

  std::vector<size_t> Shallowest(std::vector<size_t> found) const {
    size_t least = SIZE_MAX;
    for (const size_t column : found) least = std::min(least, Depth(column));
    std::erase_if(found, [&](size_t column) { return Depth(column) > least; });
    return found;
  }

  std::span<const std::string> columns_;
  std::vector<std::string> plain_;  // As the trackers' patterns spell them.
};

absl::Status FindGroupings(std::span<const std::string> columns, const Finder& finder,
                           const LogOptions& options, EventLayout& layout) {
  using enum Grouping::Kind;
  const Tracker& tracker = finder.tracker;
  std::vector<Grouping>& groupings = layout.groupings;
  layout.visitor = finder.Single(kVisitorRole, "", tracker.visitor).value_or(Source());
  layout.user = finder.Single(kUserRole, "", tracker.user).value_or(Source());
  layout.order_id = finder.Single(kOrderIdRole, "").value_or(Source());
  if (!options.user_column.empty()) {
    SPARE_ASSIGN_OR_RETURN(layout.user, finder.Single(kUserRole, options.user_column));
  }
  const auto give = [&](size_t column, Grouping::Kind kind) {
    groupings = {{{{column}}, kind, columns[column], 0, true}};
    return absl::OkStatus();
  };
  if (!options.session_column.empty()) {
    SPARE_ASSIGN_OR_RETURN(const size_t column,
                           FindColumn(columns, kSessionRole, options.session_column));
    return give(column,
                BestColumns(columns.subspan(column, 1), kOrderIdRole).empty() ? kSession : kOrder);
  }
  if (!options.user_column.empty() && layout.user) return give(layout.user.columns.front(), kUser);

  finder.AddGroupings(kSessionRole, kSession, tracker.session, groupings);
  // A tracker has an order's id on purchases alone, and a user's id only after a sign-in.
  if (!tracker.name.empty()) finder.AddGroupings(kVisitorRole, kUser, tracker.visitor, groupings);
  finder.AddGroupings(kOrderIdRole, kOrder, "", groupings);
  finder.AddGroupings(kUserRole, kUser, tracker.user, groupings);
  if (tracker.name.empty()) finder.AddGroupings(kVisitorRole, kUser, "", groupings);
  return groupings.empty() ? FindColumn(columns, kSessionRole, "").status() : absl::OkStatus();
}

}  // namespace

int EventLayout::Recognised(std::span<const std::string> columns, const LogOptions& options) {
  const auto has = [&](const ColumnRole& role, std::string_view given = "") {
    return BestColumns(columns, role, given).empty() ? 0 : 1;
  };
  return (has(kSessionRole, options.session_column) | has(kOrderIdRole) |
          has(kUserRole, options.user_column) | has(kVisitorRole)) +
         has(kItemRole, options.item_column) + has(kTimeRole, options.time_column);
}

absl::StatusOr<EventLayout> EventLayout::Find(std::span<const std::string> columns,
                                              const LogOptions& options) {
  const Finder finder(columns);
  const Tracker& tracker = finder.tracker;
  EventLayout layout = {.tracker = tracker.name,
                        .sessions_are_per_visitor = tracker.sessions_are_per_visitor};
  SPARE_RETURN_IF_ERROR(FindGroupings(columns, finder, options, layout));
  SPARE_ASSIGN_OR_RETURN(layout.item, finder.Items(options.item_column));
  layout.item_is_plural = layout.item && options.item_column.empty() &&
                          Simplified(columns[layout.item.columns.front()]).ends_with("ids");

  SPARE_ASSIGN_OR_RETURN(layout.time, finder.Single(kTimeRole, options.time_column, tracker.time));
  if (layout.time && Simplified(columns[layout.time.columns.front()]).ends_with("time"))
    layout.date = finder.Single(kDateRole, "").value_or(Source());
  if (layout.date.columns == layout.time.columns) layout.date = {};

  SPARE_ASSIGN_OR_RETURN(layout.event,
                         finder.Single(kEventRole, options.event_column, tracker.event));
  if (!layout.event && (!options.events.empty() || !options.event_types.empty()))
    return FindColumn(columns, kEventRole, "").status();

  // A tracker's "position" is a place in a list on the page.
  if (tracker.name.empty() || !options.order_column.empty()) {
    SPARE_ASSIGN_OR_RETURN(layout.order, finder.Single(kOrderRole, options.order_column));
  }
  if (options.quantity_column.empty()) {
    layout.quantity = finder.Beside(layout.item, kQuantityRole, tracker.quantity);
  } else {
    SPARE_ASSIGN_OR_RETURN(layout.quantity, finder.Single(kQuantityRole, options.quantity_column));
  }

  std::vector<size_t> used = layout.groupings.front().source.columns;
  for (const auto& [role, source] : layout.Roles())
    used.insert(used.end(), source->columns.begin(), source->columns.end());
  for (size_t i = 0; i < kAttributeRoles.size(); ++i) {
    layout.attributes[i] = finder.Beside(layout.item, kAttributeRoles[i], tracker.attributes[i]);
    std::erase_if(layout.attributes[i].columns,
                  [&](size_t column) { return std::ranges::count(used, column) > 0; });
  }
  return layout;
}

std::vector<std::pair<std::string_view, const Source*>> EventLayout::Roles() const {
  std::vector<std::pair<std::string_view, const Source*>> roles = {
      {"item", &item},   {"time", &time},         {"date", &date}, {"order", &order},
      {"event", &event}, {"quantity", &quantity}, {"user", &user}, {"visitor", &visitor}};
  for (size_t i = 0; i < attributes.size(); ++i)
    roles.emplace_back(kAttributeRoles[i].what, &attributes[i]);
  return roles;
}

}  // namespace spare
