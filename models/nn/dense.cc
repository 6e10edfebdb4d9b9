#include "models/nn/dense.h"

#include <algorithm>
#include <array>

#include "search/targets.h"

// Highway compiles this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/nn/dense.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spare::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, Dense::kAlign>;
constexpr size_t kLanes = hn::MaxLanes(Floats());

struct Product {
  const float* in;
  size_t stride;
  size_t inputs;
  const float* weights;
  const float* bias;
  size_t width;
  bool rectify;
  float* out;
};

template <size_t kRows, size_t kVectors>
HWY_INLINE void Tile(const Product& product, size_t row, size_t column) {
  std::array<std::array<hn::Vec<Floats>, kVectors>, kRows> sums;
  HWY_UNROLL(8)
  for (size_t r = 0; r < kRows; ++r) {
    HWY_UNROLL(2)
    for (size_t v = 0; v < kVectors; ++v)
      sums[r][v] = hn::LoadU(Floats(), product.bias + column + v * kLanes);
  }
  for (size_t i = 0; i < product.inputs; ++i) {
    const float* weights = product.weights + i * product.width + column;
    HWY_UNROLL(8)
    for (size_t r = 0; r < kRows; ++r) {
      const auto input = hn::Set(Floats(), product.in[(row + r) * product.stride + i]);
      HWY_UNROLL(2)
      for (size_t v = 0; v < kVectors; ++v)
        sums[r][v] = hn::MulAdd(input, hn::LoadU(Floats(), weights + v * kLanes), sums[r][v]);
    }
  }
  HWY_UNROLL(8)
  for (size_t r = 0; r < kRows; ++r) {
    HWY_UNROLL(2)
    for (size_t v = 0; v < kVectors; ++v) {
      auto sum = sums[r][v];
      // Unlike a maximum, this keeps what is not a number.
      if (product.rectify) sum = hn::IfThenZeroElse(hn::Lt(sum, hn::Zero(Floats())), sum);
      hn::StoreU(sum, Floats(), product.out + (row + r) * product.width + column + v * kLanes);
    }
  }
}

template <size_t kRows>
void Strip(const Product& product, size_t row) {
  size_t column = 0;
  for (; column + 2 * kLanes <= product.width; column += 2 * kLanes)
    Tile<kRows, 2>(product, row, column);
  if (column < product.width) Tile<kRows, 1>(product, row, column);
}

void Multiply(std::span<const float> in, size_t stride, std::span<const float> weights,
              std::span<const float> bias, bool rectify, std::span<float> out) {
  constexpr size_t kRows = kLanes == Dense::kAlign ? 8 : 4;  // As the registers allow.
  const size_t width = bias.size();
  const Product product = {in.data(),      stride,      weights.size() / width,
                           weights.data(), bias.data(), width,
                           rectify,        out.data()};
  const size_t rows = in.size() / stride;
  size_t row = 0;
  for (; row + kRows <= rows; row += kRows) Strip<kRows>(product, row);
  for (; row + 2 <= rows; row += 2) Strip<2>(product, row);
  if (row < rows) Strip<1>(product, row);
}

void AddProducts(std::span<const float> in, size_t stride, std::span<const float> weights,
                 std::span<float> sums) {
  const size_t rest = weights.size() % kLanes;
  const size_t whole = weights.size() - rest;
  const auto last = hn::LoadN(Floats(), weights.data() + whole, rest);
  for (size_t row = 0; row < sums.size(); ++row) {
    const float* values = in.data() + row * stride;
    auto sum = hn::Mul(last, hn::LoadN(Floats(), values + whole, rest));
    for (size_t i = 0; i < whole; i += kLanes)
      sum = hn::MulAdd(hn::LoadU(Floats(), &weights[i]), hn::LoadU(Floats(), values + i), sum);
    sums[row] += hn::ReduceSum(Floats(), sum);
  }
}

void Tanh(std::span<float> values) {
  for (size_t i = 0; i < values.size(); i += kLanes)
    hn::StoreU(hn::Tanh(Floats(), hn::LoadU(Floats(), &values[i])), Floats(), &values[i]);
}

}  // namespace
}  // namespace spare::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spare {

HWY_EXPORT(Multiply);
HWY_EXPORT(AddProducts);
HWY_EXPORT(Tanh);

Dense::Dense(size_t inputs, std::span<const float> weights, std::span<const float> bias)
    : bias_(hwy::RoundUpTo(weights.size() / inputs, kAlign)), weights_(inputs * width()) {
  const size_t outputs = weights.size() / inputs;
  std::ranges::copy(bias, bias_.begin());
  for (size_t i = 0; i < inputs; ++i)
    std::ranges::copy(weights.subspan(i * outputs, outputs), &weights_[i * width()]);
}

void Dense::Apply(std::span<const float> in, size_t stride, std::vector<float>& out,
                  bool rectify) const {
  out.resize(in.size() / stride * width());
  HWY_DYNAMIC_DISPATCH(Multiply)(in, stride, weights_, bias_, rectify, out);
}

void AddProducts(std::span<const float> in, size_t stride, std::span<const float> weights,
                 std::span<float> sums) {
  HWY_DYNAMIC_DISPATCH(AddProducts)(in, stride, weights, sums);
}

void ApplyTanh(std::span<float> values) { HWY_DYNAMIC_DISPATCH(Tanh)(values); }

}  // namespace spare
#endif
