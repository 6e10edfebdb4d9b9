#include "server/api/request_parser.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "core/proto_json.h"
#include "core/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/gzip_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "recommend/limits.h"

namespace spare {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;

// The largest messages of all are those in a request's own lists, such as a batch's requests. There
// are limits on those lists, but only a parsed request can be held to them.
constexpr size_t kMaxOutermostMessages = 10 * kMaxIds;

constexpr size_t kBytesForValue = 128;  // Beside its text.

struct Count {
  size_t values = 0;
  size_t outermost_messages = 0;
};

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

WireType WireTypeOf(const FieldDescriptor& field) {
  if (!FieldDescriptor::IsTypePackable(field.type())) return kDelimited;
  if (field.type() == FieldDescriptor::TYPE_DOUBLE) return kFixed64;
  return field.type() == FieldDescriptor::TYPE_FLOAT ? kFixed32 : kVarint;
}

// Returns false for a malformed message. An unknown field counts, since the parser keeps it.
bool CountProtobuf(CodedInputStream& input, const Descriptor& type, bool is_outermost,
                   Count& count) {
  while (const uint32_t tag = input.ReadTag()) {
    const FieldDescriptor* field = type.FindFieldByNumber(static_cast<int>(tag >> 3));
    const uint32_t wire_type = tag & 7;
    uint64_t number = 0;
    if (wire_type != kDelimited) {
      // A known field of the wrong type is kept as an unknown one.
      const bool is_known = field != nullptr && wire_type == WireTypeOf(*field);
      if (!is_known) ++count.values;
      if (wire_type == kVarint && !input.ReadVarint64(&number)) return false;
      if (!input.Skip(wire_type == kFixed64 ? 8 : wire_type == kFixed32 ? 4 : 0)) return false;
      continue;
    }
    ++count.values;
    if (!input.ReadVarint64(&number) || number > input.BytesUntilLimit()) return false;
    if (field == nullptr || field->message_type() == nullptr || field->is_map()) {
      input.Skip(static_cast<int>(number));
      continue;
    }
    if (is_outermost) ++count.outermost_messages;
    const CodedInputStream::Limit outer = input.PushLimit(static_cast<int>(number));
    if (!CountProtobuf(input, *field->message_type(), false, count)) return false;
    input.PopLimit(outer);
  }
  return input.BytesUntilLimit() == 0;
}

// The parser also takes single quotes, and a null in a list for an empty value.
Count CountJson(std::string_view json) {
  Count count;
  int depth = 0;
  bool is_after_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    const char next = json[i];
    if (next == '"' || next == '\'') {
      for (++i; i < json.size() && json[i] != next; ++i) i += json[i] == '\\' ? 1 : 0;
    }
    if (next == '"' || next == '\'' || next == '{' || next == 'n') ++count.values;
    if (next == ':' && is_after_string) --count.values;  // That was a name.
    if (next == '{' && ++depth == 2) ++count.outermost_messages;
    if (next == '}') --depth;
    if (!absl::ascii_isspace(next)) is_after_string = next == '"' || next == '\'';
  }
  return count;
}

}  // namespace

bool IsCompressed(std::string_view body) {
  return body.starts_with('\x1f') || body.starts_with('\x78');
}

absl::StatusOr<std::string> Decompress(std::string_view body) {
  google::protobuf::io::ArrayInputStream packed(body.data(), static_cast<int>(body.size()));
  google::protobuf::io::GzipInputStream stream(&packed);
  std::string bytes;
  const void* block = nullptr;
  for (int size = 0; stream.Next(&block, &size);) {
    if (bytes.size() + size > kMaxMessageBytes)
      return BadInput("the request unpacks to over the limit of ", kMaxMessageBytes >> 20, " MiB");
    bytes.append(static_cast<const char*>(block), size);
  }
  if (stream.ZlibErrorCode() < 0) return BadInput("the request is neither protobuf nor gzip");
  return bytes;
}

absl::StatusOr<size_t> MemoryToParse(std::string_view body, Encoding encoding,
                                     const Descriptor& type) {
  Count count;
  if (encoding == Encoding::kJson) {
    count = CountJson(body);
  } else {
    CodedInputStream input(reinterpret_cast<const uint8_t*>(body.data()),
                           static_cast<int>(body.size()));
    if (!CountProtobuf(input, type, true, count))
      return BadInput("the request is not a valid ", type.name());
  }
  if (count.outermost_messages > kMaxOutermostMessages)
    return BadInput("the request lists ", count.outermost_messages,
                    " requests, items or rules, which is far past their limit");
  if (count.values > kMaxValues)
    return BadInput("the request holds ", count.values, " strings and messages; the limit is ",
                    kMaxValues, ", so send it in several calls");
  return body.size() + count.values * kBytesForValue;
}

absl::Status ParseRequest(std::string_view body, Encoding encoding,
                          google::protobuf::Message& request) {
  if (encoding == Encoding::kProtobuf) {
    if (request.ParseFromString(body)) return absl::OkStatus();
    return BadInput("the request is not a valid ", request.GetDescriptor()->name(),
                    ", or has a string that is not UTF-8");
  }
  return body.empty() ? absl::OkStatus() : ParseJson(body, "the request", request);
}

}  // namespace spare
