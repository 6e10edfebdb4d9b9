#include "server/api/reply_writer.h"

#include <algorithm>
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

// What comes before a result of this size in a BatchRecommendResponse: its tag and its length.
std::string ResultPrefix(size_t bytes) {
  std::string prefix;
  io::StringOutputStream stream(&prefix);
  io::CodedOutputStream coded(&stream);
  coded.WriteTag(v1::BatchRecommendResponse::kResultsFieldNumber << 3 | 2);
  coded.WriteVarint64(bytes);
  coded.Trim();
  return prefix;
}

}  // namespace

absl::Status ReplyWriter::Write(const google::protobuf::Message& reply, Checkpoint checkpoint) {
  return Append(reply, checkpoint, parts_.emplace_back());
}

void ReplyWriter::StartBatch(size_t results) {
  is_batch_ = true;
  parts_.resize(results);
}

absl::Status ReplyWriter::WriteResult(size_t place, const v1::RecommendResult& result,
                                      Checkpoint checkpoint) {
  if (encoding_ == Encoding::kProtobuf) {
    protobuf_bytes_ += parts_[place].emplace_back(ResultPrefix(result.ByteSizeLong())).size();
  } else if (place > 0) {
    parts_[place].emplace_back(",");
  }
  return Append(result, checkpoint, parts_[place]);
}

absl::Status ReplyWriter::Append(const google::protobuf::Message& message, Checkpoint checkpoint,
                                 Pieces& pieces) {
  SPARE_RETURN_IF_ERROR(CheckReplySize(protobuf_bytes_ += message.ByteSizeLong()));
  const auto take = [&](std::string_view bytes) {
    if (encoding_ == Encoding::kJson && (json_bytes_ += bytes.size()) > kMaxJsonBytes)
      return BadInput("the reply would be over ", kMaxJsonBytes >> 20,
                      " MiB as JSON; ask for fewer items or attributes in a call");
    SPARE_RETURN_IF_ERROR(memory_.Add(bytes.size()));
    if (pieces.empty() || pieces.back().size() + bytes.size() > kPieceBytes) pieces.emplace_back();
    pieces.back() += bytes;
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
  const bool is_json = encoding_ == Encoding::kJson;
  Pieces all;
  if (is_json && is_batch_) all.emplace_back(R"({"results":[)");
  for (Pieces& part : parts_) std::ranges::move(part, std::back_inserter(all));
  if (is_json) all.emplace_back(is_batch_ ? "]}\n" : "\n");
  return all;
}

std::string ToJson(const google::protobuf::Message& message) {
  std::string json;
  ABSL_CHECK_OK(google::protobuf::json::MessageToJsonString(message, &json, kJsonOptions));
  return json + "\n";
}

}  // namespace spare
