#include "client/client.h"

#include <chrono>

#include "absl/strings/str_cat.h"
#include "core/text.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "spare/v1/recommender.grpc.pb.h"

namespace spare {

using Stub = v1::Recommender::Stub;

class Client::Connection {
 public:
  explicit Connection(const std::string& address) : address_(address) {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    stub_ = v1::Recommender::NewStub(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  }

  template <typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request) const {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(60));
    Response response;
    const grpc::Status status = (stub_.get()->*method)(&context, request, &response);
    if (status.ok()) return response;
    return absl::Status(static_cast<absl::StatusCode>(status.error_code()),
                        Printable(absl::StrCat("server ", address_, ": ", status.error_message())));
  }

 private:
  std::string address_;
  std::unique_ptr<Stub> stub_;
};

Client::Client(const std::string& address) : connection_(std::make_unique<Connection>(address)) {}

Client::~Client() = default;

absl::StatusOr<v1::RecommendResponse> Client::Recommend(const v1::RecommendRequest& request) const {
  return connection_->Call(&Stub::Recommend, request);
}

absl::StatusOr<v1::BatchRecommendResponse> Client::BatchRecommend(
    const v1::BatchRecommendRequest& batch) const {
  return connection_->Call(&Stub::BatchRecommend, batch);
}

absl::StatusOr<v1::GetModelResponse> Client::GetModel() const {
  return connection_->Call(&Stub::GetModel, v1::GetModelRequest());
}

}  // namespace spare
