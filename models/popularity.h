#pragma once

#include <string_view>
#include <vector>

#include "core/blobs.h"
#include "core/sessions.h"

namespace spare {

// The blob of all items, most popular first, that fills a reply where the model offers too few.
inline constexpr std::string_view kPopularBlob = "popular";

// How fast that ranking forgets, as `recency` below.
inline constexpr float kPopularRecency = 20;

// The blob of every item's popularity, with a longer memory, that weighs the neighbours of a new
// item.
inline constexpr std::string_view kStandingBlob = "standing";
inline constexpr float kLongTermRecency = 3;

// How far from the end of `history` a session is, as a fraction: 0 for the newest.
inline float SessionAge(const History& history, size_t session) {
  return 1 - static_cast<float>(session + 1) / static_cast<float>(history.size());
}

// For each item, the number of sessions that hold it, each counting exp(-recency * age).
std::vector<float> Popularity(const History& history, float recency);

void SavePopular(const History& history, float recency, Blobs& blobs);

}  // namespace spare
