#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "models/model.h"
#include "models/shop/order_log.h"

namespace spare {

// Learns what a ShopModel is served from. A ranker learns from newer orders than its tables have
// counted, or it would trust them more than they deserve.
class ShopLearner {
 public:
  // The log must have purchases or carts. It and the options' catalogue must outlive this.
  ShopLearner(const OrderLog& log, const LearnerOptions& options);
  ~ShopLearner();

  // Learns from the oldest `sessions`. May be called again with more, to take in what is new.
  absl::StatusOr<ShopArtifacts> Learn(size_t sessions, Progress& progress);

 private:
  struct Examples;

  // From the sessions after those that `tables_` have counted. Returns whether it found any.
  bool AddExamples(Objective objective, size_t end);
  void Count(size_t sessions);

  const OrderLog& log_;
  LearnerOptions options_;
  ContentTable content_;
  size_t counted_ = 0;
  ShopArtifacts learned_;
  std::unique_ptr<Examples> examples_;
};

}  // namespace spare
