#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

#include "core/item.h"
#include "models/nn/script.h"
#include "search/gpu/staging_buffer.h"

namespace spare {

// The events that an encoder reads of some sessions, end to end and without padding.
//
// An encoder is a script with the method encode(vectors, lengths, sessions, ages, nodes). `lengths`
// has a value for each session, and the others for each event: its item's vector; its session; how
// many events follow it there; and a number, counting from 0 through the batch, that it shares with
// the events of the same session and item. It returns a row for each session, whose dot product
// with an item's vector is that item's logit.
class SessionBatch {
 public:
  // No session may be empty.
  explicit SessionBatch(std::span<const Session> sessions);

  std::span<const ItemIndex> items() const { return items_; }

  // `vectors` has a row for each of items(). Returns a row for each session.
  at::Tensor Encode(const Script& encoder, const at::Tensor& vectors) const;

  // The same by way of `buffer`: the result encodes once that has been sent.
  std::function<at::Tensor()> Pack(const Script& encoder, std::span<const float> vectors,
                                   StagingBuffer& buffer) const;

 private:
  std::vector<ItemIndex> items_;
  std::vector<int64_t> sessions_;
  std::vector<int64_t> ages_;
  std::vector<int64_t> nodes_;
  std::vector<int64_t> lengths_;
};

}  // namespace spare
