#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/threads.h"

namespace spare {

// Rows of differing lengths in two flat arrays: the compressed sparse row layout.
template <typename T>
class Rows {
 public:
  Rows() = default;

  // Row r is values[offsets[r]] up to values[offsets[r + 1]].
  Rows(std::vector<uint64_t> offsets, std::vector<T> values)
      : offsets_(std::move(offsets)), values_(std::move(values)) {}

  size_t size() const { return offsets_.size() - 1; }

  std::span<const T> operator[](size_t row) const {
    return {values_.data() + offsets_[row], values_.data() + offsets_[row + 1]};
  }

  // Where `row` starts in values(). `row` may be size().
  size_t offset(size_t row) const { return offsets_[row]; }
  std::span<const uint64_t> offsets() const { return offsets_; }
  std::span<const T> values() const { return values_; }

  // The offsets and the values, as the constructor takes them.
  std::pair<std::vector<uint64_t>, std::vector<T>> Release() && {
    return {std::exchange(offsets_, {0}), std::move(values_)};
  }

  void Reserve(size_t rows, size_t values) {
    offsets_.reserve(rows + 1);
    values_.reserve(values);
  }

  void Add(std::span<const T> row) {
    values_.insert(values_.end(), row.begin(), row.end());
    offsets_.push_back(values_.size());
  }

 private:
  std::vector<uint64_t> offsets_{0};
  std::vector<T> values_;
};

// Groups values into `rows` rows by counting sort, keeping their order within each.
// `for_each(emit)` calls `emit(row, value)` for every value; it is run twice.
template <typename T, typename ForEach>
Rows<T> GroupIntoRows(size_t rows, const ForEach& for_each) {
  std::vector<uint64_t> offsets(rows + 2, 0);
  for_each([&](size_t row, const T& /*value*/) { ++offsets[row + 2]; });
  for (size_t row = 2; row < offsets.size(); ++row) offsets[row] += offsets[row - 1];
  std::vector<T> values(offsets.back());
  for_each([&](size_t row, const T& value) { values[offsets[row + 1]++] = value; });
  offsets.pop_back();
  return Rows<T>(std::move(offsets), std::move(values));
}

// Makes each row with `make(row, thread)`, which returns a vector, on up to `threads` threads.
template <typename T, typename Make>
Rows<T> BuildRows(size_t count, int threads, const Make& make) {
  std::vector<std::vector<T>> made(count);
  ParallelFor(count, threads, [&](size_t row, int thread) { made[row] = make(row, thread); });
  std::vector<uint64_t> offsets = {0};
  for (const std::vector<T>& row : made) offsets.push_back(offsets.back() + row.size());
  std::vector<T> values;
  values.reserve(offsets.back());
  for (const std::vector<T>& row : made) values.insert(values.end(), row.begin(), row.end());
  return Rows<T>(std::move(offsets), std::move(values));
}

}  // namespace spare
