// Sends ready-made requests to any gRPC method, so that spare and its peers get the same load.
//
// Usage: replay ADDRESS METHOD FILE SECONDS (rate|callers) N. The file has a request on each line,
// in hexadecimal. Callers each wait for a reply; at a rate, nothing does. It prints JSON.

#include <algorithm>
#include <cstdlib>
#include <future>
#include <iostream>
#include <mutex>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "cli/client/load.h"
#include "core/threads.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

LoadResult TakeTurns(int callers, int seconds, StartCall start_call) {
  LoadResult result;
  std::mutex mutex;
  const absl::Time end = absl::Now() + absl::Seconds(seconds);
  ParallelFor(callers, callers, [&](size_t caller, int /*thread*/) {
    for (size_t number = caller; absl::Now() < end; number += callers) {
      const auto ended = std::make_shared<std::promise<absl::StatusCode>>();
      const absl::Time start = absl::Now();
      start_call(number, start + absl::Seconds(30),
                 [ended](absl::StatusCode code) { ended->set_value(code); });
      const bool succeeded = ended->get_future().get() == absl::StatusCode::kOk;
      const auto took = static_cast<float>(absl::ToDoubleMilliseconds(absl::Now() - start));
      const std::scoped_lock lock(mutex);
      ++result.sent;
      if (succeeded) result.milliseconds.push_back(took);
    }
  });
  std::ranges::sort(result.milliseconds);
  return result;
}

void Replay(const std::vector<std::string>& arguments) {
  std::vector<grpc::Slice> requests;
  const std::string lines = ReadFile(arguments[2]).value();
  for (const std::string_view line : absl::StrSplit(lines, '\n', absl::SkipEmpty())) {
    if (std::string bytes; absl::HexStringToBytes(line, &bytes)) requests.emplace_back(bytes);
  }
  grpc::ChannelArguments options;
  options.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  const auto channel =
      grpc::CreateCustomChannel(arguments[0], grpc::InsecureChannelCredentials(), options);
  channel->WaitForConnected(absl::ToChronoTime(absl::Now() + absl::Seconds(10)));
  grpc::GenericStub stub(channel);
  const auto start_call = [&](size_t number, absl::Time deadline,
                              std::function<void(absl::StatusCode)> done) {
    struct Pending {
      grpc::ByteBuffer request;
      grpc::ByteBuffer reply;
      grpc::ClientContext context;
    };
    const auto call =
        std::make_shared<Pending>(grpc::ByteBuffer(&requests[number % requests.size()], 1));
    call->context.set_deadline(absl::ToChronoTime(deadline));
    stub.UnaryCall(&call->context, arguments[1], {}, &call->request, &call->reply,
                   [call, done = std::move(done)](const grpc::Status& status) {
                     done(static_cast<absl::StatusCode>(status.error_code()));
                   });
  };
  const int seconds = std::stoi(arguments[3]);
  const int count = std::stoi(arguments[5]);
  const LoadResult result = arguments[4] == "rate" ? Pace({count, seconds}, start_call)
                                                   : TakeTurns(count, seconds, start_call);
  std::cout << absl::StreamFormat(R"({"sent": %d, "answered": %d, "p50": %f, "p99": %f})",
                                  result.sent, result.milliseconds.size(), result.Percentile(0.5),
                                  result.Percentile(0.99))
            << "\n"
            << std::flush;
  std::quick_exit(0);  // gRPC's threads may still be freeing the last calls.
}

}  // namespace
}  // namespace spare

int main(int argc, char** argv) {
  if (argc != 7) return 2;
  spare::Replay({argv + 1, argv + argc});
}
