#include "models/spare/ranker_learner.h"

#include <algorithm>
#include <deque>
#include <map>

#include "core/hash.h"
#include "core/status.h"
#include "core/threads.h"
#include "models/spare/spare.h"
#include "models/training/examples.h"
#include "models/training/ranker_training.h"
#include "search/tensors.h"

namespace spare {
namespace {

// The ranker starts as this weighted sum, and a small log moves it only a little.
std::vector<float> PriorWeights(std::span<const std::string_view> names) {
  static const std::map<std::string_view, float> kPrior = {
      {"log_probability", 0.5},   {"in_session", 3},       {"freshness", 3},
      {"decayed_links", 1},       {"decayed_paths", 1},    {"mean_chance_together", 1},
      {"log_season_sessions", 1}, {"is_new", -1},          {"decayed_words", 1},
      {"decayed_values", 1},      {"decayed_embedding", 1}};
  std::vector<float> weights;
  for (const std::string_view name : names)
    weights.push_back(kPrior.contains(name) ? kPrior.at(name) : 0);
  return weights;
}

// In a log of orders alone, every event has the same type, and an order's have the same time.
bool HasTypesOrTimes(const History& history) {
  bool has_other_events = false;
  bool is_telling = false;
  for (size_t s = 0; s < history.size() && !(has_other_events && is_telling); ++s) {
    const SessionView session = history.view(s);
    for (const EventType type : session.types) {
      has_other_events |= type != EventType::kPurchase;
      is_telling |= type != EventType::kView;
    }
    is_telling |= !session.times.empty() && session.times.front() != session.times.back();
  }
  return has_other_events && is_telling;
}

// What the examples are described with.
struct Inputs {
  bool has_types_or_times;
  const ColdStartSimulation* cold_start;  // Null without content.
  std::vector<int64_t> features = UsableFeatures(has_types_or_times, cold_start != nullptr);
};

// Some examples lack their times or their types, since some callers send ids alone.
Shopper ShopperOf(const Example& example, const History& history) {
  const SessionView session = history.view(example.session);
  Shopper shopper;
  AppendEvents(session, example.position - std::min<size_t>(example.position, kMaxEvents),
               example.position, session.times.empty() ? 0 : session.times[example.position - 1],
               shopper.session);
  const uint64_t draw = Mix(uint64_t{example.session} << 32 | example.position) % 8;
  if (draw < 4) ForgetTimes(shopper.session);
  if (draw < 3) ForgetTypes(shopper.session);
  return shopper;
}

absl::StatusOr<std::vector<RankingGroup>> PrepareGroups(const CandidateGenerator& generator,
                                                        const History& history,
                                                        std::span<const Example> examples,
                                                        const Inputs& inputs) {
  // Without content, items that are newer than the generator are skipped, as they are in a request.
  const auto index_of = [&, known = generator.retriever().vectors().size()](ItemIndex item) {
    if (inputs.cold_start != nullptr) return inputs.cold_start->IndexOf(item);
    return item < known ? std::optional(item) : std::nullopt;
  };
  std::vector<std::vector<ItemIndex>> sessions;
  std::deque<Shopper> shoppers;
  std::vector<Query> queries;
  std::vector<ItemIndex> targets;
  for (const Example& example : examples) {
    std::vector<ItemIndex> session;
    for (const ItemIndex item : Newest(example.prefix(history), kMaxEvents)) {
      if (const std::optional<ItemIndex> index = index_of(item)) session.push_back(*index);
    }
    const std::optional<ItemIndex> target = index_of(example.target(history));
    if (session.empty() || !target) continue;
    Query& query = queries.emplace_back(sessions.emplace_back(std::move(session)));
    if (inputs.cold_start != nullptr) inputs.cold_start->Apply(query);
    if (inputs.has_types_or_times) {
      Shopper& shopper = shoppers.emplace_back(ShopperOf(example, history));
      for (ShopperEvent& event : shopper.session) event.item = index_of(event.item).value_or(-1);
      query.shopper = &shopper;
    }
    targets.push_back(*target);
  }
  SPARE_ASSIGN_OR_RETURN(const Candidates candidates, generator.Gather(queries));

  return Catching("preparing examples", [&]() -> absl::StatusOr<std::vector<RankingGroup>> {
    std::vector<RankingGroup> groups;
    for (size_t q = 0; q < queries.size(); ++q) {
      const std::span<const ItemIndex> items = candidates.items[q];
      const auto target = std::ranges::find(items, targets[q]);
      if (target == items.end()) continue;
      const size_t width = FeatureNames().size();
      const auto features = std::span(candidates.features)
                                .subspan(candidates.items.offset(q) * width, items.size() * width);
      groups.emplace_back(features, items.size(), std::vector{target - items.begin()},
                          inputs.features);
    }
    return groups;
  });
}

}  // namespace

absl::StatusOr<RankerArtifacts> LearnRanker(const CandidateGenerator& generator,
                                            const History& history, size_t unseen,
                                            const ColdStartSimulation* cold_start,
                                            const RankerOptions& options, Progress& progress) {
  constexpr size_t kChunk = 64;
  const Inputs inputs = {HasTypesOrTimes(history), cold_start};
  std::vector<std::string_view> names;
  names.reserve(inputs.features.size());
  for (const int64_t place : inputs.features) names.push_back(FeatureNames()[place]);
  Random random(options.seed, TorchDevice(options.device));
  std::vector<Example> examples = Examples(history, unseen, history.size());
  std::ranges::shuffle(examples, random.engine());
  examples.resize(std::min(examples.size(), options.examples));

  std::vector<absl::StatusOr<std::vector<RankingGroup>>> chunks((examples.size() + kChunk - 1) /
                                                                kChunk);
  ParallelFor(chunks.size(), options.threads, [&](size_t chunk, int /*thread*/) {
    SetTensorThreads(1);
    const auto rest = std::span(examples).subspan(chunk * kChunk);
    chunks[chunk] =
        PrepareGroups(generator, history, rest.first(std::min(kChunk, rest.size())), inputs);
  });

  std::vector<RankingGroup> groups;
  for (auto& chunk : chunks) {
    SPARE_RETURN_IF_ERROR(chunk.status());
    std::ranges::move(*chunk, std::back_inserter(groups));
  }

  constexpr float kGroupsForFullRate = 4000;
  const RankerTraining training = {
      .phase = "ranker",
      .prior = PriorWeights(names),
      .epochs = options.epochs,
      .rate = 1e-2F * std::min(1.0F, static_cast<float>(groups.size()) / kGroupsForFullRate),
      .threads = options.threads,
      .device = TorchDevice(options.device)};
  return RankerArtifacts{TrainRanker(groups, training, random, progress),
                         {names.begin(), names.end()}};
}

}  // namespace spare
