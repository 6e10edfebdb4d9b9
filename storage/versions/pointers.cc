#include "storage/versions/pointers.h"

#include <algorithm>

#include "core/status.h"

namespace spare {
namespace {

constexpr int kMaxEarlier = 500;  // In a bucket, the pointers have a fixed length.

void EndCanary(Pointers& pointers) {
  pointers.clear_canary();
  pointers.clear_canary_percent();
}

}  // namespace

void MakeCurrent(const std::string& version, Pointers& pointers) {
  if (!pointers.current().empty()) pointers.add_earlier(pointers.current());
  auto& earlier = *pointers.mutable_earlier();
  earlier.erase(std::ranges::remove(earlier, version).begin(), earlier.end());
  if (earlier.size() > kMaxEarlier) earlier.DeleteSubrange(0, earlier.size() - kMaxEarlier);
  pointers.set_current(version);
  pointers.set_held(false);
  if (pointers.canary() == version) EndCanary(pointers);
}

absl::Status RollBack(Pointers& pointers) {
  if (pointers.earlier().empty())
    return BadInput("no earlier version was current, so there is none to roll back to");
  pointers.set_current(*pointers.earlier().rbegin());
  pointers.mutable_earlier()->RemoveLast();
  pointers.set_held(true);
  EndCanary(pointers);
  return absl::OkStatus();
}

absl::Status SetCanary(const std::string& version, double percent, Pointers& pointers) {
  if (pointers.current().empty())
    return BadInput("there is no current version, and so can be no canary");
  if (percent == 0) {
    EndCanary(pointers);
    return absl::OkStatus();
  }
  if (version == pointers.current())
    return BadInput("version ", version, " is current, so it cannot be the canary");
  pointers.set_canary(version);
  pointers.set_canary_percent(percent);
  return absl::OkStatus();
}

std::vector<std::string> Dispensable(std::span<const std::string> versions, size_t keep,
                                     const Pointers& pointers) {
  std::vector<std::string> found;
  for (const std::string& version :
       versions.first(versions.size() - std::min(keep, versions.size()))) {
    const bool is_target = !pointers.earlier().empty() && version == *pointers.earlier().rbegin();
    if (version != pointers.current() && version != pointers.canary() && !is_target)
      found.push_back(version);
  }
  return found;
}

}  // namespace spare
