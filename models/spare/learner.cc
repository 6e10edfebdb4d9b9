#include <algorithm>
#include <memory>

#include "core/status.h"
#include "models/spare/candidates.h"
#include "models/spare/first_stage_learner.h"
#include "models/spare/ranker_learner.h"
#include "models/spare/spare.h"

namespace spare {
namespace {

// Where the newest sessions of `history` begin. A small log gives them a larger share, so that the
// second stage has something to learn from.
size_t NewestBegin(const History& history) {
  constexpr float kWantedExamples = 20000;
  const auto examples = static_cast<float>(history.events().size() - history.size());
  const float share = std::clamp(kWantedExamples / examples, 0.07F, 0.25F);
  return history.size() - static_cast<size_t>(share * static_cast<float>(history.size()));
}

class SpareLearner : public Learner {
 public:
  explicit SpareLearner(LearnerOptions options) : options_(std::move(options)) {}

  absl::StatusOr<Blobs> Learn(const History& history, Progress& progress) override {
    return Catching("training", [&]() -> absl::StatusOr<Blobs> {
      SetTensorThreads(options_.threads);
      if (fitted_ == nullptr) SPARE_RETURN_IF_ERROR(Fit(history, progress));
      // Each catch-up starts from the same weights: a second one on top would overfit.
      FirstStageLearner caught_up = *fitted_;
      caught_up.CatchUp(history, newest_, progress);
      return Save(caught_up, history);
    });
  }

 private:
  // Fits the first stage on the older sessions, and the second on the newest.
  absl::Status Fit(const History& history, Progress& progress) {
    newest_ = NewestBegin(history);
    const History older = history.Oldest(newest_);
    fitted_ = std::make_unique<FirstStageLearner>(options_);
    fitted_->Fit(older, progress);
    if (options_.settings.Count("second_stage") == 0) return absl::OkStatus();

    Blobs blobs = Save(*fitted_, older);
    SPARE_ASSIGN_OR_RETURN(const auto source, CandidateSource::Take(blobs, options_.device));
    SPARE_ASSIGN_OR_RETURN(ranker_, LearnRanker(source, history, newest_, options_, progress));
    return absl::OkStatus();
  }

  Blobs Save(const FirstStageLearner& first_stage, const History& history) const {
    Blobs blobs = ranker_;
    first_stage.Save(blobs);
    CandidateSource::Save(history, options_, blobs);
    return blobs;
  }

  LearnerOptions options_;
  std::unique_ptr<FirstStageLearner> fitted_;
  size_t newest_ = 0;  // The first session that `fitted_` has not learned from.
  Blobs ranker_;
};

}  // namespace

std::unique_ptr<Learner> MakeSpareLearner(const LearnerOptions& options) {
  return std::make_unique<SpareLearner>(options);
}

}  // namespace spare
