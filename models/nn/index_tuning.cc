#include "models/nn/index_tuning.h"

#include <algorithm>
#include <array>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "core/threads.h"
#include "models/nn/one_stage_model.h"
#include "search/list_builder.h"

namespace spare {
namespace {

constexpr size_t kQueries = 2000;
constexpr size_t kItems = 20;
constexpr size_t kLongestPrefix = 50;
constexpr std::array<size_t, 8> kWidths = {0, 2, 4, 8, 16, 32, 64, 100};

using Prefix = std::vector<ItemIndex>;

// Prefixes of every other session from `first` on, without the items that the model does not know.
// Each click is as likely as any other, as in real traffic: long sessions wander, and need a wider
// search.
std::vector<Prefix> Prefixes(const History& history, size_t first, size_t known) {
  std::vector<Session> all;
  for (size_t s = first; s < history.size(); s += 2) {
    const Session session = history[s];
    for (size_t size = 1; size < session.size() && size <= kLongestPrefix; ++size) {
      if (session[size - 1] < known) all.push_back(session.first(size));
    }
  }
  std::vector<Session> chosen;
  std::ranges::sample(all, std::back_inserter(chosen), kQueries, std::mt19937(1));
  std::vector<Prefix> prefixes;
  for (const Session prefix : chosen) {
    std::erase_if(prefixes.emplace_back(prefix.begin(), prefix.end()),
                  [&](ItemIndex item) { return item >= known; });
  }
  return prefixes;
}

std::vector<Query> QueriesFor(std::span<const Prefix> prefixes, size_t k) {
  std::vector<Query> queries;
  for (const Prefix& prefix : prefixes) queries.emplace_back(prefix, k).mask.Exclude(prefix);
  return queries;
}

absl::StatusOr<std::vector<Ranking>> InBatches(std::span<const Query> queries, int threads,
                                               const Model& model) {
  constexpr size_t kBatch = 64;
  std::vector<absl::StatusOr<std::vector<Ranking>>> batches((queries.size() + kBatch - 1) / kBatch);
  ParallelFor(batches.size(), threads, [&](size_t b, int /*thread*/) {
    SetTensorThreads(1);
    const auto rest = queries.subspan(b * kBatch);
    batches[b] = model.Recommend(rest.first(std::min(kBatch, rest.size())));
  });
  std::vector<Ranking> all;
  for (auto& batch : batches) {
    SPARE_RETURN_IF_ERROR(batch.status());
    std::ranges::move(*batch, std::back_inserter(all));
  }
  return all;
}

// With nothing wanted, it is 0.
double Recall(std::span<const Ranking> wanted, std::span<const Ranking> found) {
  double all = 0;
  double kept = 0;
  for (size_t q = 0; q < wanted.size(); ++q) {
    for (const ScoredItem& scored : wanted[q]) {
      ++all;
      kept += static_cast<double>(std::ranges::count(found[q], scored.item, &ScoredItem::item));
    }
  }
  return kept / std::max(all, 1.0);
}

// The items whose lists a search of this width ends up having read, and that are not in `built`. A
// trial builds only those, which can only understate the recall.
std::vector<ItemIndex> NewOwners(std::span<const Prefix> prefixes, std::span<const Ranking> nearest,
                                 size_t width, ItemSet& built) {
  ItemSet owners;
  for (size_t q = 0; q < prefixes.size(); ++q) {
    for (const ItemIndex item : prefixes[q]) owners.Add(item);
    for (size_t i = 0; i < std::min(width, nearest[q].size()); ++i) owners.Add(nearest[q][i].item);
  }
  owners.Subtract(built);
  built.Unite(owners);
  return owners.items();
}

}  // namespace

absl::StatusOr<std::optional<store::v1::Index>> TuneLists(const Architecture& architecture,
                                                          const History& history, size_t first,
                                                          double recall,
                                                          const LearnerOptions& options,
                                                          Artifacts& artifacts) {
  if (!artifacts.retriever) return std::nullopt;
  const absl::Time start = absl::Now();
  const ItemVectors& vectors = artifacts.retriever->vectors;
  if (!vectors.AreFinite()) return NotFinite("the item vectors are");
  std::vector<Prefix> prefixes = Prefixes(history, first, vectors.size());
  const size_t half = prefixes.size();
  std::ranges::move(Prefixes(history, first + 1, vectors.size()), std::back_inserter(prefixes));

  const ListBuilder builder(vectors, options.seed, options.threads);
  NeighbourLists& lists = artifacts.retriever->lists.emplace(builder.Empty());
  const absl::Cleanup remove_lists = [&] { artifacts.retriever->lists.reset(); };
  const auto answers = [&](const Model& model, size_t k) {
    return InBatches(QueriesFor(prefixes, k), options.threads, model);
  };
  SPARE_ASSIGN_OR_RETURN(const auto model, architecture.make_model(artifacts, Device::kCpu));
  SPARE_ASSIGN_OR_RETURN(const std::vector<Ranking> exact, answers(*model, kItems));
  std::vector<Ranking> nearest(prefixes.size());
  ItemSet built;
  for (const size_t width : kWidths) {
    if (width == kWidths[1]) {
      lists.width = std::nullopt;
      SPARE_ASSIGN_OR_RETURN(const auto first_stage,
                             MakeOneStageModel(artifacts, Device::kCpu, MakeScriptEncoder));
      SPARE_ASSIGN_OR_RETURN(nearest, answers(*first_stage, kWidths.back()));
    }
    builder.Fill(NewOwners(prefixes, nearest, width, built), lists);
    lists.width = width;
    SPARE_ASSIGN_OR_RETURN(const std::vector<Ranking> found, answers(*model, kItems));
    if (Recall(std::span(exact).first(half), found) < recall) continue;
    store::v1::Index index;
    index.set_width(width);
    index.set_recall(Recall(std::span(exact).subspan(half), std::span(found).subspan(half)));
    index.set_seconds(absl::ToDoubleSeconds(absl::Now() - start));
    return index;
  }
  return std::nullopt;
}

absl::Status AddLists(const LearnerOptions& options, store::v1::Index& index,
                      Artifacts& artifacts) {
  if (!artifacts.retriever) return MissingComponent();
  const absl::Time start = absl::Now();
  RetrieverArtifacts& retriever = *artifacts.retriever;
  if (!retriever.vectors.AreFinite()) return NotFinite("the item vectors are");
  retriever.lists.emplace(ListBuilder(retriever.vectors, options.seed, options.threads).All())
      .width = index.width();
  index.set_seconds(index.seconds() + absl::ToDoubleSeconds(absl::Now() - start));
  return absl::OkStatus();
}

}  // namespace spare
