#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "data/formats/columns.h"
#include "data/logs/account.h"
#include "data/logs/log_options.h"

namespace spare {

// The places of a log's columns.
struct EventLayout {
  // Notes its choices in `account`.
  static absl::StatusOr<EventLayout> Find(std::span<const std::string> columns,
                                          const LogOptions& options, Account& account);

  // How many of the needed roles `columns` could fill.
  static int Recognised(std::span<const std::string> columns, const LogOptions& options);

  size_t session = 0;
  size_t item = 0;
  size_t time = 0;
  bool session_is_user = false;
  bool rows_are_purchases = false;  // The sessions are orders, or rows have a quantity and no type.
  std::optional<size_t> user;       // Beside a session column.
  std::optional<size_t> date;       // Beside a time column that may hold only the time of day.
  std::optional<size_t> order;
  std::optional<size_t> event;
  std::optional<size_t> quantity;
  std::array<std::optional<size_t>, kAttributeRoles.size()> attributes;
  std::vector<bool> is_used;  // By column.
};

}  // namespace spare
