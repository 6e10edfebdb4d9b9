#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/sessions.h"
#include "models/nn/session_batch.h"
#include "models/training/examples.h"
#include "models/training/first_stage_options.h"
#include "models/training/losses/miner.h"

namespace spare {

// The items that one training step reads, and what it reads them for.
struct StepBatch {
  // The runs of `uses`, in order.
  enum Part : uint8_t { kSample, kEvents, kTargets, kContrasts };

  StepBatch(const History& history, std::span<const Example> examples,
            const FirstStageOptions& options, std::span<const ItemIndex> sample,
            const Contrasts& contrasts);

  SessionBatch sessions;
  Rows<ItemIndex> excluded_negatives;  // As the softmaxes take them.
  int64_t positives;                   // As in Contrasts.

  std::vector<ItemIndex> items;  // Each once, however often the step uses it.
  std::vector<int64_t> uses;     // Places in `items`.
  std::vector<int64_t> part_sizes;
};

}  // namespace spare
