#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

namespace spare {

// An item's place in a Catalog. It means nothing outside its version and never reaches a user.
using ItemIndex = int32_t;

inline constexpr size_t kMaxIdBytes = 1024;

// A shopper's events, oldest first.
using Session = std::span<const ItemIndex>;

struct ScoredItem {
  ItemIndex item;
  float score;
};

// Orders the higher score first. Ties fall to the index, so that a ranking is repeatable.
struct BestFirst {
  bool operator()(const ScoredItem& a, const ScoredItem& b) const {
    return a.score != b.score ? a.score > b.score : a.item < b.item;
  }
};

// The score of an item that has this weight, or these odds. It is finite even for 0.
inline float LogOdds(float weight) {
  return std::log(std::max(weight, std::numeric_limits<float>::min()));
}

// Distinct items, best first.
using Ranking = std::vector<ScoredItem>;

// Sorts `items` best first and drops all but the first `k`.
void KeepBest(size_t k, std::vector<ScoredItem>& items);

// Appends the first of `further` until `ranking` has `k` items. Their scores are shifted to
// continue below its last, keeping their gaps.
void Continue(std::span<const ScoredItem> further, size_t k, Ranking& ranking);

// The newest `count` events of `session`, or all if it has fewer.
inline Session Newest(Session session, size_t count) {
  return session.size() > count ? session.last(count) : session;
}

// The distinct items of `session`, newest first, up to `limit` of them.
std::vector<ItemIndex> DistinctNewestFirst(Session session, size_t limit);

}  // namespace spare
