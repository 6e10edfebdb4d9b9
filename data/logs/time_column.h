#pragma once

#include <bitset>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "data/formats/input.h"
#include "data/formats/times.h"

namespace spare {

// Reads a log's times. Whether 01/02/2024 is in January is settled by the column as a whole.
class TimeColumn {
 public:
  explicit TimeColumn(std::string format) : format_(std::move(format)) {}

  // Returns a time that Settle may correct, or nothing if `text` is no time.
  std::optional<int64_t> Read(std::string_view text, size_t event, const Place& place);

  // Fails if the times allow two orders of day and month, or none.
  absl::Status Settle(absl::FunctionRef<void(size_t event, int64_t time)> correct) const;

 private:
  struct Open {
    size_t event;
    std::array<int64_t, 3> readings;
  };

  std::string format_;
  std::bitset<3> possible_{0b111};  // As in TimeReadings.
  std::deque<Open> open_;
  std::string first_open_;  // Each of these is a place and a time, for a message.
  std::string last_narrowing_;
  std::string first_conflict_;
};

}  // namespace spare
