#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "server/runtime/method.h"

namespace spare {

// Two bytes of a request can make a hundred when it is parsed, so its values are limited as well as
// its bytes. Each string and each nested message is a value.
inline constexpr size_t kMaxValues = size_t{1} << 21;

// Whether a gRPC message is packed with gzip or deflate. No request starts as those do.
bool IsCompressed(std::string_view body);

// Gives InvalidArgument as soon as the result would pass kMaxMessageBytes.
absl::StatusOr<std::string> Decompress(std::string_view body);

// The most memory that parsing `body` as a `type` can take. It takes none itself, and gives
// InvalidArgument for too many values.
absl::StatusOr<size_t> MemoryToParse(std::string_view body, Encoding encoding,
                                     const google::protobuf::Descriptor& type);

// Gives InvalidArgument for a body that is no such message. Empty JSON is an empty message.
absl::Status ParseRequest(std::string_view body, Encoding encoding,
                          google::protobuf::Message& request);

}  // namespace spare
