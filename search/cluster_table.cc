// A query's nearest clusters set a score to beat. The farther ones of a whole batch are then taken
// in the table's order, so that each is read from memory once.

#include "search/cluster_table.h"

#include <algorithm>
#include <array>
#include <limits>

#include "hwy/contrib/sort/vqsort.h"
#include "search/rescore.h"

namespace spare {
namespace {

using kernels::kTileItems;
using kernels::kTileQueries;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr ItemIndex kPadding = -1;
constexpr size_t kNearClusters = 32;
constexpr size_t kRescoredTogether = 64;

Rows<ItemIndex> Padded(const Rows<ItemIndex>& members) {
  Rows<ItemIndex> padded;
  std::vector<ItemIndex> row;
  for (size_t cluster = 0; cluster < members.size(); ++cluster) {
    row.assign(members[cluster].begin(), members[cluster].end());
    row.resize(hwy::RoundUpTo(row.size(), kTileItems), kPadding);
    padded.Add(row);
  }
  return padded;
}

// Valid until the thread's next call.
std::span<float> RoomForBounds(size_t size) {
  thread_local hwy::AlignedVector<float> room;
  room.resize(std::max(room.size(), size));
  return {room.data(), size};
}

}  // namespace

struct ClusterTable::Search {
  const ScoreQuery* query = nullptr;
  std::vector<int8_t> levels;
  kernels::QuantisedQuery prepared = {};
  std::vector<ItemIndex> candidates;  // Not yet rescored.
  Ranking best;
};

ClusterTable::ClusterTable(const ItemVectors& vectors, const Rows<ItemIndex>& members)
    : vectors_(vectors),
      members_(Padded(members)),
      table_(members_.values().size(), vectors.dimensions) {
  for (size_t row = 0; row < table_.size(); ++row) {
    const ItemIndex item = members_.values()[row];
    if (item != kPadding) table_.Set(row, vectors[item]);
  }
}

std::vector<Ranking> ClusterTable::TopK(std::span<const ScoreQuery> queries,
                                        std::span<const Ranking> clusters) const {
  std::vector<Search> searches(queries.size());
  std::vector<uint64_t> visits;  // A cluster in the high half, and a query in the low.
  for (size_t q = 0; q < queries.size(); ++q) {
    if (clusters[q].empty() || queries[q].k == 0) continue;
    Search& search = searches[q];
    search.query = &queries[q];
    search.prepared = table_.Prepare(queries[q].vector, search.levels);
    size_t near = 0;
    while (search.best.size() < queries[q].k && near < clusters[q].size()) {
      near = std::min(std::max(kNearClusters, 4 * near), clusters[q].size());
      Start(search, std::span(clusters[q]).first(near));
    }
    for (const ScoredItem& cluster : std::span(clusters[q]).subspan(near))
      visits.push_back(static_cast<uint64_t>(cluster.item) << 32 | q);
  }

  hwy::VQSort(visits.data(), visits.size(), hwy::SortAscending());
  std::vector<Search*> visitors;
  for (size_t i = 0; i < visits.size(); ++i) {
    const size_t cluster = visits[i] >> 32;
    visitors.push_back(&searches[static_cast<uint32_t>(visits[i])]);
    const bool is_last = i + 1 == visits.size() || visits[i + 1] >> 32 != cluster;
    if (!is_last && visitors.size() < kTileQueries) continue;
    Extend(visitors, cluster);
    visitors.clear();
  }

  std::vector<Ranking> rankings;
  for (Search& search : searches) {
    Settle(search);
    rankings.push_back(std::move(search.best));
  }
  return rankings;
}

// Finds the best of `clusters`, afresh.
void ClusterTable::Start(Search& search, std::span<const ScoredItem> clusters) const {
  std::vector<const ItemIndex*> tiles;
  for (const ScoredItem& cluster : clusters) {
    const std::span<const ItemIndex> items = members_[cluster.item];
    for (size_t i = 0; i < items.size(); i += kTileItems) tiles.push_back(&items[i]);
  }
  const std::span<float> bounds = RoomForBounds(tiles.size() * kTileItems);
  kernels::QuantisedQuery prepared = search.prepared;
  prepared.bounds = bounds.data();
  for (const ScoredItem& cluster : clusters) {
    const size_t count = members_[cluster.item].size();
    kernels::ScanBounds(table_.Slice(members_.offset(cluster.item), count), {&prepared, 1});
    prepared.bounds += count;
  }

  const auto rescore = [&](float low, float high) {
    kernels::FindBetween(bounds, low, high, search.candidates);
    for (ItemIndex& at : search.candidates) at = tiles[at / kTileItems][at % kTileItems];
    Settle(search);
  };
  search.best.clear();
  RescoreBest(bounds, search.query->k, search.query->k + 16, search.best, rescore);
}

// Takes one more cluster into at most kTileQueries searches, each of which has k items.
void ClusterTable::Extend(std::span<Search* const> searches, size_t cluster) const {
  const std::span<const ItemIndex> items = members_[cluster];
  const std::span<float> bounds = RoomForBounds(searches.size() * items.size());
  std::array<kernels::QuantisedQuery, kTileQueries> prepared = {};
  for (size_t s = 0; s < searches.size(); ++s) {
    prepared[s] = searches[s]->prepared;
    prepared[s].bounds = bounds.data() + s * items.size();
  }
  kernels::ScanBounds(table_.Slice(members_.offset(cluster), items.size()),
                      std::span(prepared).first(searches.size()));
  for (size_t s = 0; s < searches.size(); ++s) {
    Search& search = *searches[s];
    const size_t known = search.candidates.size();
    kernels::FindBetween({prepared[s].bounds, items.size()}, search.best.back().score, kInfinity,
                         search.candidates);
    for (ItemIndex& at : std::span(search.candidates).subspan(known)) at = items[at];
    if (search.candidates.size() >= kRescoredTogether) Settle(search);
  }
}

void ClusterTable::Settle(Search& search) const {
  if (search.candidates.empty()) return;
  std::erase_if(search.candidates, [&](ItemIndex item) {
    return item == kPadding || !search.query->mask.Allows(item);
  });
  Rescore(*search.query, vectors_, 0, search.candidates, search.best);
  search.candidates.clear();
}

double ClusterTable::ShareIn(const ItemSet& allowed, std::span<const ScoredItem> clusters) const {
  size_t seen = 0;
  size_t found = 0;
  for (const ScoredItem& cluster : clusters) {
    const std::span<const ItemIndex> items = members_[cluster.item];
    for (size_t i = 0; i < items.size() && items[i] != kPadding; i += items.size() / 32) {
      ++seen;
      found += allowed.Contains(items[i]) ? 1 : 0;
    }
  }
  return seen == 0 ? 0 : static_cast<double>(found) / static_cast<double>(seen);
}

}  // namespace spare
