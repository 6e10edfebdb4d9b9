#pragma once

#include <algorithm>

#include "core/catalog.h"
#include "core/timestamps.h"
#include "models/shopper.h"
#include "recommend/limits.h"

// A log's events, as a shop would send them.
namespace spare {

// A log may hold times that a request may not.
inline google::protobuf::Timestamp RequestTime(absl::Time time) {
  return ToTimestamp(std::clamp(time, absl::UnixEpoch(), kLatestTime));
}

// Their ages count back from `now`, in nanoseconds since 1970.
inline void AddEvents(ShopperEvents events, int64_t now, const Catalog& catalog,
                      google::protobuf::RepeatedPtrField<v1::Event>& messages) {
  messages.Reserve(static_cast<int>(events.size()));
  for (const auto& [item, type, quantity, age] : events) {
    v1::Event& message = *messages.Add();
    message.set_item_id(catalog.id(item));
    if (type != EventType::kView)
      message.set_type(static_cast<v1::EventType>(static_cast<int>(type) + 1));
    message.set_quantity(quantity);
    if (age >= 0)
      *message.mutable_time() = RequestTime(absl::FromUnixNanos(now) - absl::Seconds(age));
  }
}

}  // namespace spare
