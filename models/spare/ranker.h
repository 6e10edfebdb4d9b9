#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/blobs.h"
#include "models/spare/features.h"
#include "scoring/device.h"

namespace spare {

class Script;

// The second stage's network. Safe to call from several threads.
class Ranker {
 public:
  static bool IsIn(const Blobs& blobs) { return blobs.contains("ranker.pt"); }
  static absl::StatusOr<std::unique_ptr<Ranker>> Take(Blobs& blobs, Device device);

  ~Ranker();

  // A logit for each candidate, which depends on that candidate's features only.
  absl::StatusOr<std::vector<float>> Score(std::span<const Features> features) const;

 private:
  Ranker();

  std::unique_ptr<Script> network_;
};

}  // namespace spare
