// Approximate top-k: the int8 scan, over only the clusters nearest to the query.

#include <algorithm>
#include <limits>

#include "scoring/cluster_index.h"
#include "scoring/quantised_table.h"
#include "scoring/rescore.h"

namespace spare {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kLowest = std::numeric_limits<float>::lowest();
constexpr ItemIndex kPadding = -1;
constexpr double kNarrow = 1.0 / 8;  // A mask that allows a smaller share of the items.

// The clusters end to end, each filled up to whole tiles.
Rows<ItemIndex> Padded(const Rows<ItemIndex>& members) {
  Rows<ItemIndex> padded;
  std::vector<ItemIndex> row;
  for (size_t cluster = 0; cluster < members.size(); ++cluster) {
    row.assign(members[cluster].begin(), members[cluster].end());
    row.resize(hwy::RoundUpTo(row.size(), kernels::kTileItems), kPadding);
    padded.Add(row);
  }
  return padded;
}

class IndexScorer : public Scorer {
 public:
  IndexScorer(const ItemVectors& vectors, ClusterIndex index)
      : vectors_(vectors),
        centres_(std::move(index.centres)),
        members_(Padded(index.members)),
        table_(members_.values().size(), vectors.dimensions) {
    for (size_t row = 0; row < table_.size(); ++row) {
      const ItemIndex item = members_.values()[row];
      if (item != kPadding) table_.Set(row, vectors[item]);
    }
  }

  absl::StatusOr<std::vector<Ranking>> TopK(std::span<const ScoreQuery> queries) const override {
    std::vector<Ranking> rankings(queries.size());
    std::vector<ScoreQuery> exact;
    std::vector<size_t> places;
    for (size_t q = 0; q < queries.size(); ++q) {
      SPARE_ASSIGN_OR_RETURN(const Ranking clusters, ClustersFor(queries[q]));
      if (!clusters.empty()) rankings[q] = Search(queries[q], clusters);
      if (rankings[q].size() == queries[q].k) continue;
      exact.push_back(queries[q]);
      places.push_back(q);
    }
    if (exact.empty()) return rankings;
    SPARE_ASSIGN_OR_RETURN(std::vector<Ranking> found, exact_->TopK(exact));
    for (size_t i = 0; i < places.size(); ++i) rankings[places[i]] = std::move(found[i]);
    return rankings;
  }

 private:
  // None if the query needs the exact scan. A boost can lift any item, however far it is.
  absl::StatusOr<Ranking> ClustersFor(const ScoreQuery& query) const {
    if (query.k == 0 || query.probes == 0 || !query.boosts.empty()) return Ranking();
    const size_t most = centres_.size() / 2;
    const size_t usual = query.probes * std::max<size_t>(query.k, 100) / 100;
    const ItemSet* only = query.mask.only();
    const auto items = static_cast<double>(vectors_.size());
    double share = only == nullptr ? 1 : std::min(static_cast<double>(only->count()) / items, 1.0);
    if (share < kNarrow || usual > most) return Ranking();
    SPARE_ASSIGN_OR_RETURN(Ranking clusters, Nearest(query, usual));
    if (share == 1) return clusters;

    // A wide filter may still leave out most of what is near this query.
    share = std::min(share, ShareIn(*only, clusters));
    if (share < kNarrow) return Ranking();
    const auto wanted = static_cast<size_t>(static_cast<double>(usual) / share);
    if (wanted > most) return Ranking();
    return wanted == usual ? clusters : Nearest(query, wanted);
  }

  absl::StatusOr<Ranking> Nearest(const ScoreQuery& query, size_t count) const {
    const ScoreQuery search = {query.vector, count};
    SPARE_ASSIGN_OR_RETURN(std::vector<Ranking> found, nearest_->TopK({&search, 1}));
    return std::move(found.front());
  }

  // From a sample of the first few clusters' members.
  double ShareIn(const ItemSet& allowed, std::span<const ScoredItem> clusters) const {
    size_t seen = 0;
    size_t found = 0;
    for (const ScoredItem& cluster : clusters.first(std::min<size_t>(clusters.size(), 4))) {
      const std::span<const ItemIndex> items = members_[cluster.item];
      for (size_t i = 0; i < items.size() && items[i] != kPadding; i += items.size() / 32) {
        ++seen;
        found += allowed.Contains(items[i]) ? 1 : 0;
      }
    }
    return seen == 0 ? 0 : static_cast<double>(found) / static_cast<double>(seen);
  }

  // Exact among the members of `clusters`.
  Ranking Search(const ScoreQuery& query, std::span<const ScoredItem> clusters) const {
    thread_local hwy::AlignedVector<float> buffer;
    std::vector<const ItemIndex*> tiles;
    for (const ScoredItem& cluster : clusters) {
      const std::span<const ItemIndex> items = members_[cluster.item];
      for (size_t i = 0; i < items.size(); i += kernels::kTileItems) tiles.push_back(&items[i]);
    }
    buffer.resize(std::max(buffer.size(), tiles.size() * kernels::kTileItems));
    const std::span<const float> bounds(buffer.data(), tiles.size() * kernels::kTileItems);
    std::vector<int8_t> levels;
    kernels::QuantisedQuery prepared = table_.Prepare(query.vector, levels);
    prepared.bounds = buffer.data();
    for (const ScoredItem& cluster : clusters) {
      const size_t count = members_[cluster.item].size();
      kernels::ScanBounds(table_.Slice(members_.offset(cluster.item), count), {&prepared, 1});
      prepared.bounds += count;
    }

    Ranking best;
    std::vector<ItemIndex> items;
    const auto rescore = [&](float low, float high) {
      items.clear();
      kernels::FindBetween(bounds, low, high, items);
      for (ItemIndex& at : items) at = tiles[at / kernels::kTileItems][at % kernels::kTileItems];
      std::erase_if(items,
                    [&](ItemIndex item) { return item == kPadding || !query.mask.Allows(item); });
      Rescore(query, vectors_, 0, items, best);
    };
    float cut = kInfinity;
    for (size_t wanted = query.k + 16; best.size() < query.k && cut > kLowest; wanted *= 2) {
      const float lower = std::max(kernels::ValueReachedBy(wanted, bounds), kLowest);
      if (lower < cut) rescore(lower, std::exchange(cut, lower));
    }
    if (best.size() == query.k && best.back().score < cut) rescore(best.back().score, cut);
    return best;
  }

  const ItemVectors& vectors_;
  ItemVectors centres_;
  Rows<ItemIndex> members_;
  QuantisedTable table_;  // In the order of members_.
  std::unique_ptr<Scorer> nearest_ = MakeInt8Scorer(centres_);
  std::unique_ptr<Scorer> exact_ = MakeInt8Scorer(vectors_);
};

}  // namespace

std::unique_ptr<Scorer> MakeIndexScorer(const ItemVectors& vectors, ClusterIndex index) {
  return std::make_unique<IndexScorer>(vectors, std::move(index));
}

}  // namespace spare
