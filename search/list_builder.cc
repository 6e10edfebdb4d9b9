// A chunk of owners goes through the table one segment at a time, so that each segment is read from
// memory once. Items are shortlisted by their int8 bounds, and only the shortlist is rescored.

#include "search/list_builder.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "core/memory.h"
#include "search/cluster_index.h"
#include "search/rescore.h"

namespace spare {
namespace {

using kernels::kTileItems;
using kernels::kTileQueries;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr ItemIndex kPadding = -1;
constexpr size_t kChunk = 256;
constexpr size_t kSegment = 1024;
constexpr size_t kShortlist = NeighbourLists::kLength * 5 / 4;

// The items with the highest bounds so far, and some others.
class Shortlist {
 public:
  void Offer(std::span<const ItemIndex> items, std::span<const float> bounds,
             std::vector<ItemIndex>& places) {
    places.clear();
    kernels::FindBetween(bounds, cut_, kInfinity, places);
    for (const ItemIndex place : places) {
      if (items[place] != kPadding) entries_.push_back({items[place], bounds[place]});
    }
    if (entries_.size() >= 2 * kShortlist) Trim();
  }

  std::vector<ItemIndex> Items() {
    Trim();
    std::vector<ItemIndex> items(entries_.size());
    std::ranges::transform(entries_, items.begin(), &ScoredItem::item);
    return items;
  }

 private:
  void Trim() {
    kernels::SortBest(kShortlist, entries_);
    if (entries_.size() == kShortlist) cut_ = std::nextafter(entries_.back().score, kInfinity);
  }

  Ranking entries_;
  float cut_ = -kInfinity;
};

Rows<ItemIndex> Padded(const Rows<ItemIndex>& segments) {
  Rows<ItemIndex> padded;
  std::vector<ItemIndex> row;
  for (size_t s = 0; s < segments.size(); ++s) {
    row.assign(segments[s].begin(), segments[s].end());
    row.resize(hwy::RoundUpTo(row.size(), kTileItems), kPadding);
    padded.Add(row);
  }
  return padded;
}

}  // namespace

ListBuilder::ListBuilder(const ItemVectors& vectors, uint32_t seed, int threads, size_t compared)
    : vectors_(vectors), threads_(threads) {
  if (vectors.size() > 2 * compared) {
    ClusterIndex clusters = ClusterIndex::Build(vectors, seed, threads);
    segments_ = Padded(clusters.members);
    centres_ = std::move(clusters.centres);
    nearest_centres_ = MakeInt8Scorer(centres_);
    probes_ = 1 + centres_.size() * compared / vectors.size();
  } else {
    segments_ = Padded(
        GroupIntoRows<ItemIndex>(hwy::DivCeil(vectors.size(), kSegment), [&](const auto& emit) {
          for (ItemIndex item = 0; item < vectors.size(); ++item) emit(item / kSegment, item);
        }));
  }
  table_ = QuantisedTable(segments_.values().size(), vectors.dimensions);
  for (size_t row = 0; row < table_.size(); ++row) {
    const ItemIndex item = segments_.values()[row];
    if (item != kPadding) table_.Set(row, vectors[item]);
  }
}

NeighbourLists ListBuilder::Empty() const {
  NeighbourLists lists = {.length = std::min(NeighbourLists::kLength, vectors_.size())};
  ReserveTable(vectors_.size() * lists.length, lists.items);
  for (ItemIndex item = 0; item < vectors_.size(); ++item)
    lists.items.insert(lists.items.end(), lists.length, item);
  return lists;
}

NeighbourLists ListBuilder::All() const {
  // In the table's order, a chunk's owners visit much the same clusters.
  std::vector<ItemIndex> owners(segments_.values().begin(), segments_.values().end());
  std::erase(owners, kPadding);
  NeighbourLists lists = Empty();
  Fill(owners, lists);
  return lists;
}

void ListBuilder::Fill(std::span<const ItemIndex> owners, NeighbourLists& lists) const {
  ParallelFor(hwy::DivCeil(owners.size(), kChunk), threads_, [&](size_t chunk, int /*thread*/) {
    const auto rest = owners.subspan(chunk * kChunk);
    FillChunk(rest.first(std::min(kChunk, rest.size())), lists);
  });
}

Rows<uint32_t> ListBuilder::Visitors(std::span<const ItemIndex> owners) const {
  std::vector<ScoreQuery> queries;
  for (const ItemIndex owner : owners) queries.push_back({vectors_[owner], probes_});
  const std::vector<Ranking> nearest =
      probes_ == 0 ? std::vector<Ranking>() : nearest_centres_->TopK(queries).value();
  return GroupIntoRows<uint32_t>(segments_.size(), [&](const auto& emit) {
    for (uint32_t place = 0; place < owners.size(); ++place) {
      if (probes_ == 0) {
        for (size_t s = 0; s < segments_.size(); ++s) emit(s, place);
      } else {
        for (const ScoredItem& cluster : nearest[place]) emit(cluster.item, place);
      }
    }
  });
}

void ListBuilder::FillChunk(std::span<const ItemIndex> owners, NeighbourLists& lists) const {
  std::vector<std::vector<int8_t>> levels(owners.size());
  std::vector<kernels::QuantisedQuery> prepared(owners.size());
  for (size_t i = 0; i < owners.size(); ++i)
    prepared[i] = table_.Prepare(vectors_[owners[i]], levels[i]);

  const Rows<uint32_t> visitors = Visitors(owners);
  std::vector<Shortlist> shortlists(owners.size());
  hwy::AlignedVector<float> bounds;
  std::vector<ItemIndex> places;
  for (size_t s = 0; s < segments_.size(); ++s) {
    const std::span<const ItemIndex> items = segments_[s];
    bounds.resize(std::max(bounds.size(), kTileQueries * items.size()));
    for (size_t first = 0; first < visitors[s].size(); first += kTileQueries) {
      const auto tile =
          visitors[s].subspan(first, std::min(kTileQueries, visitors[s].size() - first));
      std::array<kernels::QuantisedQuery, kTileQueries> queries = {};
      for (size_t q = 0; q < tile.size(); ++q) {
        queries[q] = prepared[tile[q]];
        queries[q].bounds = bounds.data() + q * items.size();
      }
      kernels::ScanBounds(table_.Slice(segments_.offset(s), items.size()),
                          std::span(queries).first(tile.size()));
      for (size_t q = 0; q < tile.size(); ++q)
        shortlists[tile[q]].Offer(items, {queries[q].bounds, items.size()}, places);
    }
  }
  for (size_t i = 0; i < owners.size(); ++i) {
    Ranking best;
    Rescore({vectors_[owners[i]], lists.length}, vectors_, 0, shortlists[i].Items(), best);
    std::ranges::transform(best, &lists.items[owners[i] * lists.length], &ScoredItem::item);
  }
}

}  // namespace spare
