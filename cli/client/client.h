#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "spare/v1/catalog.pb.h"
#include "spare/v1/events.pb.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

struct ClientOptions {
  std::string token;  // For the Catalog or the Events service.

  // The texts are PEM. Without `ca`, the system's authorities are trusted.
  bool tls = false;
  std::string ca;
  std::string cert;
  std::string key;
};

// Calls a running server. Safe to call from several threads.
class Client {
 public:
  // `address` is HOST:PORT. The first call connects.
  explicit Client(const std::string& address, const ClientOptions& options = {});
  ~Client();

  absl::StatusOr<v1::RecommendResponse> Recommend(const v1::RecommendRequest& request) const;
  absl::StatusOr<v1::BatchRecommendResponse> BatchRecommend(
      const v1::BatchRecommendRequest& batch) const;
  absl::StatusOr<v1::RankResponse> Rank(const v1::RankRequest& request) const;
  absl::StatusOr<v1::GetModelResponse> GetModel(const std::string& version = "") const;
  absl::Status UpdateItems(const v1::UpdateItemsRequest& request) const;
  absl::StatusOr<v1::ListItemsResponse> ListItems(const v1::ListItemsRequest& request) const;
  absl::Status Record(const v1::RecordRequest& request) const;

  // Returns at once, and runs `done` on another thread. `request` and this must last until then.
  void StartRecommend(const v1::RecommendRequest& request, absl::Time deadline,
                      std::function<void(absl::StatusCode)> done) const;

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace spare
