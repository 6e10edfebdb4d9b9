#include "data/logs/account.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace spare {
namespace {

constexpr size_t kExamples = 3;

}  // namespace

void Account::Drop(std::string_view reason, size_t count, std::string_view example) {
  if (count == 0) return;
  Dropped& entry = dropped[reason];
  entry.rows += count;
  if (!example.empty() && entry.examples.size() < kExamples) entry.examples.emplace_back(example);
}

void Account::Drop(std::string_view reason, const Place& place, std::string_view detail) {
  Dropped& entry = dropped[reason];
  if (entry.rows++ < kExamples)
    entry.examples.push_back(absl::StrCat(place.Text(), detail.empty() ? "" : ": ", detail));
}

void Account::DropUnreadable(std::string_view reason, const Place& place, std::string_view detail) {
  Drop(reason, place, detail);
  dropped[reason].unreadable = true;
}

void Account::Use(std::string_view role, std::string_view column) {
  const std::pair<std::string, std::string> use(role, column);
  if (std::ranges::count(columns, use) == 0) columns.push_back(use);
}

}  // namespace spare
