#include "eval/overlap.h"

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"

namespace spare {

Overlap FindOverlap(const Catalog& test_catalog, const Sessions& test,
                    const Catalog& training_catalog, const Sessions& training) {
  constexpr size_t kTellingItems = 5;
  Overlap overlap;
  absl::flat_hash_map<uint64_t, size_t> unmatched;  // Test sessions, by the hash of their ids.
  for (size_t s = 0; s < test.size(); ++s) {
    if (DistinctNewestFirst(test[s], kTellingItems).size() < kTellingItems) continue;
    uint64_t hash = 0;
    for (const ItemIndex item : test[s]) hash = absl::HashOf(hash, test_catalog.id(item));
    ++unmatched[hash];
    ++overlap.telling;
  }
  for (size_t s = 0; s < training.size(); ++s) {
    uint64_t hash = 0;
    for (const ItemIndex item : training[s]) {
      hash = absl::HashOf(hash, training_catalog.id(item));
      if (const auto found = unmatched.extract(hash)) overlap.matched += found.mapped();
    }
  }
  return overlap;
}

}  // namespace spare
