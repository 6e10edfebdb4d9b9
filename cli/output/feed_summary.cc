#include "cli/output/feed_summary.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/text.h"
#include "nlohmann/json.hpp"

namespace spare {

Json SummaryJson(const CatalogSnapshot& snapshot, const FeedAccount& account) {
  ItemSet parents;
  size_t variants = 0;
  for (const ItemIndex parent : snapshot.parents) {
    if (parent == kNoParent) continue;
    parents.Add(parent);
    ++variants;
  }
  ItemSet available = snapshot.Available();
  available.Subtract(parents);
  std::vector<std::string> attributes;
  for (const Catalog::Attribute& attribute : snapshot.items.attributes())
    attributes.push_back(attribute.name);
  return {{"layout", account.layout},
          {"saved_at", TimeText(absl::FromUnixNanos(snapshot.newest()))},
          {"id_column", account.id_column},
          {"parent_column", account.parent_column},
          {"stock_columns", account.stock_columns},
          {"items", snapshot.items.size() - parents.count()},
          {"available", available.count()},
          {"variants", variants},
          {"parents", parents.count()},
          {"attributes", attributes},
          {"well_known", snapshot.aliases},
          {"not_loaded", account.withheld},
          {"notes", account.notes}};
}

std::string SummaryText(const CatalogSnapshot& snapshot, const FeedAccount& account) {
  const Json json = SummaryJson(snapshot, account);
  const auto count = [&](const char* key) { return json[key].get<size_t>(); };
  const auto listed = [](const std::vector<std::string>& names) {
    return absl::StrJoin(names, ", ",
                         [](std::string* out, const std::string& name) { *out += Quoted(name); });
  };
  std::string text;
  const auto line = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) absl::StrAppendFormat(&text, "%-12s%s\n", label, value);
  };
  line("item file", absl::StrCat(account.layout, ", saved ", json["saved_at"].get<std::string>()));
  line("ids", Quoted(account.id_column));
  if (count("variants") > 0)
    line("variants", absl::StrCat(count("variants"), " of ", count("parents"), " parents, by ",
                                  Quoted(account.parent_column)));
  line("stock",
       absl::StrCat(count("available"), " of ", count("items"), " items are available",
                    account.stock_columns.empty() ? "; no column gives stock"
                                                  : ", by " + listed(account.stock_columns)));
  line("loaded", listed(json["attributes"].get<std::vector<std::string>>()));
  line("well known", absl::StrJoin(snapshot.aliases, ", ", [](std::string* out, const auto& alias) {
         absl::StrAppend(out, alias.first, " is ", Quoted(alias.second));
       }));
  if (!account.withheld.empty())
    line("not loaded", listed(account.withheld) + "; --items-columns can name them");
  for (const std::string& note : account.notes) line("note", note);
  return text;
}

}  // namespace spare
