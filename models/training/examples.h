#pragma once

#include <cstdint>
#include <vector>

#include "core/sessions.h"

namespace spare {

// An event to be predicted from those before it in its session.
struct Example {
  uint32_t session;
  uint32_t position;

  bool operator==(const Example&) const = default;

  Session prefix(const History& history) const { return history[session].first(position); }
  ItemIndex target(const History& history) const { return history[session][position]; }
};

// The examples of the sessions from `begin` up to `end`, in order, that have at least
// `min_prefix` events before their targets.
inline std::vector<Example> Examples(const History& history, size_t begin, size_t end,
                                     uint32_t min_prefix = 1) {
  std::vector<Example> examples;
  examples.reserve(history.offset(end) - history.offset(begin));
  for (auto s = static_cast<uint32_t>(begin); s < end; ++s) {
    for (uint32_t i = min_prefix; i < history[s].size(); ++i) examples.push_back({s, i});
  }
  return examples;
}

}  // namespace spare
