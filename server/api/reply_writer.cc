#include "server/api/reply_writer.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "absl/functional/function_ref.h"
#include "absl/log/absl_check.h"
#include "core/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/json/json.h"
#include "recommend/limits.h"

namespace spare {
namespace {

namespace io = google::protobuf::io;

// JSON's names take more room than protobuf's tags, and its escapes can take far more.
constexpr size_t kMaxJsonBytes = size_t{160} << 20;

constexpr size_t kPieceBytes = 16384;

constexpr google::protobuf::json::PrintOptions kJsonOptions = {
    .always_print_fields_with_no_presence = true, .preserve_proto_field_names = true};

// Hands each block to a function, until that fails.
class Sink : public io::CopyingOutputStream {
 public:
  explicit Sink(absl::FunctionRef<absl::Status(std::string_view)> take) : take_(take) {}

  bool Write(const void* buffer, int size) override {
    status = take_({static_cast<const char*>(buffer), static_cast<size_t>(size)});
    return status.ok();
  }

  absl::Status status;

 private:
  absl::FunctionRef<absl::Status(std::string_view)> take_;
};

// What comes before an element of this size in field 1: its tag and its length.
std::string ElementPrefix(size_t bytes) {
  std::array<uint8_t, 11> prefix = {1 << 3 | 2};
  return {prefix.data(), io::CodedOutputStream::WriteVarint64ToArray(bytes, &prefix[1])};
}

void AddBytes(std::string_view bytes, std::vector<std::string>& pieces) {
  if (pieces.empty() || pieces.back().size() + bytes.size() > kPieceBytes) pieces.emplace_back();
  pieces.back() += bytes;
}

}  // namespace

absl::Status ReplyWriter::Write(const google::protobuf::Message& reply, Checkpoint checkpoint) {
  return Append(reply, checkpoint, rest_);
}

absl::Status ReplyWriter::WriteElement(size_t part, const google::protobuf::Message& element,
                                       Checkpoint checkpoint) {
  if (encoding_ == Encoding::kProtobuf) {
    const std::string prefix = ElementPrefix(element.ByteSizeLong());
    protobuf_bytes_ += prefix.size();
    AddBytes(prefix, parts_[part]);
  } else if (part > 0 || !parts_[part].empty()) {
    AddBytes(",", parts_[part]);
  }
  return Append(element, checkpoint, parts_[part]);
}

absl::Status ReplyWriter::Append(const google::protobuf::Message& message, Checkpoint checkpoint,
                                 Pieces& pieces) {
  SPARE_RETURN_IF_ERROR(CheckReplySize(protobuf_bytes_ += message.ByteSizeLong()));
  const auto take = [&](std::string_view bytes) {
    if (encoding_ == Encoding::kJson &&
        json_bytes_.fetch_add(bytes.size()) + bytes.size() > kMaxJsonBytes)
      return BadInput("the reply would be over ", kMaxJsonBytes >> 20,
                      " MiB as JSON; ask for fewer items or attributes in a call");
    SPARE_RETURN_IF_ERROR(memory_.Add(bytes.size()));
    AddBytes(bytes, pieces);
    return checkpoint();
  };
  Sink sink(take);
  io::CopyingOutputStreamAdaptor stream(&sink, kPieceBytes);
  absl::Status status;
  if (encoding_ == Encoding::kJson) {
    status = google::protobuf::json::MessageToJsonStream(message, &stream, kJsonOptions);
  } else {
    io::CodedOutputStream coded(&stream);
    message.SerializeWithCachedSizes(&coded);
  }
  stream.Flush();
  return sink.status.ok() ? status : sink.status;
}

std::vector<std::string> ReplyWriter::Finish() {
  if (encoding_ == Encoding::kJson) AddBytes("\n", rest_);
  if (parts_.empty()) return std::move(rest_);
  Pieces all;
  if (encoding_ == Encoding::kJson) {  // The rest starts with the list, empty.
    all.push_back(rest_.front().substr(0, rest_.front().find('[') + 1));
    rest_.front().erase(0, all.front().size());
  }
  for (Pieces& part : parts_) std::ranges::move(part, std::back_inserter(all));
  std::ranges::move(rest_, std::back_inserter(all));
  return all;
}

std::string ToJson(const google::protobuf::Message& message) {
  std::string json;
  ABSL_CHECK_OK(google::protobuf::json::MessageToJsonString(message, &json, kJsonOptions));
  return json + "\n";
}

}  // namespace spare
