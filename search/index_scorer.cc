// Approximate top-k: the int8 scan, over only the clusters nearest to the query.

#include <algorithm>

#include "core/status.h"
#include "search/cluster_index.h"
#include "search/cluster_table.h"

namespace spare {
namespace {

constexpr double kNarrow = 1.0 / 8;  // A mask that allows a smaller share of the items.
constexpr size_t kSampledClusters = 4;

class IndexScorer : public Scorer {
 public:
  IndexScorer(const ItemVectors& vectors, const ClusterIndex& index)
      : vectors_(vectors), index_(index), table_(vectors, index.members) {}

  absl::StatusOr<std::vector<Ranking>> TopK(std::span<const ScoreQuery> queries) const override {
    std::vector<Ranking> clusters(queries.size());
    for (size_t q = 0; q < queries.size(); ++q) {
      SPARE_ASSIGN_OR_RETURN(clusters[q], ClustersFor(queries[q]));
    }
    std::vector<Ranking> rankings = table_.TopK(queries, clusters);

    std::vector<ScoreQuery> exact;
    std::vector<size_t> places;
    for (size_t q = 0; q < queries.size(); ++q) {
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
    if (query.k == 0 || index_.probes == 0 || !query.boosts.empty()) return Ranking();
    const size_t most = index_.centres.size() / 2;
    const size_t usual = index_.probes * std::max<size_t>(query.k, 100) / 100;
    const ItemSet* only = query.mask.only();
    const auto items = static_cast<double>(vectors_.size());
    double share = only == nullptr ? 1 : std::min(static_cast<double>(only->count()) / items, 1.0);
    if (share < kNarrow || usual > most) return Ranking();
    SPARE_ASSIGN_OR_RETURN(Ranking clusters, Nearest(query, usual));
    if (share == 1) return clusters;

    // A wide filter may still leave out most of what is near this query.
    const auto sample = std::span(clusters).first(std::min(clusters.size(), kSampledClusters));
    share = std::min(share, table_.ShareIn(*only, sample));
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

  const ItemVectors& vectors_;
  const ClusterIndex& index_;
  ClusterTable table_;
  std::unique_ptr<Scorer> nearest_ = MakeInt8Scorer(index_.centres);
  std::unique_ptr<Scorer> exact_ = MakeInt8Scorer(vectors_);
};

}  // namespace

std::unique_ptr<Scorer> MakeIndexScorer(const ItemVectors& vectors, const ClusterIndex& index) {
  return std::make_unique<IndexScorer>(vectors, index);
}

}  // namespace spare
