#include "models/nn/session_batch.h"

#include <algorithm>
#include <array>

#include "search/tensors.h"

namespace spare {

SessionBatch::SessionBatch(std::span<const Session> sessions) {
  for (int64_t node_count = 0; const Session session : sessions) {
    const size_t begin = items_.size();
    for (int64_t i = 0; i < std::ssize(session); ++i) {
      const int64_t first = std::ranges::find(session, session[i]) - session.begin();
      items_.push_back(session[i]);
      sessions_.push_back(std::ssize(lengths_));
      ages_.push_back(std::ssize(session) - 1 - i);
      nodes_.push_back(first == i ? node_count++ : nodes_[begin + first]);
    }
    lengths_.push_back(std::ssize(session));
  }
}

at::Tensor SessionBatch::Encode(const Script& encoder, const at::Tensor& vectors) const {
  const at::Device device = encoder.device();
  return encoder.Run("encode", {vectors, AsTensor(lengths_, device), AsTensor(sessions_, device),
                                AsTensor(ages_, device), AsTensor(nodes_, device)});
}

std::function<at::Tensor()> SessionBatch::Pack(const Script& encoder,
                                               std::span<const float> vectors,
                                               StagingBuffer& buffer) const {
  const std::array slots = {buffer.Add(vectors), buffer.Add(lengths_), buffer.Add(sessions_),
                            buffer.Add(ages_), buffer.Add(nodes_)};
  return [&encoder, &buffer, slots, events = std::ssize(items_)] {
    return encoder.Run("encode", {buffer[slots[0]].view({events, -1}), buffer[slots[1]],
                                  buffer[slots[2]], buffer[slots[3]], buffer[slots[4]]});
  };
}

}  // namespace spare
