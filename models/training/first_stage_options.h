#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>

#include "core/settings.h"
#include "models/nn/script.h"
#include "models/training/layers/random.h"

namespace spare {

// What an architecture tells the trainer of its first stage.
struct Network {
  enum class Attributes : uint8_t {
    kUnused,
    kInItemVectors,  // If the items have any.
    kAsSideVectors,  // The encoder gets them beside the item vectors, and needs them.
  };

  // Makes an untrained encoder, as SessionBatch describes one.
  Script (*new_encoder)(const Settings& settings, Random& random, at::Device device);

  size_t events;            // The newest of a session that the encoder reads.
  bool unit_items = false;  // Whether item vectors are scaled to unit length.
  Attributes attributes = Attributes::kUnused;

  // Whether to add the loss of kContrastiveSettings, which needs unit items.
  bool contrastive = false;

  // Whether a second stage ranks the session's own items, so that the encoder need not learn to.
  bool has_second_stage = false;
};

}  // namespace spare
