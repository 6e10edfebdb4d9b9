#include "data/logs/event_rows.h"

#include <algorithm>
#include <array>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/values.h"

namespace spare {
namespace {

constexpr size_t kMaxTypesListed = 30;

bool IsKeptType(std::string_view type, const std::vector<std::string>& chosen) {
  const std::string name = Simplified(type);
  if (!chosen.empty()) return std::ranges::count(chosen, name, Simplified) > 0;
  static constexpr std::array kNoInterest = {
      "remove",   "removed", "cartremove", "removecart", "productremoved", "return",
      "returned", "refund",  "refunded",   "cancel",     "cancelled",      "canceled"};
  return !name.starts_with("removefrom") && !name.starts_with("removedfrom") &&
         std::ranges::count(kNoInterest, name) == 0;
}

// By the first of these words that the name holds.
EventType TypeOf(std::string_view name) {
  using enum EventType;
  static constexpr auto kWords =
      std::to_array<std::pair<std::string_view, EventType>>({{"remove", kRemoveFromCart},
                                                             {"checkout", kCheckout},
                                                             {"purchase", kPurchase},
                                                             {"order", kPurchase},
                                                             {"transaction", kPurchase},
                                                             {"buy", kPurchase},
                                                             {"bought", kPurchase},
                                                             {"conversion", kPurchase},
                                                             {"wishlist", kWishlist},
                                                             {"cart", kAddToCart},
                                                             {"basket", kAddToCart}});
  const std::string simple = Simplified(name);
  const auto* const found = std::ranges::find_if(
      kWords, [&](const auto& word) { return absl::StrContains(simple, word.first); });
  return found == kWords.end() ? kView : found->second;
}

bool IsTimeOfDay(std::string_view text) { return text.find(':') <= 2; }

}  // namespace

EventRows::EventRows(const LogOptions& options, EventLog& log)
    : options_(options),
      catalog_(log.catalog),
      account_(log.account),
      times_(options.time_format) {}

int EventRows::Recognised(std::span<const std::string> columns) const {
  return EventLayout::Recognised(columns, options_);
}

absl::Status EventRows::SetColumns(std::span<const std::string> columns) {
  SPARE_ASSIGN_OR_RETURN(layout_, EventLayout::Find(columns, options_, account_));
  if (events_.size() > 0 && layout_.session_is_user != sessions_are_users_) {
    return BadInput("only some of the log has a session column; use --user-column for all of it");
  }
  sessions_are_users_ = layout_.session_is_user;
  name_hashes_.clear();
  for (const std::string& name : columns)
    name_hashes_.push_back(std::hash<std::string>()(Simplified(name)));
  name_hashes_.push_back(0);  // See ComparesRows.
  return absl::OkStatus();
}

absl::Status EventRows::Add(Row row, const Place& place) {
  ++account_.rows;
  const std::hash<std::string_view> hash;  // Unlike Abseil's, it is the same in every run.
  Event event = {.session = hash(row[layout_.session]),
                 .price = Event::kNoPrice,
                 .type = layout_.rows_are_purchases ? EventType::kPurchase : EventType::kView};
  if (!HasIds(row, place) || !SignalsInterest(row, place, event) || !ReadMoment(row, place, event))
    return absl::OkStatus();

  event.item = catalog_.Intern(row[layout_.item]);
  if (layout_.user && !IsNull(row[*layout_.user])) event.user = hash(row[*layout_.user]) | 1;
  if (layout_.session_is_user) event.user = event.session | 1;
  for (size_t role = 0; role < LogAttributes::kPrice; ++role) {
    if (const auto column = layout_.attributes[role])
      attributes_.AddText(role, event.item, row[*column]);
  }
  if (const auto column = layout_.attributes[LogAttributes::kPrice])
    event.price = attributes_.NumberPrice(row[*column]);
  event.row_hash = HashOf(row);
  events_.Add(event);
  return absl::OkStatus();
}

// The order of the columns does not matter, and an empty value is the same as a missing one. The
// session, the item and the time are compared in their own right.
uint32_t EventRows::HashOf(Row row) const {
  uint64_t sum = 0;
  for (size_t column = 0; column < row.size(); ++column) {
    if (column == layout_.session || column == layout_.item || column == layout_.time) continue;
    if (!row[column].empty())
      sum += Mix(name_hashes_[column] ^ std::hash<std::string_view>()(row[column]));
  }
  return sum >> 35;
}

absl::Status EventRows::AddUnreadable(std::string_view reason, std::string_view detail,
                                      const Place& place) {
  ++account_.rows;
  account_.DropUnreadable(reason, place, detail);
  return absl::OkStatus();
}

bool EventRows::HasIds(Row row, const Place& place) {
  const std::string_view session = row[layout_.session];
  const std::string_view item = row[layout_.item];
  if (item.empty() || item == "\\N" || item == "NULL") {
    account_.Drop("no item", place);
  } else if (IsNull(session)) {
    account_.Drop(layout_.session_is_user ? "no user" : "no session", place);
  } else if (IsRounded(item) || IsRounded(session)) {
    account_.DropUnreadable("an id that a spreadsheet has rounded", place,
                            Quoted(IsRounded(item) ? item : session));
  } else if (const std::string_view fault = FaultOfId(item); !fault.empty()) {
    account_.DropUnreadable(fault, place, Quoted(item));
  } else {
    return true;
  }
  return false;
}

bool EventRows::SignalsInterest(Row row, const Place& place, Event& event) {
  if (layout_.event) {
    const std::string_view type = row[*layout_.event];
    const auto [known, is_new] = types_.try_emplace(type);
    if (is_new) known->second = {IsKeptType(type, options_.events), TypeOf(type)};
    if (known->second.type != EventType::kView) event.type = known->second.type;
    if (is_new && account_.event_types.size() < kMaxTypesListed)
      account_.event_types[std::string(type)];
    if (const auto listed = account_.event_types.find(type); listed != account_.event_types.end())
      ++listed->second;
    if (!known->second.is_kept) {
      account_.Drop(
          options_.events.empty() ? "a type that signals no interest" : "a type not in --events",
          place, Quoted(type));
      return false;
    }
  }
  if (!layout_.quantity || IsNull(row[*layout_.quantity])) return true;
  const std::string_view text = row[*layout_.quantity];
  const std::optional<double> quantity = ParseNumber(text);
  if (!quantity) account_.DropUnreadable("a quantity that is no number", place, Quoted(text));
  if (quantity && *quantity <= 0) account_.Drop("a quantity of 0 or less", place);
  return quantity > 0;
}

bool EventRows::ReadMoment(Row row, const Place& place, Event& event) {
  if (layout_.order && !IsNull(row[*layout_.order])) {
    const std::optional<double> order = ParseNumber(row[*layout_.order]);
    if (!order) {
      account_.DropUnreadable("an order that is no number", place, Quoted(row[*layout_.order]));
      return false;
    }
    event.order = *order;
  }
  std::string_view text = row[layout_.time];
  std::string joined;
  if (layout_.date && IsTimeOfDay(text))
    text = joined = absl::StrCat(row[*layout_.date], " ", text);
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

absl::Status EventRows::CheckUnreadable() const {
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

// One name that does not occur may be a quiet night, but none that does is a mistake.
absl::Status EventRows::CheckEventTypes() const {
  const auto is_kept = [](const auto& type) { return type.second.is_kept; };
  if (options_.events.empty() || types_.empty() || std::ranges::any_of(types_, is_kept))
    return absl::OkStatus();
  return BadInput("no row has a type in --events; the types are ",
                  absl::StrJoin(account_.event_types, ", ", [](std::string* out, const auto& type) {
                    *out += Quoted(type.first);
                  }));
}

absl::StatusOr<Events> EventRows::Finish() {
  SPARE_RETURN_IF_ERROR(CheckUnreadable());
  SPARE_RETURN_IF_ERROR(CheckEventTypes());
  for (const std::string& wanted : options_.events) {
    if (std::ranges::none_of(types_, [&](const auto& type) {
          return Simplified(type.first) == Simplified(wanted);
        })) {
      account_.notes.push_back(
          absl::StrCat("No row has the type ", Quoted(wanted), " of --events."));
    }
  }
  SPARE_RETURN_IF_ERROR(
      times_.Settle([&](size_t event, int64_t time) { events_[event].time = time; }));
  return std::move(events_);
}

}  // namespace spare
