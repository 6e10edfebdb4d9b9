#pragma once

#include "server/batcher.h"
#include "server/metrics.h"
#include "spare/v1/recommender.grpc.pb.h"

namespace spare {

// The gRPC methods. Each hands its work to the batcher and returns, so no gRPC thread waits.
class RecommenderService : public v1::Recommender::CallbackService {
 public:
  // The arguments must outlive the server that this is registered with.
  RecommenderService(const v1::GetModelResponse& model, Batcher& batcher, Metrics& metrics)
      : model_(model), batcher_(batcher), metrics_(metrics) {}

  grpc::ServerUnaryReactor* Recommend(grpc::CallbackServerContext* context,
                                      const v1::RecommendRequest* request,
                                      v1::RecommendResponse* response) override;

  grpc::ServerUnaryReactor* BatchRecommend(grpc::CallbackServerContext* context,
                                           const v1::BatchRecommendRequest* batch,
                                           v1::BatchRecommendResponse* results) override;

  grpc::ServerUnaryReactor* GetModel(grpc::CallbackServerContext* context,
                                     const v1::GetModelRequest* request,
                                     v1::GetModelResponse* response) override;

 private:
  const v1::GetModelResponse& model_;
  Batcher& batcher_;
  Metrics& metrics_;
};

}  // namespace spare
