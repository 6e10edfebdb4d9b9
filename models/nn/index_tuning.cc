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
    queries.push_back({{prefix.begin(), prefix.end()}, kItems});
    queries.back().mask.Exclude(prefix);
  }
  return queries;
}

class Trial {
 public:
  Trial(const Model& model, std::vector<Query> queries, int threads)
      : model_(model), queries_(std::move(queries)), threads_(threads), exact_(Answers(0)) {}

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
    for (Query& query : queries_) query.probes = probes;
    std::vector<Batch> batches((queries_.size() + kBatch - 1) / kBatch);
    ParallelFor(batches.size(), threads_, [&](size_t b, int /*thread*/) {
      SetTensorThreads(1);
      const auto rest = std::span(queries_).subspan(b * kBatch);
      batches[b] = model_.Recommend(rest.first(std::min(kBatch, rest.size())));
    });
    return batches;
  }

  const Model& model_;
  std::vector<Query> queries_;
  int threads_;
  std::vector<Batch> exact_;
};

}  // namespace

absl::StatusOr<std::optional<store::v1::Index>> SetSearchEffort(const Model& model, size_t clusters,
                                                                const History& history,
                                                                double recall, int threads) {
  if (clusters == 0) return std::nullopt;
  Trial tuning(model, Prefixes(history, 0), threads);
  const size_t least = std::clamp<size_t>(clusters / 32, 4, kLeastProbes);
  for (size_t probes = least; probes <= clusters / 4; probes += probes / 4) {
    SPARE_ASSIGN_OR_RETURN(const double reached, tuning.Recall(probes));
    if (reached < recall) continue;
    SPARE_ASSIGN_OR_RETURN(const double measured,
                           Trial(model, Prefixes(history, 1), threads).Recall(probes));
    store::v1::Index index;
    index.set_clusters(clusters);
    index.set_probes(probes);
    index.set_recall(measured);
    return index;
  }
  return std::nullopt;
}

}  // namespace spare
