#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/sessions.h"

namespace spare {

// No shorter session is taken for a bot's.
inline constexpr size_t kLeastBotEvents = 20;

// What a log shows of a session besides its items.
struct SessionTraits {
  size_t longest_visit = 0;  // The most events without a pause of half an hour.
  bool is_order = false;     // It has a purchase, or all of its events are at one moment.
};

struct Bot {
  size_t session;
  std::string_view reason;  // For the account of rows.
};

// Finds the sessions of bots and crawlers, in ascending order. `traits` has one for each session,
// or none if the log has no times. The items are below `items`. docs/input.md has the rules.
std::vector<Bot> FindBots(const Sessions& sessions, std::span<const SessionTraits> traits,
                          size_t items, int threads);

}  // namespace spare
