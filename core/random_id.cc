#include "core/random_id.h"

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"

namespace spare {

std::string RandomId() {
  thread_local absl::BitGen random;
  return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16),
                      absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16));
}

}  // namespace spare
