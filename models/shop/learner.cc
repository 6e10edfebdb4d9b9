#include "models/shop/learner.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/status.h"
#include "core/threads.h"
#include "models/shop/features.h"
#include "models/shop/tables.h"
#include "models/training/ranker_training.h"
#include "search/device.h"

namespace spare {
namespace {

// A ranker with less evidence than this learns more slowly, and stays nearer its prior.
constexpr float kEvidenceForFullRate = 1000;

constexpr size_t kMostOrders = 10000;   // Between two cuts.
constexpr size_t kEnoughOrders = 2500;  // For a ranker to need no more.
constexpr size_t kLeastOrders = 50;     // For a ranker to learn from.
constexpr std::array kPhases = {"purchase", "together", "buy again"};

// A session gives an example for each of these, in turn, while more are wanted.
std::span<const ShopTask> TasksOf(Objective objective) {
  using enum ShopTask;
  static constexpr std::array kOfPurchase = {kPurchase, kPurchase, kPurchase, kPurchase};
  static constexpr std::array kOfCart = {kCart, kPartOfCart, kOneItem, kCart, kPartOfCart, kCart};
  static constexpr std::array kOfNextOrder = {kNextOrder, kNextOrder};
  if (objective == Objective::kPurchase) return kOfPurchase;
  return objective == Objective::kBuyAgain ? std::span<const ShopTask>(kOfNextOrder) : kOfCart;
}

// Where tables are counted, ending with `sessions`. The orders between two cuts are examples for
// the tables of the first. A small log has more cuts, to give more examples.
std::vector<size_t> Cuts(const OrderLog& log, size_t sessions) {
  const size_t orders = std::ranges::lower_bound(log.ordering(), sessions) - log.ordering().begin();
  const size_t step = std::min(orders / 5, kMostOrders);
  std::vector<size_t> cuts = {sessions};
  for (size_t kept = 0; 3 * step >= kLeastOrders && kept < kEnoughOrders && kept < 3 * step;) {
    kept += step;
    cuts.insert(cuts.begin(), log.ordering()[orders - kept]);
  }
  return cuts;
}

// Callers may send no history, or no times.
void Withhold(Objective objective, std::mt19937& random, Shopper& shopper) {
  if (objective != Objective::kBuyAgain && random() % 3 == 0) shopper.history.clear();
  if (random() % 6 != 0) return;
  ForgetTimes(shopper.session);
  ForgetTimes(shopper.history);
}

std::optional<RankingGroup> GroupOf(const ShopTables& tables, Objective objective,
                                    const ShopExample& example) {
  const ShopFeatures extractor(tables, objective, example.shopper);
  Query query;
  if (objective == Objective::kBoughtTogether)
    query.mask.Exclude(SubjectOf(example.shopper.session));
  const std::vector<ItemIndex> items = extractor.Candidates(query);
  std::vector<int64_t> targets;
  for (int64_t i = 0; i < std::ssize(items); ++i) {
    if (std::ranges::binary_search(example.targets, items[i])) targets.push_back(i);
  }
  if (targets.empty()) return std::nullopt;
  std::vector<float> features;
  extractor.Describe(items, features);
  return RankingGroup(features, items.size(), std::move(targets));
}

}  // namespace

struct ShopLearner::Examples {
  std::array<std::vector<RankingGroup>, kObjectives> groups;
  std::array<size_t, kObjectives> sessions = {};  // That those come from.
};

ShopLearner::ShopLearner(const OrderLog& log, const LearnerOptions& options)
    : log_(log),
      options_(options),
      content_(ContentTable::Of(*options.catalog)),
      examples_(std::make_unique<Examples>()) {}

ShopLearner::~ShopLearner() = default;

void ShopLearner::Count(size_t sessions) {
  learned_.tables.reset();
  learned_.tables = CountShop(log_, sessions, content_, options_.catalog->size(), options_.threads);
  counted_ = sessions;
}

bool ShopLearner::AddExamples(Objective objective, size_t end) {
  std::vector<RankingGroup>& groups = examples_->groups[static_cast<size_t>(objective)];
  size_t& sources = examples_->sessions[static_cast<size_t>(objective)];
  // In step with the log, so that this stays a small part of the training.
  const size_t wanted = std::clamp<size_t>(log_.sessions().events().size() / 40, 3000, 12000);
  if (sources >= kEnoughOrders) return false;
  const std::span<const uint32_t> sessions(std::ranges::lower_bound(log_.ordering(), counted_),
                                           std::ranges::lower_bound(log_.ordering(), end));
  const size_t before = groups.size();
  for (size_t round = 0; const ShopTask task : TasksOf(objective)) {
    if (groups.size() - before >= wanted) break;
    std::vector<std::optional<RankingGroup>> made(sessions.size());
    ParallelFor(sessions.size(), options_.threads, [&](size_t s, int /*thread*/) {
      SetTensorThreads(1);
      std::mt19937 random(options_.seed + 1'000'003 * round + sessions[s]);
      std::optional<ShopExample> example = log_.Example(task, sessions[s], random);
      if (!example) return;
      Withhold(objective, random, example->shopper);
      made[s] = GroupOf(*learned_.tables, objective, *example);
    });
    for (std::optional<RankingGroup>& group : made) {
      if (group) groups.push_back(*std::move(group));
    }
    if (round++ == 0) sources += groups.size() - before;
  }
  return groups.size() > before;
}

absl::StatusOr<ShopArtifacts> ShopLearner::Learn(size_t sessions, Progress& progress) {
  return Catching("learning from orders", [&]() -> absl::StatusOr<ShopArtifacts> {
    std::array<bool, kObjectives> has_new = {};
    for (const size_t end : counted_ == 0 ? Cuts(log_, sessions) : std::vector{sessions}) {
      for (size_t o = 0; o < kObjectives && counted_ > 0; ++o)
        has_new[o] |= AddExamples(static_cast<Objective>(o), end);
      Count(end);
    }
    for (size_t o = 0; o < kObjectives; ++o) {
      if (!has_new[o] || examples_->sessions[o] < kLeastOrders) continue;
      // The fewer the orders, the less a ranker moves from its prior.
      const auto evidence = static_cast<float>(examples_->sessions[o]);
      const RankerTraining training = {
          .phase = kPhases[o],
          .prior = PriorWeights(static_cast<Objective>(o)),
          .epochs = 5,
          .rate = 1e-2F * std::min(1.0F, evidence / kEvidenceForFullRate),
          .threads = options_.threads};
      Random random(options_.seed, at::kCPU);
      learned_.rankers[o] = {TrainRanker(examples_->groups[o], training, random, progress),
                             {ShopFeatureNames().begin(), ShopFeatureNames().end()}};
    }
    return learned_;
  });
}

}  // namespace spare
