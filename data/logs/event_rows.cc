#include "data/logs/event_rows.h"

#include <algorithm>
#include <filesystem>

#include "absl/time/clock.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/values.h"

namespace spare {
namespace {

bool IsTimeOfDay(std::string_view text) { return text.find(':') <= 2; }

bool LooksLikeTime(std::string_view text) {
  static constexpr int64_t kYear2005 = 1'104'537'600'000'000'000;
  return std::ranges::any_of(ParseEventTime(text, ""), [](std::optional<int64_t> time) {
    return time > kYear2005 && time < absl::ToUnixNanos(absl::Now() + absl::Hours(24));
  });
}

bool IsNamedForOrders(const std::string& path) {
  return std::ranges::any_of(
      WordsOf(std::filesystem::path(path).filename().string()),
      [](const std::string& word) { return IsAmong(word, "purchases orders transactions buys"); });
}

}  // namespace

EventRows::EventRows(const LogOptions& options, GroupingChoice& choice, EventLog& log)
    : options_(options),
      choice_(choice),
      catalog_(log.catalog),
      account_(log.account),
      ids_(log.names),
      times_(options.time_format),
      names_(options),
      events_(options.threads) {}

absl::Status EventRows::ReadFile(const std::string& path) {
  choice_.StartFile();
  is_of_orders_ = IsNamedForOrders(path);
  ids_end_in_point_zero_ = true;
  items_before_ = catalog_.size();
  events_before_.assign(events_.part_sizes().begin(), events_.part_sizes().end());
  return ReadTable(path, {options_.encoding, options_.header, options_.threads}, *this);
}

int EventRows::Recognised(std::span<const std::string> columns) const {
  return EventLayout::Recognised(columns, options_);
}

std::string_view EventRows::HeaderAdvice() const {
  return "name the columns in their order, as in --header session_id,timestamp,item_id";
}

absl::Status EventRows::SetColumns(std::span<const std::string> columns) {
  SPARE_ASSIGN_OR_RETURN(layout_, EventLayout::Find(columns, options_));
  if (!layout_.item)
    no_item_column_ = FindColumn(columns, kItemRole, options_.item_column).status();
  columns_.assign(columns.begin(), columns.end());
  grouping_ = &layout_.groupings[choice_.Choose(layout_.groupings)];
  has_events_ = false;

  is_used_.assign(columns.size(), false);
  const auto mark = [&](const Source& source) {
    for (const size_t column : source.columns) is_used_[column] = true;
  };
  for (const Source& source : {grouping_->source, layout_.item, layout_.time}) mark(source);
  hashed_.clear();
  for (size_t column = 0; column < columns.size(); ++column) {
    if (!is_used_[column]) hashed_.emplace_back(column, HashOfId(Simplified(columns[column])));
  }
  for (const Grouping& grouping : layout_.groupings) mark(grouping.source);
  for (const auto& [role, source] : layout_.Roles()) mark(*source);
  mark(layout_.order_id);
  return absl::OkStatus();
}

// Without a time column, the others are searched for one that has an unusual name.
bool EventRows::Wants(size_t column) const {
  return column < is_used_.size() &&
         (is_used_[column] || (!layout_.time && options_.time_column.empty()));
}

bool EventRows::NamesItem(size_t column) const {
  return std::ranges::count(layout_.item.columns, column) > 0;
}

absl::Status EventRows::Add(Row row, const Place& place) {
  ++account_.rows;
  const std::string_view item = layout_.item.In(row);
  if (IsNoItem(item)) {
    account_.Drop("no item", place);
    return absl::OkStatus();
  }
  Event event = {.price = Event::kNoPrice};
  if (!ReadType(row, place, event)) return absl::OkStatus();
  choice_.Count(row);
  if (!ReadSession(row, place, event) || !ReadQuantity(row, place, event) ||
      !ReadItem(item, place, event) || !ReadMoment(row, place, event))
    return absl::OkStatus();
  if (!has_events_) SPARE_RETURN_IF_ERROR(StartEvents(row, place));

  for (size_t role = 0; role < LogAttributes::kPrice; ++role) {
    if (const Source& text = layout_.attributes[role])
      attributes_.AddText(role, event.item, text.In(row));
  }
  if (const Source& price = layout_.attributes[LogAttributes::kPrice])
    event.price = attributes_.NumberPrice(price.In(row));
  event.row_hash = HashOf(row);
  events_.Add(event);
  return absl::OkStatus();
}

absl::Status EventRows::StartEvents(Row row, const Place& place) {
  has_events_ = true;
  const Form form = {grouping_->kind == Grouping::Kind::kUser, bool{layout_.time}};
  if (events_.size() == 0) first_ = form;
  if (form.sessions_are_users != first_.sessions_are_users) {
    disagreement_ =
        place.Error("only some of the log has a session column; use --user-column for all of it");
  }
  if (form.has_times != first_.has_times)
    return place.Error("only some of the log has a time column; name it with --time-column");
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (is_used_[column] || !Wants(column) || !LooksLikeTime(row[column])) continue;
    return place.Error(absl::StrCat("found no time column, but ", Quoted(columns_[column]),
                                    " holds what could be a time; name it with --time-column, or "
                                    "give --time-column none"));
  }

