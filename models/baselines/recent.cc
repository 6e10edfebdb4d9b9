// `recent`: the session's own items, newest first. Popular items fill the rest of a reply.

#include "models/baselines/baselines.h"

namespace spare {
namespace {

Artifacts Count(const History& /*history*/, const LearnerOptions& /*options*/) { return {}; }

class Recent : public Baseline {
  Scores Score(Session session) const override {
    Scores scores;
    for (size_t i = 0; i < session.size(); ++i) {
      scores[session[i]] = 1 / static_cast<float>(session.size() - i);
    }
    return scores;
  }
};

absl::StatusOr<std::unique_ptr<Model>> MakeModel(const Artifacts& /*artifacts*/,
                                                 Device /*device*/) {
  return std::make_unique<Recent>();
}

}  // namespace

Architecture RecentArchitecture() {
  return {"recent", true, {}, MakeCountingLearner<Count>, MakeModel};
}

}  // namespace spare
