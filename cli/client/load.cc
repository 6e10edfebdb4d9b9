#include "cli/client/load.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <mutex>

#include "absl/time/clock.h"
#include "core/status.h"

namespace spare {

double LoadResult::Percentile(double share) const {
  if (milliseconds.empty()) return 0;
  return milliseconds[static_cast<size_t>(
                          std::ceil(share * static_cast<double>(milliseconds.size()))) -
                      1];
}

LoadResult Pace(const LoadOptions& options, StartCall start_call) {
  LoadResult result = {.sent = static_cast<size_t>(options.rate) * options.seconds};
  std::mutex mutex;
  std::condition_variable all_ended;
  size_t ended = 0;

  const absl::Time start = absl::Now();
  for (size_t i = 0; i < result.sent; ++i) {
    const absl::Time due = start + absl::Seconds(i) / options.rate;
    absl::SleepFor(due - absl::Now());
    start_call(i, absl::Now() + options.deadline, [&, due](absl::StatusCode code) {
      const auto took = static_cast<float>(absl::ToDoubleMilliseconds(absl::Now() - due));
      const std::scoped_lock lock(mutex);
      if (code == absl::StatusCode::kOk) {
        result.milliseconds.push_back(took);
      } else {
        ++result.errors[absl::StatusCodeToString(code)];
      }
      if (++ended == result.sent) all_ended.notify_one();
    });
  }
  result.sending_seconds =
      std::max<double>(absl::ToDoubleSeconds(absl::Now() - start), options.seconds);
  std::unique_lock lock(mutex);
  all_ended.wait(lock, [&] { return ended == result.sent; });

  std::ranges::sort(result.milliseconds);
  return result;
}

absl::StatusOr<LoadResult> GenerateLoad(const Client& client,
                                        std::span<const v1::RecommendRequest> requests,
                                        const LoadOptions& options) {
  // Connects, and finds a bad rule.
  SPARE_RETURN_IF_ERROR(client.Recommend(requests.front()).status());
  SPARE_ASSIGN_OR_RETURN(const v1::GetModelResponse before, client.GetModel());
  LoadResult result = Pace(options, [&](size_t i, absl::Time deadline, auto done) {
    client.StartRecommend(requests[i % requests.size()], deadline, std::move(done));
  });
  if (const auto after = client.GetModel(); after.ok())
    result.server_cpu_seconds = after->server_cpu_seconds() - before.server_cpu_seconds();
  return result;
}

}  // namespace spare
