#pragma once

#include <algorithm>
#include <numeric>
#include <string_view>
#include <vector>

#include "absl/time/clock.h"
#include "core/progress.h"
#include "spare/store/v1/version.pb.h"

namespace spare {

// Keeps the training curve for a version's manifest, and passes everything on.
class CurveRecorder : public Progress {
 public:
  CurveRecorder(Progress& next, store::v1::Training& training) : next_(next), training_(training) {}

  void Begin(std::string_view phase, size_t steps) override {
    training_.add_phases()->set_name(phase);
    losses_.clear();
    start_ = absl::Now();
    next_.Begin(phase, steps);
  }

  void Step(float loss) override {
    losses_.push_back(loss);
    next_.Step(loss);
  }

  void End() override {
    constexpr size_t kPoints = 40;
    store::v1::Phase& phase = *training_.mutable_phases()->rbegin();
    phase.set_seconds(absl::ToDoubleSeconds(absl::Now() - start_));
    const size_t points = std::min(kPoints, losses_.size());
    for (size_t point = 0; point < points; ++point) {
      const auto begin = losses_.begin() + point * losses_.size() / points;
      const auto end = losses_.begin() + (point + 1) * losses_.size() / points;
      phase.add_losses(std::accumulate(begin, end, 0.0F) / static_cast<float>(end - begin));
    }
    next_.End();
  }

 private:
  Progress& next_;
  store::v1::Training& training_;
  std::vector<float> losses_;
  absl::Time start_;
};

}  // namespace spare
