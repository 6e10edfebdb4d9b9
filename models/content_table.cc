#include "models/content_table.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "catalog/content_neighbours.h"
#include "models/popularity.h"

namespace spare {
namespace {

constexpr size_t kNeighbours = 32;

void AddUnitRow(Ranking& row, Rows<ScoredItem>& rows) {
  float squares = 1e-12F;
  for (const ScoredItem& term : row) squares += term.score * term.score;
  for (ScoredItem& term : row) term.score /= std::sqrt(squares);
  rows.Add(row);
}

}  // namespace

void Vocabulary::Encode(const Content& content, ContentRows& rows) const {
  const auto place_of = [&](uint64_t hash) {
    const auto found = std::ranges::lower_bound(hashes, hash);
    return found != hashes.end() && *found == hash ? static_cast<int32_t>(found - hashes.begin())
                                                   : -1;
  };
  Ranking words;
  Ranking values;
  for (const auto [hash, weight, kind] : content.terms) {
    const int32_t place = kind == Content::Term::Kind::kBucket ? -1 : place_of(hash);
    if (place >= 0)
      (kind == Content::Term::Kind::kWord ? words : values)
          .push_back({place, weight * rarities[place]});
  }
  AddUnitRow(words, rows.words);
  AddUnitRow(values, rows.values);
  rows.facts.push_back(
      {place_of(content.category), place_of(content.brand), std::max(content.price, 0.0F)});
  if (mean_embedding.empty()) return;
  std::vector<float>& embeddings = rows.embeddings.values;
  rows.embeddings.dimensions = mean_embedding.size();
  embeddings.insert(embeddings.end(), content.embedding.begin(), content.embedding.end());
  embeddings.resize(rows.size() * mean_embedding.size());
}

ContentTable ContentTable::Of(const Catalog& catalog) {
  const AttributesOfItem attributes_of = AttributesIn(catalog);
  const ContentReader reader(catalog.size(), attributes_of);
  Content content;
  absl::flat_hash_map<uint64_t, uint32_t> counts;
  for (ItemIndex item = 0; item < catalog.size(); ++item) {
    reader.Read(attributes_of(item), content);
    for (const Content::Term& term : content.terms) ++counts[term.hash];
  }
  ContentTable table;
  auto& [hashes, rarities, mean_embedding] = table.vocabulary;
  for (const auto [hash, count] : counts) {
    if (count > 1 && count < catalog.size()) hashes.push_back(hash);
  }
  std::ranges::sort(hashes);
  for (const uint64_t hash : hashes)
    rarities.push_back(
        std::log(static_cast<float>(catalog.size()) / static_cast<float>(counts[hash])));
  mean_embedding = reader.mean_embedding();
  for (ItemIndex item = 0; item < catalog.size() && !table.empty(); ++item) {
    reader.Read(attributes_of(item), content);
    table.vocabulary.Encode(content, table.items);
  }
  return table;
}

void ContentTable::Count(const Catalog& catalog, const History& history, int threads) {
  const AttributesOfItem attributes_of = AttributesIn(catalog);
  const ContentNeighbours finder(attributes_of, Popularity(history, kLongTermRecency));
  // Each part has its own cache, so that the result does not depend on the threads.
  constexpr size_t kPart = 16384;
  std::vector<Ranking> lists(history.items());
  ParallelFor(lists.size() / kPart + 1, threads, [&](size_t part, int /*thread*/) {
    ContentNeighbours::Cache cache;
    for (size_t item = part * kPart; item < std::min(lists.size(), (part + 1) * kPart); ++item) {
      const auto index = static_cast<ItemIndex>(item);
      const std::shared_ptr<const Ranking> found = finder.Of(attributes_of(index), cache, index);
      for (const auto [other, score] : *found) {
        if (other != index && lists[item].size() < kNeighbours)
          lists[item].push_back({other, std::exp((score - found->front().score) / 2)});
      }
    }
  });
  neighbours = {};
  for (const Ranking& list : lists) neighbours.Add(list);

  Sessions categories;
  std::vector<ItemIndex> row;
  for (size_t s = 0; s < history.size(); ++s) {
    row.clear();
    for (const ItemIndex item : history[s]) {
      const int32_t category = items.facts[item].category;
      if (category >= 0 && (row.empty() || row.back() != category)) row.push_back(category);
    }
    categories.Add({row});
  }
  category_links =
      CountLinks(History(categories), {.window = 2, .max_links = 32, .threads = threads});
  category_sessions = Popularity(History(categories), kLongTermRecency);
}

}  // namespace spare
