#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/item.h"

// How alike sessions are. Higher is more alike. No session may be empty.
namespace spare {

// Of the sessions as sets of items.
float CosineSimilarity(Session a, Session b);
float JaccardSimilarity(Session a, Session b);

// 1 - distance / the longer length, where an edit inserts, deletes or replaces an item or swaps two
// neighbours, and no part is edited twice (the restricted Damerau-Levenshtein distance).
float EditSimilarity(Session a, Session b);

// BLEU over runs of 1 to 4 items, weighted 0.5, 0.3, 0.15 and 0.05, with Chen and Cherry's
// smoothing 7 as NLTK has it. The smoothing can take a score above 1.
class Bleu {
 public:
  void SetReferences(std::span<const Session> references);

  // Its time follows the candidate's length, not the references'.
  float Score(Session candidate);

 private:
  struct Run {
    int32_t most = 0;     // Times that any one reference has it.
    int32_t count = 0;    // Times seen in `reading`.
    int32_t reading = 0;  // The session that it was last seen in.
  };

  // Counts a sighting in the session being read, and returns how many there have been.
  int32_t See(Run& run) const;

  absl::flat_hash_map<uint64_t, Run> runs_;  // By the hash of their items.
  std::vector<int64_t> lengths_;
  int32_t reading_ = 0;
};

}  // namespace spare
