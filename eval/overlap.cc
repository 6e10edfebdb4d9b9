#include "eval/overlap.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"

namespace spare {

Overlap FindOverlap(const Catalog& test_catalog, const Sessions& test,
                    const Catalog& training_catalog, const Sessions& training) {
  constexpr size_t kTellingItems = 5;
  Overlap overlap;
  absl::flat_hash_map<uint64_t, std::vector<size_t>>
      unmatched;  // Test sessions, by the hash of their ids.
  for (size_t s = 0; s < test.size(); ++s) {
    if (DistinctNewestFirst(test[s], kTellingItems).size() < kTellingItems) continue;
    uint64_t hash = 0;
    for (const ItemIndex item : test[s]) hash = absl::HashOf(hash, test_catalog.id(item));
    unmatched[hash].push_back(s);
    ++overlap.telling;
  }
  for (size_t s = 0; s < training.size(); ++s) {
    uint64_t hash = 0;
    for (const ItemIndex item : training[s]) {
      hash = absl::HashOf(hash, training_catalog.id(item));
      const auto found = unmatched.extract(hash);
      if (!found) continue;
      overlap.matched += found.mapped().size();
      overlap.matched_end = std::max(overlap.matched_end, found.mapped().front() + 1);
    }
  }
  return overlap;
}

}  // namespace spare
