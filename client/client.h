#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

// Calls a running server. Safe to call from several threads.
class Client {
 public:
  // `address` is HOST:PORT. The first call connects.
  explicit Client(const std::string& address);
  ~Client();

  absl::StatusOr<v1::RecommendResponse> Recommend(const v1::RecommendRequest& request) const;
  absl::StatusOr<v1::BatchRecommendResponse> BatchRecommend(
      const v1::BatchRecommendRequest& batch) const;
  absl::StatusOr<v1::GetModelResponse> GetModel() const;

 private:
  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace spare
