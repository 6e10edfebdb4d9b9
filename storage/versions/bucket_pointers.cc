#include "storage/versions/bucket_pointers.h"

#include "absl/time/clock.h"
#include "core/status.h"
#include "storage/objects/objects.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

constexpr std::string_view kStart = R"({"sha256": ")";
constexpr size_t kHeadBytes = kStart.size() + 64 + 2;
constexpr size_t kBytes = 16384;

std::string Head(std::string_view rest) { return absl::StrCat(kStart, Sha256(rest), "\","); }

}  // namespace

absl::Status WriteBucketPointers(const std::string& url, const std::string& json) {
  std::string rest = json.substr(1);
  if (kHeadBytes + rest.size() > kBytes) return absl::InternalError("the pointers are too long");
  rest.resize(kBytes - kHeadBytes, ' ');
  return objects::Write(url, Head(rest) + rest);
}

absl::StatusOr<std::string> ReadBucketPointers(const std::string& url) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    absl::SleepFor(attempt * absl::Milliseconds(100));
    SPARE_ASSIGN_OR_RETURN(std::string text, objects::Read(url));
    if (!text.starts_with(kStart)) return text;
    const std::string rest = text.substr(std::min(kHeadBytes, text.size()));
    if (text.starts_with(Head(rest))) return "{" + rest;
  }
  return absl::DataLossError("they do not match their hash");
}

}  // namespace spare
