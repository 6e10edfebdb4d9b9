#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "core/item.h"
#include "core/settings.h"
#include "models/neural/random.h"
#include "models/neural/script.h"

namespace spare {

// The events that the encoder reads of some sessions, end to end.
class SessionBatch {
 public:
  // `session` must not be empty.
  void Add(Session session);

  std::span<const ItemIndex> items() const { return items_; }

  // `vectors` has a row for each of items(). Returns a row for each session.
  at::Tensor Encode(const Script& encoder, const at::Tensor& vectors) const;

 private:
  std::vector<ItemIndex> items_;
  std::vector<int64_t> sessions_;
  std::vector<int64_t> ages_;
  std::vector<int64_t> lengths_;
};

// An untrained encoder.torchscript.
Script NewEncoder(const Settings& settings, Random& random, at::Device device);

}  // namespace spare
