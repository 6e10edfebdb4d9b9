#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"

namespace spare {

// For JSON that did not parse as a `type`: an error that names the first field that is unknown or
// has the wrong kind of value, and says what it takes. OK if it finds none, as with bad syntax.
absl::Status FindWrongField(std::string_view json, const google::protobuf::Descriptor& type);

}  // namespace spare
