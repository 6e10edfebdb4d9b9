#pragma once

#include <vector>

#include "core/item_mask.h"
#include "core/sessions.h"

namespace spare {

// How fast popularity forgets, as `recency` below: for the ranking that fills a reply where the
// model offers too few, and for the weights of a new item's content neighbours.
inline constexpr float kPopularRecency = 20;
inline constexpr float kLongTermRecency = 3;

// How far from the end of `history` a session is, as a fraction: 0 for the newest.
inline float SessionAge(const History& history, size_t session) {
  return 1 - static_cast<float>(session + 1) / static_cast<float>(history.size());
}

// For each item, the number of sessions that hold it, each counting exp(-recency * age).
std::vector<float> Popularity(const History& history, float recency);

// All items, scored so.
Ranking RankByPopularity(const History& history, float recency);

// The best `k` of `weighted`, which is sorted, that the mask allows, scored by boosted log-odds.
Ranking BestAllowed(std::span<const ScoredItem> weighted, size_t k, const ItemMask& mask,
                    std::span<const Boost> boosts);

}  // namespace spare
