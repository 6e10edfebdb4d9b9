// Sends a log's sessions to a server as single Recommend calls, from several waiting clients.
//
// Usage: replay ADDRESS LOG CLIENTS REQUESTS

#include <atomic>
#include <iostream>
#include <string>

#include "client/client.h"
#include "core/threads.h"
#include "data/event_log.h"
#include "eval/evaluate.h"

namespace spare {
namespace {

int Replay(const std::string& address, const std::string& path, int clients, size_t requests) {
  const absl::StatusOr<EventLog> log = ReadEventLog({&path, 1}, {});
  if (!log.ok()) {
    std::cerr << log.status().message() << "\n";
    return 2;
  }
  const Exam exam(log->catalog, log->sessions, 0, 1);
  const Client client(address);
  std::atomic<size_t> failures = 0;
  ParallelFor(requests, clients, [&](size_t i, int /*thread*/) {
    const Session prefix = exam.questions()[i * exam.questions().size() / requests].prefix;
    if (!client.Recommend(exam.Request(prefix, 20)).ok()) ++failures;
  });
  if (failures > 0) std::cerr << failures << " requests failed\n";
  return failures > 0 ? 1 : 0;
}

}  // namespace
}  // namespace spare

int main(int argc, char** argv) {
  return argc == 5 ? spare::Replay(argv[1], argv[2], std::stoi(argv[3]), std::stoul(argv[4])) : 2;
}
