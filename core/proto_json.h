#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace spare {

// Reads proto JSON. Its InvalidArgument names the first field that is unknown or has the wrong kind
// of value, and says what that takes. `whole` is what to call the outermost message.
absl::Status ParseJson(std::string_view json, std::string_view whole,
                       google::protobuf::Message& message);

}  // namespace spare