  const auto use = [&](std::string_view role, const Source& source) {
    for (const size_t column : source.columns) account_.Use(role, columns_[column]);
  };
  use(form.sessions_are_users ? "user" : "session", grouping_->source);
  for (const auto& [role, source] : layout_.Roles()) {
    if (source->columns != grouping_->source.columns) use(role, *source);
  }
  if (!layout_.tracker.empty()) account_.tracker = layout_.tracker;
  return absl::OkStatus();
}

// The order of the columns does not matter, and an empty value is the same as a missing one. The
// session, the item and the time are compared in their own right.
uint32_t EventRows::HashOf(Row row) const {
  const std::hash<std::string_view> hash;
  const bool has_hash = row.size() > columns_.size() && !row.back().empty();  // See ComparesRows.
  uint64_t sum = has_hash ? Mix(hash(row.back())) : 0;
  for (const auto [column, name] : hashed_) {
    if (!row[column].empty()) sum += Mix(name ^ hash(row[column]));
  }
  return sum >> 36;
}

absl::Status EventRows::AddUnreadable(std::string_view reason, std::string_view detail,
                                      const Place& place) {
  ++account_.rows;
  account_.DropUnreadable(reason, place, detail);
  return absl::OkStatus();
}

bool EventRows::ReadType(Row row, const Place& place, Event& event) {
  const bool is_ordered = grouping_->kind == Grouping::Kind::kOrder ||
                          (!layout_.event && (is_of_orders_ || !IsNull(layout_.order_id.In(row)) ||
                                              !IsNull(layout_.quantity.In(row))));
  event.type = is_ordered ? EventType::kPurchase : EventType::kView;
  if (!layout_.event) return true;
  const std::string_view name = layout_.event.In(row);
  const auto& [meaning, is_chosen, rows] = names_.Count(name);
  if (options_.events.empty() ? meaning.is_ignored : !is_chosen) {
    account_.Drop(
        options_.events.empty() ? "a type that signals no interest" : "a type not in --events",
        place, Quoted(name));
    return false;
  }
  if (meaning.type) event.type = *meaning.type;
  event.only_undoes = meaning.type == EventType::kRemoveFromCart && !is_chosen;
  return true;
}

bool EventRows::ReadSession(Row row, const Place& place, Event& event) {
  const bool is_user = grouping_->kind == Grouping::Kind::kUser;
  const std::string_view session = grouping_->source.In(row);
  if (IsNull(session)) {
    account_.Drop(is_user ? "no user" : "no session", place);
    return false;
  }
  if (IsRounded(session)) {
    account_.DropUnreadable("an id that a spreadsheet has rounded", place, Quoted(session));
    return false;
  }
  event.session = HashOfId(session);
  const std::string_view user = layout_.user.In(row);
  const std::string_view visitor = layout_.visitor.In(row);
  if (!IsNull(user)) {
    event.user = HashOfId(user) | kCustomerBit;
  } else if (is_user || !IsNull(visitor)) {
    event.user = HashOfId(is_user ? session : visitor) & ~kCustomerBit;
  }
  if (layout_.sessions_are_per_visitor && !is_user)
    event.session = Mix(event.session + HashOfId(visitor));
  if (options_.keep_other_ids && !IsNull(visitor) &&
      (!IsNull(user) || layout_.sessions_are_per_visitor))
    ids_.other_ids.try_emplace(event.session, HashOfId(session), HashOfId(visitor));
  if (options_.as_shoppers) {
    ids_.sessions.try_emplace(event.session, WithoutPointZero(session));
    ids_.users.try_emplace(event.user, WithoutPointZero(!IsNull(user) ? user
                                                        : is_user     ? session
                                                                      : visitor));
  }
  return true;
}

bool EventRows::ReadQuantity(Row row, const Place& place, Event& event) {
  const std::string_view text = layout_.quantity.In(row);
  if (!layout_.quantity || IsNull(text)) return true;
  const std::optional<double> quantity = ParseNumber(text);
  if (!quantity) {
    account_.DropUnreadable("a quantity that is no number", place, Quoted(text));
    return false;
  }
  event.quantity = static_cast<float>(std::clamp(*quantity, 0.0, 1e9));
  // Trackers write 0 for a view, and may write less for a removal.
  if (*quantity > 0 || (*quantity == 0 && event.type == EventType::kView) || event.only_undoes)
    return true;
  ++without_quantity_;
  account_.Drop("a quantity of 0 or less", place);
  return false;
}

