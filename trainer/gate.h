#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/logs/event_log.h"
#include "eval/evaluate.h"
#include "models/model.h"
#include "storage/versions/store.h"

namespace spare {

inline bool IsRefused(const store::v1::Training& training) {
  return !training.verdict().refusals().empty() && !training.verdict().forced();
}

// A line for each of its findings.
std::string VerdictText(const store::v1::Verdict& verdict);

// Decides whether a new model may replace a store's current version. docs/operations.md has the
// rules.
class Gate {
 public:
  // The arguments must outlive this.
  Gate(const Store& store, const EventLog& log);

  // How many of the newest sessions to hold back, up to `most`. Where it can, this leaves out those
  // that the current version has learned from, so that the new model knows all that it did.
  size_t SessionsToHoldOut(size_t most) const;

  // Null if the store has no current version, or it cannot be read.
  const store::v1::Training* current() const { return recent_.empty() ? nullptr : recent_.data(); }

  // `training` describes the log. `validation` is the new model and then the baselines on
  // `evaluation_set`, or empty.
  store::v1::Verdict Judge(const store::v1::Training& training, const EvaluationSet& evaluation_set,
                           std::span<const Evaluation> validation,
                           const LearnerOptions& options) const;

 private:
  // How many of the oldest sessions the current version has learned from.
  size_t CountSeenSessions() const;

  void CompareItems(const Recommender& current, store::v1::Verdict& verdict) const;
  void CompareWithBaseline(const EvaluationSet& evaluation_set,
                           std::span<const Evaluation> validation,
                           store::v1::Verdict& verdict) const;
  void CompareWithCurrent(const EvaluationSet& evaluation_set, const Evaluation& own,
                          const Recommender::Shared& current, int threads,
                          store::v1::Verdict& verdict) const;

  const Store& store_;
  const EventLog& log_;
  std::string current_;                      // Empty if the store has none.
  std::vector<store::v1::Training> recent_;  // It and those before it, if it can be read.
  bool has_times_ = false;

  // The newest sessions that it has not learned from, or 0 if they are too few.
  size_t unseen_ = 0;
};

// The model goes on to learn from the sessions that it was `validated` on, so the version that is
// published should do at least as well on them. Adds a refusal if it does clearly worse.
absl::Status JudgePublished(const Recommender::Shared& published,
                            const EvaluationSet& evaluation_set, const Evaluation& validated,
                            int threads, store::v1::Verdict& verdict);

}  // namespace spare
