#include "server/server.h"

#include <array>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "cli/client/client.h"
#include "tests/support/trained.h"

namespace spare {
namespace {

constexpr char kFree[] = "127.0.0.1:0";

absl::StatusOr<std::unique_ptr<Server>> Start(const Addresses& addresses) {
  return Server::Start({.store = Shop().folder.path(), .addresses = addresses});
}

class Served : public testing::Test {
 protected:
  // The value of one series, as curl reads it from the metrics port.
  double Metric(const std::string& series) const {
    const std::string command =
        "curl -s --noproxy '*' http://" + server_->addresses().metrics + "/metrics";
    // NOLINTNEXTLINE(bugprone-command-processor)
    const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen(command.c_str(), "r"), pclose);
    std::array<char, 512> line{};
    double value = -1;
    while (std::fgets(line.data(), line.size(), pipe.get()) != nullptr) {
      std::string_view rest = line.data();
      if (!absl::ConsumePrefix(&rest, series + " ")) continue;
      EXPECT_TRUE(absl::SimpleAtod(rest, &value));
    }
    return value;
  }

  std::unique_ptr<Server> server_ = Must(Start({kFree, kFree, kFree}));
  Client client_{server_->addresses().listen};
};

TEST_F(Served, ConcurrentClientsAreBatchedAndGetTheRepliesTheyWouldAlone) {
  constexpr size_t kClients = 32;
  constexpr size_t kEach = 40;
  const auto request = [](size_t i) {
    return RequestFor(Shop().SessionIds(i), 1 + static_cast<int>(i % 200), i % 3 == 0);
  };
  std::vector<v1::RecommendResponse> replies(kClients * kEach);
  {
    std::vector<std::jthread> clients;
    clients.reserve(kClients);
    for (size_t c = 0; c < kClients; ++c) {
      clients.emplace_back([&, c] {
        const Client client(server_->addresses().listen);
        for (size_t i = c; i < replies.size(); i += kClients)
          replies[i] = Must(client.Recommend(request(i)));
      });
    }
  }
  EXPECT_EQ(Metric("spare_batch_size_sum"), replies.size());
  EXPECT_GT(Metric("spare_batch_size_count"), Metric("spare_batch_size_bucket{le=\"2\"}"));
  for (size_t i = 0; i < replies.size(); ++i)
    ExpectSameItems(replies[i], Must(client_.Recommend(request(i))));
}

TEST_F(Served, WarmUpComesBeforeTheFirstCall) {
  EXPECT_EQ(Metric("spare_stage_duration_seconds_count{stage=\"warm_up\"}"), 1);
  EXPECT_EQ(Metric("spare_batch_size_count"), 0);
}

TEST_F(Served, MetricsCountCallsItemsAndFallbacks) {
  ASSERT_OK(client_.Recommend(RequestFor({"P1001", "x", "P1002", "x"})));
  ASSERT_OK(client_.Recommend(RequestFor({"y"})));
  EXPECT_THAT(client_.Recommend(RequestFor({}, 1001)), IsBadInput("k is 1001"));
  EXPECT_EQ(Metric("spare_requests_total{code=\"OK\",method=\"Recommend\"}"), 2);
  EXPECT_EQ(Metric("spare_requests_total{code=\"INVALID_ARGUMENT\",method=\"Recommend\"}"), 1);
  EXPECT_EQ(Metric("spare_request_duration_seconds_count{method=\"Recommend\"}"), 3);
  EXPECT_EQ(Metric("spare_session_items_total{known=\"true\"}"), 2);
  EXPECT_EQ(Metric("spare_session_items_total{known=\"false\"}"), 3);
  EXPECT_EQ(Metric("spare_fallbacks_total"), 1);
  EXPECT_EQ(Metric("spare_queue_depth"), 0);
  EXPECT_EQ(Metric("spare_model_info{device=\"cpu\",model=\"spare\",version=\"" +
                   Shop().trained.version + "\"}"),
            1);
  EXPECT_EQ(Metric("spare_model_trained_timestamp_seconds"),
            Shop().trained.training.trained_at().seconds());
}

TEST_F(Served, ABatchGetsAReplyOrAnErrorForEachRequestInOrder) {
  v1::BatchRecommendRequest batch;
  EXPECT_EQ(Must(client_.BatchRecommend(batch)).results().size(), 0);
  for (int i = 0; i < 1000; ++i)
    *batch.add_requests() = RequestFor(Shop().SessionIds(i), i == 500 ? -1 : 5);
  const v1::BatchRecommendResponse results = Must(client_.BatchRecommend(batch));
  ASSERT_EQ(results.results().size(), 1000);
  EXPECT_THAT(StatusOf(results.results(500)), IsBadInput("k is -1"));
  for (int i = 0; i < 1000; i += 37)
    ExpectSameItems(results.results(i).response(), Shop().Ask(batch.requests(i)));

  batch.add_requests();
  EXPECT_THAT(client_.BatchRecommend(batch).status(), IsBadInput("requests has 1001"));
}

TEST_F(Served, TheLargestRequestWithinTheLimitsIsAnswered) {
  EXPECT_EQ(Must(client_.Recommend(RequestFor(Ids(10000, std::string(1024, 'x'))))).items().size(),
            20);
}

TEST_F(Served, GetModelDescribesTheVersion) {
  const v1::GetModelResponse model = Must(client_.GetModel());
  EXPECT_EQ(model.version(), Shop().trained.version);
  EXPECT_EQ(model.items(), Shop().log.catalog.size());
  EXPECT_EQ(model.held_out(0).overall().hit_rate().at(20),
            Shop().trained.validation[0].overall.hit_rate.at(20).mean);
}

TEST_F(Served, APortInUseIsRefused) {
  const Addresses& taken = server_->addresses();
  EXPECT_THAT(Start({taken.listen, kFree}).status(),
              FailsWith(absl::StatusCode::kUnavailable, "--listen"));
  EXPECT_THAT(Start({kFree, taken.metrics}).status(),
              FailsWith(absl::StatusCode::kUnavailable, "--metrics"));
  EXPECT_THAT(Start({kFree, kFree, taken.http}).status(),
              FailsWith(absl::StatusCode::kUnavailable, "--http"));
  EXPECT_THAT(Start({"127.0.0.1:70000", kFree}).status(), IsBadInput("HOST:PORT"));
}

TEST_F(Served, RankReturnsEachItemOnce) {
  v1::RankRequest request;
  request.mutable_session()->add_events()->set_item_id("P1001");
  for (const char* id : {"unheard of", "P1600", "P1002", "P1600"}) request.add_item_ids(id);
  const v1::RankResponse reply = Must(client_.Rank(request));
  ASSERT_EQ(reply.items().size(), 3);
  EXPECT_EQ(reply.items(0).item_id(), "P1002");
  EXPECT_TRUE(reply.items(2).unknown());
  while (request.item_ids().size() <= 10000) request.add_item_ids("P1002");
  EXPECT_THAT(client_.Rank(request).status(), IsBadInput("item_ids has 10001"));
}

TEST_F(Served, WithoutATokenTheCatalogRefusesEveryCall) {
  EXPECT_THAT(client_.UpdateItems({}),
              FailsWith(absl::StatusCode::kPermissionDenied, "--admin-token-file"));
  EXPECT_THAT(client_.ListItems({}).status(),
              FailsWith(absl::StatusCode::kPermissionDenied, "--admin-token-file"));
}

}  // namespace
}  // namespace spare
