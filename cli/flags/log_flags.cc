#include "cli/flags/log_flags.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/status.h"
#include "core/text.h"
#include "data/feeds/log_items.h"
#include "data/formats/times.h"
#include "data/logs/event_types.h"

namespace spare {
namespace {

absl::StatusOr<double> ParseFraction(std::string_view text) {
  const size_t slash = text.find('/');
  double above = 0;
  double below = 1;
  const bool is_number =
      absl::SimpleAtod(text.substr(0, slash), &above) &&
      (slash == std::string_view::npos || absl::SimpleAtod(text.substr(slash + 1), &below));
  if (is_number && above / below > 0 && above / below <= 1) return above / below;
  return BadInput("--recent-fraction must be above 0 and at most 1, such as 0.25 or 1/4, not ",
                  Quoted(text));
}

absl::StatusOr<absl::Duration> SpanOf(std::string_view flag, std::string_view text) {
  if (const std::optional<absl::Duration> span = ParseSpan(text)) return *span;
  return BadInput(flag, " must be a number and one of s, m, h, d and w, such as 30m or 90d, not ",
                  Quoted(text));
}

absl::Status ParseBadRows(std::string_view given, LogOptions& options) {
  std::string_view text = given;
  const bool is_percent = absl::ConsumeSuffix(&text, "%");
  options.max_bad_share = 0;
  if (!is_percent && absl::SimpleAtoi(text, &options.max_bad_rows)) return absl::OkStatus();
  const bool is_number = absl::SimpleAtod(text, &options.max_bad_share);
  if (is_percent) options.max_bad_share /= 100;
  if (is_number && options.max_bad_share >= 0 && options.max_bad_share <= 1)
    return absl::OkStatus();
  return BadInput("--max-bad-rows must be a share such as 5% or a number of rows, not ",
                  Quoted(given));
}

void NoteFees(EventLog& log) {
  const Catalog::Attribute* names = log.catalog.FindAttribute("name");
  std::vector<std::string> fees;
  for (ItemIndex item = 0; names != nullptr && item < log.catalog.size() && fees.size() < 10;
       ++item) {
    const bool is_fee =
        IsAmong(Simplified(names->values[item]),
                "postage dotcompostage carriage nextdaycarriage shipping shippingfee "
                "shippingprotection delivery deliveryfee "
                "freight packingcharge bankcharges manual discount tax tip giftwrap");
    if (is_fee && !log.catalog.unavailable().Contains(item))
      fees.push_back(Quoted(log.catalog.id(item)));
  }
  if (fees.empty()) return;
  log.account.notes.push_back(absl::StrCat(
      "By their names, these are fees and not products: ", absl::StrJoin(fees, ", "),
      ". They can be recommended until a placements file lists them in blocked_item_ids."));
}

// A name may hold commas, so only a comma after a meaning starts another pair.
absl::Status ParseEventTypes(std::string_view given, LogOptions& options) {
  for (std::string_view rest = given; !rest.empty();) {
    const std::pair<std::string_view, std::string_view> name =
        absl::StrSplit(rest, absl::MaxSplits('=', 1));
    const std::pair<std::string_view, std::string_view> meaning =
        absl::StrSplit(name.second, absl::MaxSplits(',', 1));
    if (!ParseMeaning(meaning.first)) {
      return BadInput(
          "--event-type must be NAME=TYPE, where TYPE is view, add_to_cart, "
          "remove_from_cart, wishlist, checkout, purchase or ignore, not ",
          Quoted(given));
    }
    options.event_types.emplace_back(name.first, meaning.first);
    rest = meaning.second;
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<Flag> LogFlags::With(const std::vector<Flag>& others) {
  std::vector<Flag> flags = {
      {.names = "LOG",
       .value = &paths_,
       .help = "CSV, JSON Lines, Parquet or .sessions files, folders of them, or -",
       .required = true}};
  flags.insert(flags.end(), others.begin(), others.end());
  flags.insert(
      flags.end(),
      {{"--session-column", &options_.session_column, "The column of session ids"},
       {"--user-column", &options_.user_column,
        "Or a column of users, whose events are cut into sessions"},
       {"--item-column", &options_.item_column, "The column of item ids"},
       {"--time-column", &options_.time_column, "The column of times"},
       {"--order-column", &options_.order_column, "Orders events that have the same time"},
       {"--event-column", &options_.event_column, "The column of event types"},
       {"--quantity-column", &options_.quantity_column, "Rows with 0 or less in it are left out"},
       {"--events", &events_, "The event types to keep, such as view,cart"},
       {"--event-type", &event_types_,
        "What an event's name means, as NAME=view, NAME=add_to_cart or NAME=ignore"},
       {"--header", &header_,
        "The columns of a file that has no header, such as session,item,time"},
       {"--time-format", &options_.time_format, "How times are written, as for strptime"},
       {"--session-gap", &session_gap_, "Cut sessions at longer pauses; 30m for a user column"},
       {"--since", &since_, "Keep only this much of the log's end, such as 90d"},
       {.names = "--min-item-count",
        .value = &options_.min_item_count,
        .help = "Leave out items with fewer events",
        .min = 1},
       {"--collapse-repeats", &options_.collapse_repeats,
        "Count an item viewed twice running once"},
       {"--keep-duplicates", &options_.keep_duplicates,
        "Keep rows that are the same in every column"},
       {"--keep-wrong-clocks", &options_.keep_wrong_clocks,
        "Keep events dated in the future, or far from the rest"},
       {"--keep-bots", &options_.keep_bots, "Keep sessions that look like a bot's or a crawler's"},
       {"--encoding", &options_.encoding, "Of text that is not UTF-8, such as windows-1252"},
       {"--max-bad-rows", &max_bad_rows_,
        "The share, or the number, of unreadable rows to allow"}});
  return flags;
}

std::vector<Flag> LogFlags::ForTrainingWith(std::vector<Flag> others) {
  active_within_ = "90d";
  others.insert(others.end(),
                {{"--items", &items_, "A table or feed of items, or a folder of them"},

                 {"--active-within", &active_within_,
                  "Without a catalogue: recommend only items seen this recently; 0 for all"},
                 {"--recent-fraction", &recent_fraction_,
                  "Keep this share of the sessions, the newest: 0.25 or 1/4"}});
  return With(feed_.With(std::move(others)));
}

std::vector<Flag> LogFlags::ForJoiningWith(const std::vector<Flag>& others) {
  std::vector<Flag> flags = With(others);
  std::erase_if(flags, [](const Flag& flag) {
    return IsAmong(flag.names,
                   "--order-column --events --session-gap --since --min-item-count "
                   "--collapse-repeats --keep-wrong-clocks --keep-bots");
  });
  return flags;
}

absl::StatusOr<LogOptions> LogFlags::Options() const {
  LogOptions options = options_;
  for (const std::string& list : events_) {
    for (const std::string_view type : absl::StrSplit(list, ',', absl::SkipWhitespace()))
      options.events.emplace_back(type);
  }
  for (const std::string_view given : event_types_) {
    SPARE_RETURN_IF_ERROR(ParseEventTypes(given, options));
  }
  if (!header_.empty()) options.header = absl::StrSplit(header_, ',');
  for (std::string& name : options.header) absl::StripAsciiWhitespace(&name);
  if (!session_gap_.empty()) {
    SPARE_ASSIGN_OR_RETURN(const absl::Duration gap, SpanOf("--session-gap", session_gap_));
    options.session_gap = gap == absl::ZeroDuration() ? absl::InfiniteDuration() : gap;
  }
  SPARE_ASSIGN_OR_RETURN(options.since, SpanOf("--since", since_.empty() ? "0" : since_));
  SPARE_ASSIGN_OR_RETURN(options.active_within, SpanOf("--active-within", active_within_));

  SPARE_RETURN_IF_ERROR(ParseBadRows(max_bad_rows_, options));
  return options;
}

absl::StatusOr<EventLog> LogFlags::Read(int threads, bool has_snapshot) const {
  SPARE_ASSIGN_OR_RETURN(LogOptions options, Options());
  options.threads = threads;
  if (has_snapshot || has_items()) options.active_within = absl::ZeroDuration();
  SPARE_ASSIGN_OR_RETURN(const double fraction, ParseFraction(recent_fraction_));
  if (items_ == "-" && std::ranges::count(paths_, "-") > 0)
    return BadInput("standard input cannot be both the log and --items");
  SPARE_ASSIGN_OR_RETURN(EventLog log, ReadEventLog(paths_, options));
  if (fraction < 1)
    log.KeepNewest(
        static_cast<size_t>(std::ceil(fraction * static_cast<double>(log.sessions.size()))));
  return log;
}

absl::StatusOr<VisitorEvents> LogFlags::ReadVisitors(int threads, EventLog& log) const {
  SPARE_ASSIGN_OR_RETURN(LogOptions options, Options());
  options.threads = threads;
  return VisitorEvents::Read(paths_, std::move(options), log);
}

absl::StatusOr<ItemFeed> LogFlags::ReadItems(const EventLog* log,
                                             const CatalogSnapshot* previous) const {
  ItemFileOptions options = feed_.Options(options_.encoding);
  if (log != nullptr)
    options.is_known = [log](std::string_view id) { return log->catalog.Find(id).has_value(); };
  if (previous != nullptr) options.earlier_files = previous->files;
  SPARE_ASSIGN_OR_RETURN(ItemFeed feed, ReadItemFeed(items_, options));
  if (log != nullptr)
    SPARE_RETURN_IF_ERROR(
        WithContext(CheckMatches(feed.snapshot, feed.account.id_column, *log), Printable(items_)));
  return feed;
}

void LogFlags::NoteUnavailable(EventLog& log) const {
  NoteFees(log);
  if (const auto hidden = log.catalog.unavailable().items(); !hidden.empty()) {
    log.account.notes.push_back(
        absl::StrCat(hidden.size(), " items, such as ", Quoted(log.catalog.id(hidden.front())),
                     ", are learned from but not recommended: they are ",
                     log.snapshot == nullptr ? "unseen for --active-within " + active_within_
                                             : "absent from the catalogue or unavailable in it",
                     "."));
  }
}

}  // namespace spare
