#include "eval/strategy_evaluation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "absl/synchronization/mutex.h"
#include "core/status.h"
#include "core/threads.h"
#include "eval/request_events.h"
#include "eval/rules_of_thumb.h"

namespace spare {
namespace {

constexpr auto kTasks = std::to_array<Task>({
    {"purchase", "From the start of a visit, what does it buy?", v1::STRATEGY_PURCHASE,
     ShopTask::kPurchase},
    {"purchase, new items", "What does it buy that it has not yet seen?", v1::STRATEGY_PURCHASE,
     ShopTask::kNewPurchase},
    {"compared", "Which other product is viewed straight after this one?", v1::STRATEGY_SIMILAR,
     ShopTask::kCompared},
    {"cart", "Which item is missing from this order?", v1::STRATEGY_BOUGHT_TOGETHER,
     ShopTask::kCart},
    {"cart with history", "The same, given a returning customer's earlier visits.",
     v1::STRATEGY_BOUGHT_TOGETHER, ShopTask::kCart, true},
    {"one item", "From one item of an order, what are the others?", v1::STRATEGY_BOUGHT_TOGETHER,
     ShopTask::kOneItem},
    {"next order", "From a customer's earlier visits, what does the next order hold?",
     v1::STRATEGY_BUY_AGAIN, ShopTask::kNextOrder, true},
    {"newest sessions", "Knowing nothing of the shopper, what does a session hold?",
     v1::STRATEGY_TRENDING, ShopTask::kTrending},
});

constexpr size_t kDraws = 3;  // Of the random part of a task, for each session of a small set.

// The sum of the recalls at each cut-off, for one session.
using Sums = std::vector<float>;

void AddRecalls(std::span<const ItemIndex> shown, const ShopExample& example,
                std::span<const int> cutoffs, Sums& sums) {
  sums.resize(cutoffs.size());
  for (size_t c = 0; c < cutoffs.size(); ++c) {
    const auto hits = std::ranges::count_if(
        shown.first(std::min<size_t>(cutoffs[c], shown.size())),
        [&](ItemIndex item) { return std::ranges::binary_search(example.targets, item); });
    sums[c] += static_cast<float>(hits) /
               static_cast<float>(std::min<size_t>(cutoffs[c], example.targets.size()));
  }
}

// Asks one task of the system and the rules.
class TaskRun {
 public:
  TaskRun(const SystemUnderTest& system, const Task& task, const TaskSet& set,
          const RulesOfThumb* rules, std::span<const int> cutoffs)
      : system_(system), task_(task), set_(set), rules_(rules), cutoffs_(cutoffs) {
    if (rules != nullptr) kinds_ = RulesOfThumb::For(task.kind, task.with_history);
  }

  // For the system and then each rule, the session's mean recalls. None if it poses no example.
  absl::StatusOr<std::vector<Sums>> Ask(size_t session, size_t draws) const {
    std::mt19937 random(session);
    std::vector<ShopExample> examples;
    v1::BatchRecommendRequest batch;
    for (size_t draw = 0; draw < draws; ++draw) {
      std::optional<ShopExample> example = set_.log.Example(task_.kind, session, random);
      if (!example || (task_.with_history && example->shopper.history.empty())) continue;
      if (!task_.with_history) example->shopper.history.clear();
      v1::RecommendRequest& request = *batch.add_requests();
      request.set_strategy(task_.strategy);
      request.set_k(cutoffs_.back());
      request.set_include_session_items(task_.kind == ShopTask::kPurchase);
      SetShopper(*example, set_.catalog, request);
      examples.push_back(*std::move(example));
    }
    if (examples.empty()) return std::vector<Sums>();
    SPARE_ASSIGN_OR_RETURN(const v1::BatchRecommendResponse replies, system_.ask(batch));
    std::vector<Sums> sums(1 + kinds_.size());
    for (int e = 0; e < replies.results().size(); ++e) {
      SPARE_RETURN_IF_ERROR(StatusOf(replies.results(e)));
      std::vector<ItemIndex> shown;
      for (const v1::RecommendedItem& item : replies.results(e).response().items())
        shown.push_back(set_.catalog.Find(ProductOf(item)).value_or(-1));
      AddRecalls(shown, examples[e], cutoffs_, sums[0]);
      for (size_t r = 0; r < kinds_.size(); ++r) {
        AddRecalls(rules_->Recommend(kinds_[r], task_.kind, examples[e].shopper, cutoffs_.back()),
                   examples[e], cutoffs_, sums[r + 1]);
      }
    }
    for (Sums& each : sums) {
      for (float& sum : each) sum /= static_cast<float>(examples.size());
    }
    return sums;
  }

