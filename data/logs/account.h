#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/time/time.h"
#include "data/formats/input.h"

namespace spare {

// What became of every row of a log: each is an event of a session, or was dropped for one reason.
// All of its text is printable, except the names of columns and events.
struct Account {
  struct Dropped {
    size_t rows = 0;
    bool unreadable = false;
    std::vector<std::string> examples;  // The first few, with their places.
  };

  struct EventName {
    size_t rows;  // Of those with an item.
    std::string_view meaning;
    bool is_guessed;
  };

  // `reason` must be a literal. It completes "rows with".
  void Drop(std::string_view reason, size_t count, std::string_view example = "");
  void Drop(std::string_view reason, const Place& place, std::string_view detail = "");
  void DropUnreadable(std::string_view reason, const Place& place, std::string_view detail);

  // Records the column that a role was found in, if that is new.
  void Use(std::string_view role, std::string_view column);

  std::string_view tracker;  // Whose export it is, if that is known.
  size_t files = 0;
  size_t empty_files = 0;  // Among those.
  size_t rows = 0;
  std::vector<std::pair<std::string, std::string>> columns;  // Roles and names.
  std::optional<std::pair<absl::Time, absl::Time>> time_range;
  std::map<std::string_view, Dropped> dropped;
  std::map<std::string, EventName> event_types;  // The commonest, by name.

  // Events at the same time as the one before, by what then ordered them.
  size_t ties_by_order_column = 0;
  size_t ties_by_file = 0;
  size_t ties_shuffled = 0;  // If the sessions are baskets.

  std::vector<std::string> notes;  // Whole sentences.
};

}  // namespace spare
