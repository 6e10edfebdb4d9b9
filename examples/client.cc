// Recommends for a product page. It needs only gRPC and the code generated from proto/spare/v1.
//
// Usage: example_client ADDRESS ITEM...

#include <chrono>
#include <iostream>

#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "spare/v1/recommender.grpc.pb.h"

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  // Make one stub, and keep it: it is safe to share between threads.
  const auto stub = spare::v1::Recommender::NewStub(
      grpc::CreateChannel(argv[1], grpc::InsecureChannelCredentials()));

  spare::v1::RecommendRequest request;
  for (int i = 2; i < argc; ++i) request.mutable_session()->add_events()->set_item_id(argv[i]);
  request.set_k(4);
  request.add_return_attributes("name");

  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(5));
  spare::v1::RecommendResponse reply;
  if (const grpc::Status status = stub->Recommend(&context, request, &reply); !status.ok()) {
    std::cerr << status.error_message() << "\n";
    return 1;
  }
  for (const auto& item : reply.items()) {
    const auto name = item.attributes().find("name");
    std::cout << item.item_id() << " " << (name == item.attributes().end() ? "" : name->second)
              << "\n";
  }
}
