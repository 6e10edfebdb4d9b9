#include "data/feeds/log_items.h"

#include <algorithm>
#include <numeric>

#include "core/status.h"
#include "core/text.h"
#include "core/well_known.h"

namespace spare {
namespace {

size_t CountAvailable(const CatalogSnapshot& snapshot, const Catalog& catalog) {
  const ItemSet available = snapshot.Available();
  size_t count = 0;
  for (ItemIndex item = 0; item < catalog.size(); ++item) {
    const std::optional<ItemIndex> row = snapshot.items.Find(snapshot.ProductOf(catalog.id(item)));
    if (row && available.Contains(*row)) ++count;
  }
  return count;
}

// Learners look for a category or a price by that name, whatever the file calls it.
Catalog WithWellKnownNames(const CatalogSnapshot& snapshot, const Catalog& catalog) {
  std::vector<ItemIndex> all(catalog.size());
  std::iota(all.begin(), all.end(), 0);
  Catalog named = catalog.Select(all, /*with_attributes=*/false);
  for (Catalog::Attribute attribute : catalog.attributes()) {
    attribute.name = std::string(WellKnownName(snapshot, attribute.name));
    named.AddAttribute(std::move(attribute));
  }
  return named;
}

}  // namespace

absl::Status CheckMatches(const CatalogSnapshot& snapshot, std::string_view id_column,
                          const EventLog& log) {
  ItemSet missing;
  for (ItemIndex item = 0; item < log.catalog.size(); ++item) {
    if (!snapshot.items.Find(log.catalog.id(item))) missing.Add(item);
  }
  const Session events = log.sessions.events();
  const size_t matched =
      std::ranges::count_if(events, [&](ItemIndex item) { return !missing.Contains(item); });
  if (2 * matched < events.size()) {
    return BadInput("the column ", Quoted(id_column), " has the items of only ", matched,
                    " of the log's ", events.size(), " events; it lacks ",
                    Quoted(log.catalog.id(missing.items().front())), ", for one");
  }
  return CountAvailable(snapshot, log.catalog) > 0
             ? absl::OkStatus()
             : BadInput("none of the log's items is available");
}

void UseSnapshot(CatalogSnapshot::Shared snapshot, EventLog& log) {
  log.available_ids = CountAvailable(*snapshot, log.catalog);
  if (!snapshot->parents.empty())
    log.Rename([&](ItemIndex item) { return snapshot->ProductOf(log.catalog.id(item)); });
  log.catalog.SetUnavailable({});
  log.as_logged = log.catalog;
  snapshot->Describe(log.catalog);
  log.catalog = WithWellKnownNames(*snapshot, log.catalog);
  log.snapshot = std::move(snapshot);
}

}  // namespace spare
