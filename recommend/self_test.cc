#include "recommend/self_test.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/status.h"
#include "recommend/pipeline.h"
#include "recommend/reply.h"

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

absl::Status Ask(const Recommender& recommender, const v1::RecommendRequest& request,
                 v1::RecommendResponse& reply) {
  Call call(Decode(request), &recommender);
  Answer(std::array{&call});
  return Encode(call, NeverStop, reply);
}

}  // namespace

absl::StatusOr<store::v1::SelfTest> RecordSelfTest(const Recommender& recommender,
                                                   const History& history) {
  store::v1::SelfTest test;
  for (size_t i = 0; i < kCases; ++i) {
    store::v1::SelfTest::Case& recorded = *test.add_cases();
    v1::RecommendRequest& request = *recorded.mutable_request();
    for (const ItemIndex item : Newest(history[i * history.size() / kCases], 1 + i % kEvents))
      request.mutable_session()->add_events()->set_item_id(recommender.inventory().id(item));
    request.set_k(kItems);
    request.set_include_session_items(i % 3 == 0);
    SPARE_RETURN_IF_ERROR(Ask(recommender, request, *recorded.mutable_response()));
    recorded.mutable_response()->clear_request_id();
  }
  return test;
}

absl::Status RunSelfTest(const store::v1::SelfTest& test, const Recommender& recommender) {
  int expected = 0;
  int differing = 0;
  for (const store::v1::SelfTest::Case& recorded : test.cases()) {
    v1::RecommendResponse response;
    SPARE_RETURN_IF_ERROR(Ask(recommender, recorded.request(), response));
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
