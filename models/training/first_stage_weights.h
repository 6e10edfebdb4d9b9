#pragma once

#include <optional>
#include <span>

#include "absl/status/status.h"
#include "core/sessions.h"
#include "graph/item_graph.h"
#include "models/model.h"
#include "models/training/first_stage_options.h"
#include "models/training/layers/adam.h"
#include "models/training/layers/item_table.h"
#include "models/training/losses/full_softmax.h"
#include "models/training/losses/sampled_softmax.h"
#include "models/training/step_batch.h"

namespace spare {

// A first stage in training: the encoder, the embeddings and their optimisers. It throws when
// LibTorch does.
class FirstStageWeights {
 public:
  // The part of the tables that some items need.
  struct Plan {
    ItemTable::Plan items;
    std::optional<ItemTable::Plan> attributes;  // If they are a part of the item vectors.
  };

  // The options must outlive this.
  explicit FirstStageWeights(const FirstStageOptions& options);

  // A copy trains on without changing the weights of the original.
  FirstStageWeights(const FirstStageWeights& other);

  Random& random() { return random_; }

  // Adds the items that are new in `history`, with weights within +-spread, and rebuilds the graph.
  absl::Status AddItems(const History& history, double spread);

  Plan PlanForAll() const;

  // What one batch asks of the weights.
  struct Gradient {
    float loss = 0;  // The cross-entropy.
    std::vector<at::Tensor> encoder;
    ItemTable::Gradient items;
    std::optional<ItemTable::Gradient> attributes;
  };

  // Several threads may call these at once, each with its own `random`.
  Gradient GradientOf(const StepBatch& batch, const SampledSoftmax& softmax, Random& random) const;
  Gradient GradientOf(const StepBatch& batch, const FullSoftmax& softmax, const Plan& all,
                      Random& random) const;

  void Update(const Gradient& gradient, StepSize size);

  // What a step computes without dropout: each session's dot product with its target.
  at::Tensor TargetLogits(const StepBatch& batch);

  // The retriever, and the graph if there is one. These weights must not be trained further.
  Artifacts Export() const;

 private:
  struct Pass;

  Plan PlanFor(std::span<const ItemIndex> items) const;
  at::Tensor Convolve(const Plan& plan) const;

  // `convolved` has a row for each of the batch's items.
  Pass Forward(const StepBatch& batch, const at::Tensor& convolved, float dropout,
               Random& random) const;

  // Each fills in its part of `gradient`. The first returns the gradient of `convolved`, and the
  // second takes that of Convolve(plan).
  at::Tensor Backward(const StepBatch& batch, const Pass& pass, const at::Tensor& cross_entropy,
                      Gradient& gradient) const;
  void Backward(const Plan& plan, const at::Tensor& of_convolved, Gradient& gradient) const;

  const FirstStageOptions& options_;
  Random random_;
  Script encoder_;
  Adam adam_;
  ItemTable items_;
  ItemTable attributes_;  // Empty if they are not used.
  std::optional<ItemGraph> graph_;
};

}  // namespace spare
