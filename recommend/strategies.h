#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "recommend/request.h"
#include "recommend/sources.h"

namespace spare {

// A strategy answers one of a shop's questions by taking items from these sources, in order, until
// the reply is full. Rules, explanations and encoding are the same for all.
//
// A stored version's self-test replays plain requests, so changing their sources would stop old
// versions from loading.
std::span<const ItemSource* const> SourcesFor(const Request& request);

// All but STRATEGY_UNSPECIFIED.
std::span<const v1::Strategy> Strategies();

// As on the command line, such as "bought_together".
std::string NameOf(v1::Strategy strategy);
std::optional<v1::Strategy> ParseStrategy(std::string_view name);

// What the strategy goes by for want of data, as a sentence, or nothing if it has all that it
// needs.
std::string FallbackOf(v1::Strategy strategy, const Artifacts& artifacts);

}  // namespace spare
