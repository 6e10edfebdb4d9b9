#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "recommend/call.h"
#include "server/runtime/memory_budget.h"
#include "server/runtime/method.h"

namespace spare {

// Encodes one call's reply, within the limit on its size and the server's memory budget. A batch's
// results are encoded as they come, so that they are never all held as messages.
class ReplyWriter {
 public:
  // The reservation must outlive this.
  ReplyWriter(Encoding encoding, MemoryBudget::Reservation& memory)
      : encoding_(encoding), memory_(memory) {}

  absl::Status Write(const google::protobuf::Message& reply, Checkpoint checkpoint = NeverStop);

  // Or these, for a BatchRecommendResponse. Several threads may write different results at once.
  void StartBatch(size_t results);
  absl::Status WriteResult(size_t place, const v1::RecommendResult& result, Checkpoint checkpoint);

  // The reply's bytes, in pieces.
  std::vector<std::string> Finish();

 private:
  using Pieces = std::vector<std::string>;

  // Counts the message's bytes as protobuf before it encodes any.
  absl::Status Append(const google::protobuf::Message& message, Checkpoint checkpoint,
                      Pieces& pieces);

  Encoding encoding_;
  MemoryBudget::Reservation& memory_;
  bool is_batch_ = false;
  std::vector<Pieces> parts_;
  std::atomic<size_t> protobuf_bytes_ = 0;
  std::atomic<size_t> json_bytes_ = 0;
};

// As replies have it: with the protos' own names, and with empty lists.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace spare
