#include "trainer/strategy_training.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "core/status.h"
#include "models/shop/learner.h"
#include "recommend/strategies.h"

namespace spare {
namespace {

constexpr std::array kCutoffs = {10};
constexpr size_t kLeastSessions = 100;  // To judge a strategy by.

absl::Status Append(absl::StatusOr<std::vector<TaskResult>> more,
                    std::vector<TaskResult>& results) {
  SPARE_RETURN_IF_ERROR(more.status());
  std::ranges::move(*more, std::back_inserter(results));
  return absl::OkStatus();
}

// These strategies seldom need the model of the next click, so popular items stand in for it.
absl::StatusOr<std::vector<TaskResult>> Validate(const Catalog& catalog, const OrderLog& orders,
                                                 size_t learned, ShopArtifacts artifacts,
                                                 int threads) {
  auto version = std::make_shared<Version>(
      Version::Of("popular", {.shop = std::move(artifacts)}, catalog, History(orders.sessions())));
  SPARE_ASSIGN_OR_RETURN(auto recommender, Recommender::Make(std::move(version), Device::kCpu));
  SystemUnderTest system = SystemOf(std::move(recommender));
  system.info.set_model("spare");
  const BaselineData baselines = {catalog, orders, learned};
  std::vector<TaskResult> results;
  for (const v1::Strategy strategy :
       {v1::STRATEGY_PURCHASE, v1::STRATEGY_BOUGHT_TOGETHER, v1::STRATEGY_BUY_AGAIN}) {
    if (strategy == v1::STRATEGY_PURCHASE && orders.has_only_orders()) continue;
    SPARE_RETURN_IF_ERROR(Append(EvaluateStrategy(system, strategy, {catalog, orders, learned},
                                                  &baselines, kCutoffs, threads),
                                 results));
  }
  return results;
}

void JudgeTask(const TaskResult& result, store::v1::Verdict& verdict) {
  // Trending is itself a count of popular items, and similar items are not all viewed next.
  if (result.sessions < kLeastSessions || result.task.strategy == v1::STRATEGY_TRENDING) return;
  std::vector<float> lifts = result.recalls[0].by_session;
  for (size_t s = 0; s < lifts.size(); ++s) lifts[s] -= result.recalls[1].by_session[s];
  const auto [mean, low, high] = MeanOf(lifts);
  const double noise = 0.75 * (high - low);  // Three standard errors.
  if (mean + noise >= 0) return;
  verdict.add_refusals(absl::StrFormat(
      "The recall of %s on the task \"%s\" is %.1f ± %.1f points below that of popular items.",
      NameOf(result.task.strategy), result.task.name, -100 * mean, 100 * noise));
}

}  // namespace

absl::StatusOr<TrainedShop> TrainShop(const EventLog& log, const LearnerOptions& options,
                                      size_t validation_orders, Progress& progress) {
  TrainedShop trained;
  const std::optional<Sessions> merged = log.WithLonePurchases();
  const Sessions& sessions = merged ? *merged : log.sessions;
  for (size_t s = 0; s < sessions.size(); ++s)
    trained.orders += std::ranges::count(sessions.view(s).types, EventType::kPurchase) > 0 ? 1 : 0;
  if (OrderLog::KindOf(sessions) == OrderKind::kSessions) return trained;

  const OrderLog orders(sessions);
  ShopLearner learner(orders, options);
  const size_t held_out = std::min(orders.ordering().size() / 10, validation_orders);
  if (held_out > 0) {
    const size_t older = orders.ordering().last(held_out).front();
    SPARE_ASSIGN_OR_RETURN(ShopArtifacts early, learner.Learn(older, progress));
    SPARE_ASSIGN_OR_RETURN(trained.validation,
                           Validate(log.catalog, orders, older, std::move(early), options.threads));
  }
  SPARE_ASSIGN_OR_RETURN(trained.artifacts, learner.Learn(sessions.size(), progress));
  return trained;
}

absl::StatusOr<std::vector<TaskResult>> ValidateViews(const EventLog& log, const History& older,
                                                      const SystemUnderTest& system, int threads) {
  const OrderLog sets(log.sessions, OrderKind::kSessions);
  const BaselineData baselines = {log.catalog, sets, older.size()};
  std::vector<TaskResult> results;
  for (const v1::Strategy strategy : {v1::STRATEGY_SIMILAR, v1::STRATEGY_TRENDING}) {
    if (strategy == v1::STRATEGY_SIMILAR && sets.has_only_orders()) continue;
    SPARE_RETURN_IF_ERROR(
        Append(EvaluateStrategy(system, strategy, {log.catalog, sets, older.size()}, &baselines,
                                kCutoffs, threads),
               results));
  }
  return results;
}

void JudgeStrategies(std::span<const TaskResult> validation, const store::v1::Training* current,
                     store::v1::Training& training) {
  for (const v1::Strategy strategy : Strategies()) {
    v1::StrategyInfo& info = *training.add_strategies();
    info.set_strategy(strategy);
    for (const TaskResult& result : validation) {
      if (result.task.strategy != strategy) continue;
      JudgeTask(result, *training.mutable_verdict());
      for (const Recall& recall : result.recalls) {
        v1::TaskRecall& figures = *info.add_held_out();
        figures.set_task(result.task.name);
        figures.set_model(recall.model);
        figures.set_sessions(result.sessions);
        for (const auto& [cutoff, estimate] : recall.recall)
          (*figures.mutable_recall())[cutoff] = estimate.mean;
      }
    }
  }
  const auto share = [](const store::v1::Training& each) {
    return static_cast<double>(each.orders()) / each.sessions();
  };
  if (current != nullptr && current->orders() >= kLeastSessions &&
      share(training) < share(*current) / 4) {
    training.mutable_verdict()->add_refusals(absl::StrFormat(
        "The log has %d orders, where the current version's had %d; are purchases still tracked?",
        training.orders(), current->orders()));
  }
}

}  // namespace spare
