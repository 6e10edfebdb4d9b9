#include "recommend/self_test.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/status.h"
#include "spare/store/v1/version.pb.h"

namespace spare {
namespace {

constexpr size_t kCases = 16;
constexpr size_t kEvents = 8;
constexpr int kItems = 10;

// Sums differ a little between processors, and a near-tie can then change which items are
// candidates. So a few of the expected scores may be missing, though no more than this share.
constexpr float kTolerance = 0.01F;
constexpr double kMayDiffer = 0.05;

// An item of the expected score is there: the same one, or one that it ties with at the cut.
bool IsMatched(const v1::RecommendedItem& expected, const v1::RecommendResponse& actual) {
  const auto is_close = [&](const v1::RecommendedItem& item) {
    return std::abs(item.score() - expected.score()) <= kTolerance;
  };
  const auto same =
      std::ranges::find(actual.items(), expected.item_id(), &v1::RecommendedItem::item_id);
  if (same != actual.items().end()) return is_close(*same);
  return !actual.items().empty() && is_close(*actual.items().rbegin());
}

}  // namespace

absl::StatusOr<std::string> RecordSelfTest(const Recommender& recommender, const Catalog& catalog,
                                           const History& history) {
  store::v1::SelfTest test;
  std::vector<Call> calls;
  for (size_t i = 0; i < kCases; ++i) {
    store::v1::SelfTest::Case& recorded = *test.add_cases();
    v1::RecommendRequest& request = *recorded.mutable_request();
    for (const ItemIndex item : Newest(history[i * history.size() / kCases], 1 + i % kEvents)) {
      request.mutable_session()->add_events()->set_item_id(catalog.id(item));
    }
    request.set_k(kItems);
    request.set_include_session_items(i % 3 == 0);
    calls.push_back({&request, recorded.mutable_response()});
  }
  recommender.Recommend(calls);
  for (const Call& call : calls) {
    SPARE_RETURN_IF_ERROR(call.status);
    call.response->clear_request_id();
  }
  return test.SerializeAsString();
}

absl::Status RunSelfTest(const std::string& blob, const Recommender& recommender) {
  store::v1::SelfTest test;
  if (!test.ParseFromString(blob)) return absl::DataLossError("its self-test does not parse");
  int expected = 0;
  int differing = 0;
  for (const store::v1::SelfTest::Case& recorded : test.cases()) {
    v1::RecommendResponse response;
    Call call = {&recorded.request(), &response};
    recommender.Recommend({&call, 1});
    SPARE_RETURN_IF_ERROR(call.status);
    for (const v1::RecommendedItem& item : recorded.response().items()) {
      ++expected;
      if (!IsMatched(item, response)) ++differing;
    }
  }
  if (differing <= kMayDiffer * expected) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("it fails its self-test: ", differing, " of ", expected,
                                          " items differ from what its trainer got"));
}

}  // namespace spare
