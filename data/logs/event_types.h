#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "core/sessions.h"
#include "data/logs/account.h"
#include "data/logs/log_options.h"

namespace spare {

// What the name of an event says.
struct EventMeaning {
  std::optional<EventType> type;  // Nothing if the name does not say, and the row must.
  bool is_ignored = false;        // It shows no interest in the item.
  bool is_guessed = false;        // From words in the name, which is not a known one.
};

// Letter case and punctuation do not matter.
EventMeaning MeaningOf(std::string_view name);

// "view", "add_to_cart" and so on.
std::string_view NameOf(EventType type);

// For those names and "ignore". Nothing for any other.
std::optional<EventMeaning> ParseMeaning(std::string_view name);

// The event names of one log, with their counts and their meanings under its options.
class EventNames {
 public:
  struct Entry {
    EventMeaning meaning;
    bool is_chosen = false;  // By --events.
    size_t rows = 0;
  };

  explicit EventNames(const LogOptions& options) : options_(options) {}

  // Counts a row that has an item. The result lasts until the next call.
  const Entry& Count(std::string_view name);

  // Lists the commonest names in `account`. Fails if the options or the guesses leave nearly
  // nothing of the log.
  absl::Status Finish(EventType usual_type, Account& account) const;

 private:
  const LogOptions& options_;
  absl::flat_hash_map<std::string, Entry> entries_;
};

}  // namespace spare