  absl::StatusOr<TaskResult> Run(int threads) const {
    const std::span<const uint32_t> all = set_.log.ordering();
    std::span<const uint32_t> sessions(std::ranges::lower_bound(all, set_.first_session),
                                       all.end());
    sessions = sessions.last(std::min(sessions.size(), set_.most_sessions));
    const bool is_random = task_.kind != ShopTask::kNextOrder && task_.kind != ShopTask::kTrending;
    const size_t draws = is_random && sessions.size() < 1500 ? kDraws : 1;
    std::vector<std::vector<Sums>> answers(sessions.size());
    absl::Mutex mutex;
    absl::Status status;
    ParallelFor(sessions.size(), threads, [&](size_t s, int /*thread*/) {
      if (const absl::MutexLock lock(mutex); !status.ok()) return;
      absl::StatusOr<std::vector<Sums>> answer = Ask(sessions[s], draws);
      const absl::MutexLock lock(mutex);
      answer.ok() ? void(answers[s] = *std::move(answer)) : status.Update(answer.status());
    });
    SPARE_RETURN_IF_ERROR(status);
    std::erase(answers, std::vector<Sums>());

    TaskResult result = {task_, answers.size()};
    for (size_t r = 0; r <= kinds_.size(); ++r) {
      Recall& recall = result.recalls.emplace_back(
          r == 0 ? system_.info.model() : std::string(RulesOfThumb::NameOf(kinds_[r - 1])));
      for (size_t c = cutoffs_.size(); c-- > 0;) {
        recall.by_session.clear();
        for (const std::vector<Sums>& answer : answers) recall.by_session.push_back(answer[r][c]);
        recall.recall[cutoffs_[c]] = MeanOf(recall.by_session);
      }
    }
    return result;
  }

 private:
  const SystemUnderTest& system_;
  const Task& task_;
  const TaskSet& set_;
  const RulesOfThumb* rules_;
  std::span<const int> cutoffs_;
  std::vector<RulesOfThumb::Kind> kinds_;
};

}  // namespace

std::vector<Task> TasksOf(v1::Strategy strategy) {
  std::vector<Task> tasks;
  std::ranges::copy_if(kTasks, std::back_inserter(tasks),
                       [&](const Task& task) { return task.strategy == strategy; });
  return tasks;
}

OrderKind KindFor(v1::Strategy strategy, const Sessions& sessions) {
  if (strategy == v1::STRATEGY_SIMILAR || strategy == v1::STRATEGY_TRENDING)
    return OrderKind::kSessions;
  const OrderKind kind = OrderLog::KindOf(sessions);
  const bool has_purchase = std::ranges::count(sessions.types(), EventType::kPurchase) > 0;
  return kind == OrderKind::kSessions && has_purchase ? OrderKind::kPurchases : kind;
}

void SetShopper(const ShopExample& example, const Catalog& catalog, v1::RecommendRequest& request) {
  AddEvents(example.shopper.session, example.time, catalog,
            *request.mutable_session()->mutable_events());
  AddEvents(example.shopper.history, example.time, catalog, *request.mutable_history());
  if (!example.shopper.history.empty() && example.shopper.history.back().age >= 0)
    *request.mutable_time() = RequestTime(absl::FromUnixNanos(example.time));
}

absl::StatusOr<std::vector<TaskResult>> EvaluateStrategy(const SystemUnderTest& system,
                                                         v1::Strategy strategy, const TaskSet& set,
                                                         const BaselineData* baselines,
                                                         std::span<const int> cutoffs,
                                                         int threads) {
  std::optional<RulesOfThumb> rules;
  if (baselines != nullptr) {
    rules.emplace(baselines->log, baselines->sessions, baselines->catalog, set.catalog,
                  strategy != v1::STRATEGY_TRENDING && strategy != v1::STRATEGY_BUY_AGAIN, threads);
  }
  std::vector<TaskResult> results;
  for (const Task& task : TasksOf(strategy)) {
    SPARE_ASSIGN_OR_RETURN(
        TaskResult result,
        TaskRun(system, task, set, rules ? &*rules : nullptr, cutoffs).Run(threads));
    if (result.sessions > 0) results.push_back(std::move(result));
  }
  return results;
}

}  // namespace spare
