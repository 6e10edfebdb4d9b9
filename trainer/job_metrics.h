#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "trainer/job.h"

namespace spare {

// Where a job's Prometheus metrics go. Either may be empty.
struct MetricsTargets {
  std::string file;         // Replaced atomically.
  std::string pushgateway;  // Such as http://HOST:PORT.
};

// "current", "stored", "refused" or "failed".
std::string_view ResultOf(const absl::StatusOr<Trained>& outcome);

absl::Status ReportJob(const absl::StatusOr<Trained>& outcome, absl::Duration took,
                       const MetricsTargets& targets);

}  // namespace spare
