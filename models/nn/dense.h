#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace spare {

// A small layer of a network, on the CPU. For a few rows, LibTorch spends many times longer on
// dispatch than on the sums.
class Dense {
 public:
  static constexpr size_t kAlign = 16;

  // `weights` has a row for each input. `bias` may be empty.
  Dense(size_t inputs, std::span<const float> weights, std::span<const float> bias = {});

  // The number of outputs, filled up to a multiple of kAlign with ones that are always zero.
  size_t width() const { return bias_.size(); }

  // Resizes `out` to a row of width() for each row of `in`, which are `stride` apart. With
  // `rectify`, what is negative becomes zero.
  void Apply(std::span<const float> in, size_t stride, std::vector<float>& out,
             bool rectify = false) const;

 private:
  std::vector<float> bias_;
  std::vector<float> weights_;
};

// Adds to each of `sums` the dot product of `weights` with the start of a row of `in`, whose rows
// are `stride` apart. It is a layer with one output.
void AddProducts(std::span<const float> in, size_t stride, std::span<const float> weights,
                 std::span<float> sums);

// The number of values must be a multiple of Dense::kAlign.
void ApplyTanh(std::span<float> values);

}  // namespace spare
