// Times exact top 100 on one core: the int8 scan against LibTorch's mm and topk.
//
// Usage: scoring_bench STORE LOG.sessions. The item vectors are the store's, and the queries are
// its encoder's for sessions of the log.

#include <ATen/ops/empty.h>
#include <ATen/ops/mm.h>
#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "bench/trained_vectors.h"
#include "hwy/targets.h"
#include "scoring/kernels.h"
#include "scoring/scorer.h"
#include "scoring/tensors.h"

namespace spare {
namespace {

constexpr int64_t kTop = 100;
constexpr int kRounds = 7;

// The peer at its best: the items in the layout given, and no allocation for the scores.
class Peer {
 public:
  Peer(const TrainedVectors& vectors, bool transposed, int64_t batch)
      : items_(Matrix(vectors.items).t()),
        queries_(Matrix(vectors.queries)),
        scores_(at::empty({batch, items_.size(1)})) {
    if (transposed) items_ = items_.contiguous();
  }

  at::Tensor BestScores(int64_t first) {
    at::mm_out(scores_, queries_.narrow(0, first, scores_.size(0)), items_);
    return std::get<0>(scores_.topk(kTop, 1));
  }

 private:
  static at::Tensor Matrix(const ItemVectors& vectors) {
    return AsTensor(vectors.values, at::kCPU).view({std::ssize(vectors), -1});
  }

  at::Tensor items_;
  at::Tensor queries_;
  at::Tensor scores_;
};

template <typename Answer>
double MicrosecondsPerQuery(int64_t queries, int64_t batch, const Answer& answer) {
  const absl::Time start = absl::Now();
  for (int64_t first = 0; first < queries; first += batch) answer(first);
  return absl::ToDoubleMicroseconds(absl::Now() - start) / static_cast<double>(queries);
}

// Prints one row, and returns whether the scan and the peer agreed on every query.
bool Compare(const TrainedVectors& vectors, int64_t batch) {
  const std::unique_ptr<Scorer> scorer = MakeInt8Scorer(vectors.items);
  std::vector<ScoreQuery> queries;
  queries.reserve(vectors.queries.size());
  for (ItemIndex q = 0; q < vectors.queries.size(); ++q)
    queries.push_back({vectors.queries[q], kTop});
  const int64_t count = std::ssize(queries) / batch * batch;
  const auto scan = [&](int64_t first) {
    return scorer->TopK(std::span(queries).subspan(first, batch)).value();
  };
  Peer by_rows(vectors, false, batch);
  Peer by_columns(vectors, true, batch);

  bool agreed = true;
  for (int64_t first = 0; first < count; first += batch) {
    const at::Tensor expected = by_rows.BestScores(first);
    const float* score = Elements<float>(expected).data();
    for (const Ranking& ranking : scan(first)) {
      for (int64_t i = 0; i < kTop; ++i) agreed &= std::abs(ranking.at(i).score - *score++) < 1e-4;
    }
  }

  std::vector<double> ours;
  std::vector<double> theirs;
  std::vector<double> ratios;
  for (int round = 0; round < kRounds; ++round) {
    ours.push_back(MicrosecondsPerQuery(count, batch, scan));
    theirs.push_back(std::min(
        MicrosecondsPerQuery(count, batch, [&](int64_t first) { by_rows.BestScores(first); }),
        MicrosecondsPerQuery(count, batch, [&](int64_t first) { by_columns.BestScores(first); })));
    ratios.push_back(theirs.back() / ours.back());
  }
  for (std::vector<double>* values : {&ours, &theirs, &ratios}) std::ranges::sort(*values);
  std::cout << absl::StreamFormat("| %s | %d | %.0f | %.0f | %.1f× (%.1f to %.1f) | %s |\n",
                                  kernels::InstructionSet(), batch, ours[kRounds / 2],
                                  theirs[kRounds / 2], ratios[kRounds / 2], ratios.front(),
                                  ratios.back(), agreed ? "yes" : "NO")
            << std::flush;
  return agreed;
}

int Run(const std::string& store, const std::string& log) {
  const absl::StatusOr<TrainedVectors> vectors = LoadTrainedVectors(store, log, 512);
  if (!vectors.ok()) {
    std::cerr << vectors.status().message() << "\n";
    return 2;
  }
  SetTensorThreads(1);
  const c10::InferenceMode no_gradients;
  std::cout << vectors->items.size() << " items of " << vectors->items.dimensions
            << " dimensions\n\n"
            << "| scan's instructions | batch | scan, µs a query | LibTorch | ratio (range) | same "
               "result |\n"
            << "|---|---|---|---|---|---|\n";
  bool agreed = true;
  std::set<std::string> seen;
  const int64_t supported = hwy::SupportedTargets();
  const int64_t without_avx512 = supported & ~(HWY_AVX2 - 1);
  for (const int64_t targets : {supported, without_avx512}) {
    hwy::SetSupportedTargetsForTest(targets);
    if (!seen.insert(kernels::InstructionSet()).second) continue;
    for (const int64_t batch : {1, 32}) agreed &= Compare(*vectors, batch);
  }
  return agreed ? 0 : 1;
}

}  // namespace
}  // namespace spare

int main(int argc, char** argv) { return argc == 3 ? spare::Run(argv[1], argv[2]) : 2; }
