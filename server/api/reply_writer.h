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

// Encodes one call's reply, within the limit on its size and the server's memory budget.
//
// A reply's first field may be a list that is too large to hold as messages: a batch's results, or
// a ranked list's items. Its elements are then written as they come, and the rest of the reply
// last.
class ReplyWriter {
 public:
  // The reservation must outlive this.
  ReplyWriter(Encoding encoding, MemoryBudget::Reservation& memory)
      : encoding_(encoding), memory_(memory) {}

  // The list is in this many parts, which several threads may write at once. None may stay empty
  // unless all do.
  void StartList(size_t parts) { parts_.resize(parts); }
  absl::Status WriteElement(size_t part, const google::protobuf::Message& element,
                            Checkpoint checkpoint);

  absl::Status Write(const google::protobuf::Message& reply, Checkpoint checkpoint = NeverStop);

  // The reply's bytes, in pieces.
  std::vector<std::string> Finish();

 private:
  using Pieces = std::vector<std::string>;

  // Counts the message's bytes as protobuf before it encodes any.
  absl::Status Append(const google::protobuf::Message& message, Checkpoint checkpoint,
                      Pieces& pieces);

  Encoding encoding_;
  MemoryBudget::Reservation& memory_;
  std::vector<Pieces> parts_;
  Pieces rest_;
  std::atomic<size_t> protobuf_bytes_ = 0;
  std::atomic<size_t> json_bytes_ = 0;
};

// As replies have it: with the protos' own names, and with empty lists.
std::string ToJson(const google::protobuf::Message& message);

}  // namespace spare
