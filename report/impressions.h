#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace spare {

// One line of an impression log. Its texts last until the next is read.
struct Impression {
  absl::Time time;
  std::string_view placement;  // Each of these four may be empty.
  std::string_view routing_key;
  std::string_view experiment;
  std::string_view arm;
  std::vector<std::pair<std::string_view, double>> shares;  // Of all arms, the control first.
  std::vector<std::string_view> item_ids;                   // With their parents'.
};

// Visits the impressions in files, folders or buckets, and returns how many lines were unreadable.
// A log of mostly such lines is bad input.
absl::StatusOr<size_t> ReadImpressions(std::span<const std::string> paths,
                                       absl::FunctionRef<absl::Status(const Impression&)> visit);

}  // namespace spare