bool EventRows::ReadItem(std::string_view id, const Place& place, Event& event) {
  if (ids_end_in_point_zero_) {
    if (WithoutPointZero(id) == id) RestorePointZeros();
    id = WithoutPointZero(id);
  }
  if (const std::optional<ItemIndex> known = items_.Find(id)) {
    event.item = *known;
    return true;
  }
  std::string_view fault = FaultOfId(id);
  if (IsRounded(id)) fault = "an id that a spreadsheet has rounded";
  if (layout_.item_is_plural && place.position == 0 && id.find_first_of(",;| [") < id.size())
    fault = "a list of ids in one cell; give each id a row, or export JSON Lines or Parquet";
  if (fault.empty()) items_.Add(id, event.item = catalog_.Intern(id));
  if (!fault.empty()) account_.DropUnreadable(fault, place, Quoted(id));
  return fault.empty();
}

// The file's column is not one of whole numbers after all, so its ids stay as written.
void EventRows::RestorePointZeros() {
  ids_end_in_point_zero_ = false;
  for (size_t p = 0; p < events_before_.size(); ++p) {
    for (Event& event : std::span(events_.events().parts()[p]).subspan(events_before_[p])) {
      const size_t known = catalog_.size();
      const ItemIndex whole =
          std::exchange(event.item, catalog_.Intern(catalog_.id(event.item) + ".0"));
      if (whole >= items_before_ && catalog_.size() > known) attributes_.Move(whole, event.item);
    }
  }
}

bool EventRows::ReadMoment(Row row, const Place& place, Event& event) {
  if (const std::string_view text = layout_.order.In(row); !IsNull(text)) {
    const std::optional<double> order = ParseNumber(text);
    if (!order) {
      account_.DropUnreadable("an order that is no number", place, Quoted(text));
      return false;
    }
    event.order = *order;
  } else if (event.type != EventType::kPurchase) {  // An order's lines may be sorted by their ids.
    event.order = static_cast<double>(layout_.time ? place.position : account_.rows);
  }
  if (!layout_.time) {
    event.time = static_cast<int64_t>(account_.rows);
    return true;
  }
  std::string_view text = layout_.time.In(row);
  std::string joined;
  if (layout_.date && IsTimeOfDay(text))
    text = joined = absl::StrCat(layout_.date.In(row), " ", text);
  const std::optional<int64_t> time = times_.Read(text, events_.NextPlace(event.session), place);
  if (!time) {
    account_.DropUnreadable(options_.time_format.empty()
                                ? "a time that cannot be read without --time-format"
                                : "a time that does not fit --time-format",
                            place, Quoted(text));
    return false;
  }
  event.time = *time;
  return true;
}

absl::Status EventRows::CheckDropped() const {
  if (options_.quantity_column.empty() && without_quantity_ > events_.size()) {
    return BadInput(
        "most rows have a quantity of 0 or less; keep them with --quantity-column none, "
        "or drop them by naming the column with that flag");
  }
  size_t unreadable = 0;
  std::string causes;
  for (const auto& [reason, dropped] : account_.dropped) {
    if (!dropped.unreadable) continue;
    unreadable += dropped.rows;
    absl::StrAppend(&causes, "; ", dropped.rows, " with ", reason, " (", dropped.examples.front(),
                    ")");
  }
  if (unreadable <= options_.max_bad_rows ||
      static_cast<double>(unreadable) <=
          options_.max_bad_share * static_cast<double>(account_.rows)) {
    return absl::OkStatus();
  }
  return BadInput(unreadable, " of ", account_.rows,
                  " rows are unreadable, which is more than --max-bad-rows allows", causes);
}

absl::StatusOr<Events> EventRows::Finish() {
  if (events_.size() == 0) SPARE_RETURN_IF_ERROR(no_item_column_);
  SPARE_RETURN_IF_ERROR(disagreement_);
  SPARE_RETURN_IF_ERROR(CheckDropped());
  const bool are_orders = grouping_ != nullptr && grouping_->kind == Grouping::Kind::kOrder;
  SPARE_RETURN_IF_ERROR(
      names_.Finish(are_orders ? EventType::kPurchase : EventType::kView, account_));
  SPARE_RETURN_IF_ERROR(
      times_.Settle([&](size_t event, int64_t time) { events_.events()[event].time = time; }));
  return std::move(events_.events());
}

}  // namespace spare
