#pragma once

#include <array>
#include <span>

#include "recommend/request.h"
#include "recommend/sources.h"

namespace spare {

// A way to answer one of a shop's questions: the sources to take items from, in order, until the
// reply is full. Rules, explanations and encoding are the same for all.
//
// A stored version's self-test replays plain requests, so changing their strategy would stop old
// versions from loading.
using Strategy = std::span<const ItemSource* const>;

inline Strategy StrategyFor(const Request& request) {
  static constexpr std::array kNextItem = {&kColdStartSource, &kModelSource, &kPopularSource};
  static constexpr std::array kRankList = {&kModelSource, &kPopularSource};
  return request.task == Request::Task::kRank ? Strategy(kRankList) : Strategy(kNextItem);
}

}  // namespace spare
