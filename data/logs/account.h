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
// All of its text is printable, except the names of columns.
struct Account {
  struct Dropped {
    size_t rows = 0;
    bool unreadable = false;
    std::vector<std::string> examples;  // The first few, with their places.
  };

  // `reason` must be a literal. It completes "rows with".
  void Drop(std::string_view reason, size_t count, std::string_view example = "");
  void Drop(std::string_view reason, const Place& place, std::string_view detail = "");
  void DropUnreadable(std::string_view reason, const Place& place, std::string_view detail);

  // Records the column that a role was found in, if that is new.
  void Use(std::string_view role, std::string_view column);

  size_t files = 0;
  size_t empty_files = 0;  // Among those.
  size_t rows = 0;
  std::vector<std::pair<std::string, std::string>> columns;  // Roles and names.
  std::optional<std::pair<absl::Time, absl::Time>> time_range;
  std::map<std::string_view, Dropped> dropped;
  std::map<std::string, size_t, std::less<>> event_types;  // The rows of each, up to a limit.

  // Events at the same time as the one before, by what then ordered them.
  size_t ties_by_order_column = 0;
  size_t ties_by_file = 0;
  size_t ties_shuffled = 0;  // If the sessions are baskets.

  std::vector<std::string> notes;  // Whole sentences.
};

}  // namespace spare
