#include "storage/versions/lease.h"

#include <algorithm>

#include "absl/random/random.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "core/threads.h"
#include "storage/objects/objects.h"

namespace spare {
namespace {

constexpr absl::Duration kRenewal = absl::Seconds(3);
constexpr std::chrono::seconds kTrusted(18);
constexpr absl::Duration kExpiry = absl::Seconds(30);

// Times are all the storage's, so the machines' clocks do not matter.
absl::StatusOr<bool> IsAlone(const std::string& folder, const std::string& url) {
  SPARE_ASSIGN_OR_RETURN(const std::vector<objects::Object> all, objects::List(folder));
  const auto own = std::ranges::find(all, url, &objects::Object::url);
  if (own == all.end())
    return absl::UnavailableError("the storage does not list what was just written to it");
  for (const objects::Object& other : all) {
    if (other.url == url) continue;
    if (other.written + kExpiry > own->written) return false;
    objects::Delete(other.url).IgnoreError();
  }
  return true;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Lease>> Lease::Acquire(const std::string& folder) {
  absl::BitGen random;
  const std::string url = absl::StrCat(folder, "/", absl::Hex(absl::Uniform<uint64_t>(random)));
  while (true) {
    const Clock::time_point start = Clock::now();
    SPARE_RETURN_IF_ERROR(objects::Write(url, "held"));
    const absl::StatusOr<bool> is_alone = IsAlone(folder, url);
    if (is_alone.value_or(false)) return std::unique_ptr<Lease>(new Lease(url, start));
    objects::Delete(url).IgnoreError();
    SPARE_RETURN_IF_ERROR(is_alone.status());
    absl::SleepFor(absl::Milliseconds(absl::Uniform(random, 100, 1000)));
  }
}

Lease::Lease(std::string url, Clock::time_point written)
    : url_(std::move(url)), renewed_(written), renewer_(Every(kRenewal, [this] {
        const Clock::time_point start = Clock::now();
        if (!Check().ok() || !objects::Write(url_, "held").ok() || !Check().ok()) return;
        const std::scoped_lock lock(mutex_);
        renewed_ = start;
      })) {}

Lease::~Lease() {
  renewer_ = {};
  objects::Delete(url_).IgnoreError();  // It will expire.
}

absl::Status Lease::Check() {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < renewed_ + kTrusted) return absl::OkStatus();
  return absl::UnavailableError("the store's lock could not be renewed; try again");
}

}  // namespace spare
