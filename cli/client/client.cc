#include "cli/client/client.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "spare/v1/catalog.grpc.pb.h"
#include "spare/v1/events.grpc.pb.h"
#include "spare/v1/recommender.grpc.pb.h"

namespace spare {

class Client::Connection {
 public:
  Connection(const std::string& address, const ClientOptions& options)
      : address_(address), token_(options.token) {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
    const auto credentials = options.tls
                                 ? grpc::SslCredentials({options.ca, options.key, options.cert})
                                 : grpc::InsecureChannelCredentials();
    const auto channel = grpc::CreateCustomChannel(address, credentials, arguments);
    recommender = v1::Recommender::NewStub(channel);
    catalog = v1::Catalog::NewStub(channel);
    events = v1::Events::NewStub(channel);
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) const {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(60));
    Response response;
    if (!std::is_same_v<Stub, v1::Recommender::Stub>)
      context.AddMetadata("authorization", "Bearer " + token_);
    Stub* const stub = std::get<Stub*>(std::tuple(recommender.get(), catalog.get(), events.get()));
    const grpc::Status status = (stub->*method)(&context, request, &response);
    if (status.ok()) return response;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()),
                        Printable(absl::StrCat("server ", address_, ": ", status.error_message())));
  }

  std::unique_ptr<v1::Recommender::Stub> recommender;
  std::unique_ptr<v1::Catalog::Stub> catalog;
  std::unique_ptr<v1::Events::Stub> events;

 private:
  std::string address_;
  std::string token_;
};

Client::Client(const std::string& address, const ClientOptions& options)
    : connection_(std::make_unique<Connection>(address, options)) {}

Client::~Client() = default;

absl::StatusOr<v1::RecommendResponse> Client::Recommend(const v1::RecommendRequest& request) const {
  return connection_->Call(&v1::Recommender::Stub::Recommend, request);
}

absl::StatusOr<v1::BatchRecommendResponse> Client::BatchRecommend(
    const v1::BatchRecommendRequest& batch) const {
  return connection_->Call(&v1::Recommender::Stub::BatchRecommend, batch);
}

absl::StatusOr<v1::RankResponse> Client::Rank(const v1::RankRequest& request) const {
  return connection_->Call(&v1::Recommender::Stub::Rank, request);
}

absl::StatusOr<v1::GetModelResponse> Client::GetModel(const std::string& version) const {
  v1::GetModelRequest request;
  request.set_model_version(version);
  return connection_->Call(&v1::Recommender::Stub::GetModel, request);
}

absl::Status Client::UpdateItems(const v1::UpdateItemsRequest& request) const {
  return connection_->Call(&v1::Catalog::Stub::UpdateItems, request).status();
}

absl::StatusOr<v1::ListItemsResponse> Client::ListItems(const v1::ListItemsRequest& request) const {
  return connection_->Call(&v1::Catalog::Stub::ListItems, request);
}

absl::Status Client::Record(const v1::RecordRequest& request) const {
  return connection_->Call(&v1::Events::Stub::Record, request).status();
}

void Client::StartRecommend(const v1::RecommendRequest& request, absl::Time deadline,
                            std::function<void(absl::StatusCode)> done) const {
  struct Pending {
    grpc::ClientContext context;
    v1::RecommendResponse response;
  };
  const auto pending = std::make_shared<Pending>();
  pending->context.set_deadline(absl::ToChronoTime(deadline));
  connection_->recommender->async()->Recommend(
      &pending->context, &request, &pending->response,
      [pending, done = std::move(done)](const grpc::Status& status) {
        done(static_cast<absl::StatusCode>(status.error_code()));
      });
}

}  // namespace spare
