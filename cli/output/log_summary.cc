#include "cli/output/log_summary.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "nlohmann/json.hpp"

namespace spare {

std::string SummaryText(const EventLog& log) {
  const Account& account = log.account;
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) absl::StrAppendFormat(&text, "%-12s%s\n", label, value);
  };
  const auto ties = [&](size_t count, std::string_view order) {
    if (count > 0)
      line("ties",
           absl::StrCat(count, " events have the time of the one before, and follow ", order));
  };
  line("tracker", std::string(account.tracker));
  line("columns", absl::StrJoin(account.columns, ", ", [](std::string* out, const auto& use) {
         absl::StrAppend(out, use.first, " ", Quoted(use.second));
       }));
  if (account.time_range)
    line("times",
         TimeText(account.time_range->first) + " to " + TimeText(account.time_range->second));
  for (std::string_view label = "types"; const auto& [name, type] : account.event_types) {
    line(std::exchange(label, ""),
         absl::StrCat(Quoted(name), " ", type.rows, ": ", type.meaning,
                      type.is_guessed ? " (guessed; --event-type corrects it)" : ""));
  }
  line("read", absl::StrCat(account.rows, account.columns.empty() ? " events" : " rows",
                            account.files > 1 ? absl::StrCat(" in ", account.files, " files") : "",
                            account.empty_files > 0
                                ? absl::StrCat(", ", account.empty_files, " of them empty")
                                : ""));
  for (const auto& [reason, dropped] : account.dropped) {
    line(dropped.unreadable ? "unreadable" : "dropped",
         absl::StrCat(dropped.rows, " with ", reason));
    for (const std::string& example : dropped.examples) line("", "  " + example);
  }
  ties(account.ties_by_order_column, "the order column");
  ties(account.ties_by_file, "the file's order");
  ties(account.ties_shuffled, "a seeded order");
  if (log.sessions.size() > 0)
    line("kept",
         absl::StrFormat("%d events in %d sessions, on %d items", log.sessions.events().size(),
                         log.sessions.size(), log.catalog.size()));
  line("attributes",
       absl::StrJoin(log.catalog.attributes(), ", ", [](std::string* out, const auto& attribute) {
         *out += Quoted(attribute.name);
       }));
  for (const std::string& note : account.notes) line("note", note);
  return text;
}

Json SummaryJson(const EventLog& log) {
  const Account& account = log.account;
  Json json = {{"files", account.files},
               {"empty_files", account.empty_files},
               {"rows", account.rows},
               {"events", log.sessions.events().size()},
               {"sessions", log.sessions.size()},
               {"items", log.catalog.size()},
               {"unavailable_items", log.catalog.unavailable().items().size()},
               {"columns", Json::object()},
               {"event_types", Json::object()},
               {"event_meanings", Json::object()},
               {"attributes", Json::array()},
               {"dropped", Json::array()},
               {"ties",
                {{"by_order_column", account.ties_by_order_column},
                 {"by_file", account.ties_by_file},
                 {"shuffled", account.ties_shuffled}}},
               {"notes", account.notes}};
  if (!account.tracker.empty()) json["tracker"] = account.tracker;
  for (const auto& [name, type] : account.event_types) {
    json["event_types"][name] = type.rows;
    json["event_meanings"][name] = {{"type", type.meaning}, {"guessed", type.is_guessed}};
  }
  for (const auto& [role, column] : account.columns) json["columns"][role].push_back(column);
  for (const Catalog::Attribute& attribute : log.catalog.attributes())
    json["attributes"].push_back(attribute.name);
  for (const auto& [reason, dropped] : account.dropped) {
    json["dropped"].push_back({{"reason", reason},
                               {"rows", dropped.rows},
                               {"unreadable", dropped.unreadable},
                               {"examples", dropped.examples}});
  }
  if (account.time_range) {
    const auto text = [](absl::Time time) {
      return absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", time, absl::UTCTimeZone());
    };
    json["first_event_at"] = text(account.time_range->first);
    json["last_event_at"] = text(account.time_range->second);
  }
  return json;
}

}  // namespace spare
