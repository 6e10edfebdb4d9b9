#include "report/impressions.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "boost/json/src.hpp"
#include "core/status.h"
#include "data/formats/text_file.h"
#include "data/formats/times.h"

namespace spare {
namespace {

namespace json = boost::json;

constexpr int64_t kNewestFormat = 1;

std::string_view TextOf(const json::value* value) {
  return value != nullptr && value->is_string() ? std::string_view(value->get_string())
                                                : std::string_view();
}

bool Fill(const json::object& line, Impression& impression) {
  const std::optional<int64_t> time = ParseEventTime(TextOf(line.if_contains("time")), "")[0];
  if (!time || !line.contains("items")) return false;
  impression.time = absl::FromUnixNanos(*time);
  impression.placement = TextOf(line.if_contains("placement"));
  impression.routing_key = TextOf(line.if_contains("routing_key"));
  impression.experiment = TextOf(line.if_contains("experiment"));
  impression.arm = TextOf(line.if_contains("arm"));
  impression.item_ids.clear();
  for (const char* key : {"items", "parent_ids"}) {
    const json::value* ids = line.if_contains(key);
    if (ids == nullptr || !ids->is_array()) continue;
    for (const json::value& id : ids->get_array()) impression.item_ids.push_back(TextOf(&id));
  }
  impression.shares.clear();
  if (const json::value* shares = line.if_contains("shares");
      shares != nullptr && shares->is_object()) {
    for (const auto& [arm, share] : shares->get_object())
      impression.shares.emplace_back(arm, share.is_number() ? share.to_number<double>() : 0);
  }
  if (impression.experiment.empty()) return impression.arm.empty() && impression.shares.empty();
  const auto is_bad = [](auto share) {
    return share.second != 0 && (share.second < 1e-9 || share.second > 101);
  };
  const auto is_own = [&](auto share) { return share.first == impression.arm && share.second > 0; };
  return std::ranges::none_of(impression.shares, is_bad) &&
         std::ranges::any_of(impression.shares, is_own);
}

class Reader {
 public:
  explicit Reader(absl::FunctionRef<absl::Status(const Impression&)> visit) : visit_(visit) {}

  absl::Status Read(std::string_view text, const Place& place) {
    if (absl::StripAsciiWhitespace(text).empty()) return absl::OkStatus();
    ++lines_;
    json::monotonic_resource memory(block_.data(), block_.size());
    boost::system::error_code error;
    const json::value line = json::parse(text, error, &memory);
    const json::value* format =
        line.is_object() ? line.get_object().if_contains("format") : nullptr;
    if (format != nullptr && format->is_int64() && format->get_int64() > kNewestFormat)
      return place.Error("this impression is in a newer format; upgrade spare");
    if (line.is_object() && Fill(line.get_object(), impression_)) return visit_(impression_);
    if (unreadable_++ == 0)
      first_fault_ = place.Error("this is not a line that `spare serve --shown-log` writes");
    return absl::OkStatus();
  }

  absl::StatusOr<size_t> Finish() const {
    if (2 * unreadable_ > lines_) return first_fault_;
    return unreadable_;
  }

 private:
  absl::FunctionRef<absl::Status(const Impression&)> visit_;
  std::array<unsigned char, 16384> block_ = {};
  Impression impression_;
  size_t lines_ = 0;
  size_t unreadable_ = 0;
  absl::Status first_fault_;
};

}  // namespace

absl::StatusOr<size_t> ReadImpressions(std::span<const std::string> paths,
                                       absl::FunctionRef<absl::Status(const Impression&)> visit) {
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> files, ListFiles(paths));
  Reader reader(visit);
  SPARE_RETURN_IF_ERROR(ReadEach(files, [&](const std::string& path) {
                          SPARE_ASSIGN_OR_RETURN(Input input, Input::Open(path));
                          SPARE_ASSIGN_OR_RETURN(TextFile file,
                                                 TextFile::Open(std::move(input), ""));
                          return file.ForEachLine(std::bind_front(&Reader::Read, &reader));
                        }).status());
  return reader.Finish();
}

}  // namespace spare
