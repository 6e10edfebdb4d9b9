#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "catalog/attribute_column.h"
#include "models/model.h"
#include "recommend/request.h"

namespace spare {

class Recommender;

// Called between the steps of long work, so that more urgent work can run. An error ends the work.
using Checkpoint = absl::FunctionRef<absl::Status()>;

inline absl::Status NeverStop() { return absl::OkStatus(); }

// Why an item is in a reply.
struct Reason {
  v1::Reason kind;
  std::optional<Explanation> explanation;  // If a session item led to it.
};

// A reply before it is encoded. Its items are those of the call's recommender.
struct Result {
  size_t size() const { return items.size() + unknown_ids.size() + unavailable_ids.size(); }

  std::string request_id;
  Ranking items;
  std::vector<v1::Source> sources;  // One for each item.
  std::vector<Reason> reasons;      // Likewise, if the request asked for them.
  std::vector<std::pair<std::string_view, const AttributeColumn*>>
      attributes;  // By requested name.

  Texts unknown_session_ids;  // Each once.
  size_t unknown_events = 0;

  // Of a list to rank.
  Texts unknown_ids;
  Texts unavailable_ids;
};

// One request on its way to its reply. The result is meaningful only if the status is OK.
struct Call {
  explicit Call(absl::StatusOr<Request> decoded = Request(), const Recommender* answerer = nullptr)
      : status(decoded.status()),
        request(std::move(decoded).value_or(Request())),
        recommender(answerer) {}

  absl::Status status;
  Request request;
  const Recommender* recommender;
  double cost = 1;  // See CostOf.
  Result result;
};

using Calls = std::span<Call* const>;

inline std::vector<Call*> PointersTo(std::span<Call> calls) {
  std::vector<Call*> pointers;
  pointers.reserve(calls.size());
  for (Call& call : calls) pointers.push_back(&call);
  return pointers;
}

}  // namespace spare
