#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/catalog.h"
#include "eval/metrics.h"
#include "eval/system_under_test.h"
#include "models/shop/order_log.h"

// Measures the strategies other than STRATEGY_NEXT. docs/evaluation.md has the tasks.
namespace spare {

struct Task {
  std::string_view name;
  std::string_view question;  // For people.
  v1::Strategy strategy;
  ShopTask kind;
  bool with_history = false;
};

std::vector<Task> TasksOf(v1::Strategy strategy);

// What stands for an order when `strategy` is asked about these sessions. Some session has one.
OrderKind KindFor(v1::Strategy strategy, const Sessions& sessions);

// How well one system or baseline did on a task.
struct Recall {
  std::string model;
  std::map<int, Estimate> recall;  // By cut-off: hits over the lesser of it and the targets.
  std::vector<float> by_session;   // At the first cut-off.
};

struct TaskResult {
  Task task;
  size_t sessions = 0;
  std::vector<Recall> recalls;  // The system's, then any baselines'.
};

// The sessions of a log to ask about. The older ones give their customers' histories.
struct TaskSet {
  const Catalog& catalog;
  const OrderLog& log;
  size_t first_session = 0;
  size_t most_sessions = SIZE_MAX;
};

// What baselines learn from: the oldest `sessions` of a log, whose items `catalog` names.
struct BaselineData {
  const Catalog& catalog;
  const OrderLog& log;
  size_t sessions;
};

// A result for each of the strategy's tasks that some session poses. `baselines` may be null, and
// `cutoffs` are ascending.
absl::StatusOr<std::vector<TaskResult>> EvaluateStrategy(const SystemUnderTest& system,
                                                         v1::Strategy strategy, const TaskSet& set,
                                                         const BaselineData* baselines,
                                                         std::span<const int> cutoffs, int threads);

// Puts an example's shopper and moment into a request.
void SetShopper(const ShopExample& example, const Catalog& catalog, v1::RecommendRequest& request);

}  // namespace spare
