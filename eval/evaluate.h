#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/catalog.h"
#include "core/sessions.h"
#include "eval/metrics.h"
#include "eval/system_under_test.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

// The examples to ask: events of a log, each to be predicted from those before it in its session.
// The log must outlive this.
class EvaluationSet {
 public:
  // A prefix is cut to this many events, so that a bot's session costs no more than its length.
  static constexpr size_t kMaxPrefix = 500;

  struct Example {
    uint32_t session;
    Session prefix;
    ItemIndex target;
    bool is_repeat;  // Whether the target is in the prefix.
  };

  // Asks for the last `targets` events of each session from `first_session` on, though never for a
  // session's first event.
  EvaluationSet(const Catalog& catalog, const Sessions& sessions, size_t first_session,
                size_t targets);

  const Catalog& catalog() const { return catalog_; }
  std::span<const Example> examples() const { return examples_; }

  bool has_only_orders() const {
    return std::ranges::count(sessions_.types(), EventType::kPurchase) ==
           std::ssize(sessions_.events());
  }

  // The first has ids alone. The second also has the log's types and times, unless `ids_only`.
  v1::RecommendRequest Request(Session session, int k) const;
  v1::RecommendRequest Request(const Example& example, int k) const;

  bool ids_only = false;

 private:
  const Catalog& catalog_;
  const Sessions& sessions_;
  std::vector<Example> examples_;
};

struct Evaluation {
  // A prefix of up to this many events is short.
  static constexpr size_t kShortSession = 4;

  std::string model;
  bool is_of_orders = false;  // Then the next event is another item of the same order.

  // The next click, with the session's own items allowed: for every example, then split two ways.
  Accuracy overall;
  Accuracy repeated_targets;
  Accuracy new_targets;
  Accuracy short_sessions;
  Accuracy long_sessions;

  // The default reply, for the examples whose target is not in the session.
  Accuracy discovery;
  std::vector<Outcome> discovery_outcomes;  // In the order of those examples.

  // Of those default replies, by cut-off: the share of the model's items that they show, and how
  // much more often they show the evaluation set's most wanted items than shoppers went to them.
  std::map<int, double> coverage;
  std::map<int, double> popularity_bias;

  size_t unknown_targets = 0;  // Examples whose target the model does not know. All are misses.
};

// Asks about each prefix on its own, over all items. `cutoffs` are ascending.
absl::StatusOr<Evaluation> Evaluate(const SystemUnderTest& system,
                                    const EvaluationSet& evaluation_set,
                                    std::span<const int> cutoffs, int threads);

}  // namespace spare
