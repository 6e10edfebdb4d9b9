#pragma once

#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "recommend/call.h"
#include "server/runtime/log.h"
#include "server/runtime/method.h"

namespace spare {

// A caller's W3C trace headers, which may be empty.
struct TraceHeaders {
  std::string parent;
  std::string state;
};

// Sends a span for each sampled call over OTLP/HTTP, from a bounded queue on a thread of its own.
// Spans hold no item ids. Safe to call from several threads.
class Tracer {
 public:
  // A call with a trace follows that trace's sampling. Of the others, `share` are sampled.
  Tracer(std::string endpoint, double share, Log log);
  ~Tracer();

  // Takes a call that has just ended.
  void Record(Method method, const TraceHeaders& headers, absl::Duration took,
              const absl::Status& status, std::span<const Call> calls) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace spare
