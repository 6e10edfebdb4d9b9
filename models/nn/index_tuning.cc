#include "models/nn/index_tuning.h"

#include <algorithm>
#include <random>

#include "core/status.h"
#include "core/threads.h"

namespace spare {
namespace {

constexpr size_t kQueries = 1000;
constexpr size_t kItems = 20;
constexpr size_t kSessions = 20000;
constexpr size_t kLongestPrefix = 50;
// Searching fewer clusters saves little beside choosing them.
constexpr size_t kLeastProbes = 32;

// Prefixes of every other session, going back from the newest but `skipped`. Each click is as
// likely as any other, as in real traffic: long sessions wander, and need a wider search.
std::vector<Query> Prefixes(const History& history, size_t skipped) {
  std::vector<Session> all;
  for (size_t age = skipped; age < std::min(history.size(), kSessions); age += 2) {
    const Session session = history[history.size() - 1 - age];
    for (size_t size = 1; size < session.size() && size <= kLongestPrefix; ++size)
      all.push_back(session.first(size));
  }
  std::vector<Session> chosen;
  std::ranges::sample(all, std::back_inserter(chosen), kQueries, std::mt19937(1));
  std::vector<Query> queries;
  for (const Session prefix : chosen) {
    queries.push_back({prefix, kItems});
    queries.back().mask.Exclude(prefix);
  }
  return queries;
}

class Trial {
 public:
  Trial(const Model& model, ClusterIndex& index, std::vector<Query> queries, int threads)
      : model_(model),
        index_(index),
        queries_(std::move(queries)),
        threads_(threads),
        exact_(Answers(0)) {}

  absl::StatusOr<double> Recall(size_t probes) {
    const std::vector<Batch> found = Answers(probes);
    double wanted = 0;
    double kept = 0;
    for (size_t b = 0; b < found.size(); ++b) {
      SPARE_RETURN_IF_ERROR(exact_[b].status());
      SPARE_RETURN_IF_ERROR(found[b].status());
      for (size_t q = 0; q < found[b]->size(); ++q) {
        for (const ScoredItem& scored : (*exact_[b])[q]) {
          ++wanted;
          kept += static_cast<double>(
              std::ranges::count((*found[b])[q], scored.item, &ScoredItem::item));
        }
      }
    }
    return wanted == 0 ? 1 : kept / wanted;
  }

 private:
  using Batch = absl::StatusOr<std::vector<Ranking>>;

  std::vector<Batch> Answers(size_t probes) {
    constexpr size_t kBatch = 64;
    index_.probes = probes;
    std::vector<Batch> batches((queries_.size() + kBatch - 1) / kBatch);
    ParallelFor(batches.size(), threads_, [&](size_t b, int /*thread*/) {
      SetTensorThreads(1);
      const auto rest = std::span(queries_).subspan(b * kBatch);
      batches[b] = model_.Recommend(rest.first(std::min(kBatch, rest.size())));
    });
    return batches;
  }

  const Model& model_;
  ClusterIndex& index_;  // The model's.
  std::vector<Query> queries_;
  int threads_;
  std::vector<Batch> exact_;
};

}  // namespace

absl::StatusOr<std::optional<store::v1::Index>> AddIndex(const Architecture& architecture,
                                                         const History& history, double recall,
                                                         const LearnerOptions& options,
                                                         Artifacts& artifacts) {
  if (!artifacts.retriever) return std::nullopt;
  RetrieverArtifacts& retriever = *artifacts.retriever;
  if (!retriever.vectors.AreFinite()) return NotFinite("the item vectors are");
  ClusterIndex& index = retriever.index.emplace(
      ClusterIndex::Build(retriever.vectors, options.seed, options.threads));
  SPARE_ASSIGN_OR_RETURN(const auto model, architecture.make_model(artifacts, Device::kCpu));
  Trial tuning(*model, index, Prefixes(history, 0), options.threads);
  const size_t clusters = index.centres.size();
  const size_t least = std::clamp<size_t>(clusters / 32, 4, kLeastProbes);
  for (size_t probes = least; probes <= clusters / 4; probes += probes / 4) {
    SPARE_ASSIGN_OR_RETURN(const double reached, tuning.Recall(probes));
    if (reached < recall) continue;
    // This leaves the index at that number of probes.
    SPARE_ASSIGN_OR_RETURN(
        const double measured,
        Trial(*model, index, Prefixes(history, 1), options.threads).Recall(probes));
    store::v1::Index fit;
    fit.set_clusters(clusters);
    fit.set_probes(probes);
    fit.set_recall(measured);
    return fit;
  }
  retriever.index.reset();
  return std::nullopt;
}

}  // namespace spare
