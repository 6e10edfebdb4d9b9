#include "models/training/losses/softmax_kernels.h"

#include <array>
#include <cmath>

#include "search/targets.h"

// Highway compiles this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/training/losses/softmax_kernels.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on
#include "hwy/contrib/math/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spare::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
constexpr size_t kLanes = hn::MaxLanes(Floats());

size_t FloatLanes() { return kLanes; }

// Works out kVectors of out's columns. Their sums stay in registers, and right's part in the cache.
template <bool kTransposed, size_t kVectors>
HWY_INLINE void ProductColumns(Matrix left, Matrix right, Matrix out, size_t column) {
  for (size_t row = 0; row < out.rows; row += kRowGroup) {
    std::array<hn::Vec<Floats>, kRowGroup * kVectors> sums;
    const auto place = [&](size_t i) {
      return out[row + i / kVectors] + column + i % kVectors * kLanes;
    };
#pragma GCC unroll 12
    for (size_t i = 0; i < sums.size(); ++i) {
      sums[i] = kTransposed ? hn::LoadU(Floats(), place(i)) : hn::Zero(Floats());
    }
#pragma GCC unroll 2
    for (size_t k = 0; k < right.rows; ++k) {
#pragma GCC unroll 12
      for (size_t i = 0; i < sums.size(); ++i) {
        const size_t r = row + i / kVectors;
        sums[i] =
            hn::MulAdd(hn::Set(Floats(), kTransposed ? left[k][r] : left[r][k]),
                       hn::LoadU(Floats(), right[k] + column + i % kVectors * kLanes), sums[i]);
      }
    }
#pragma GCC unroll 12
    for (size_t i = 0; i < sums.size(); ++i) hn::StoreU(sums[i], Floats(), place(i));
  }
}

template <bool kTransposed>
HWY_INLINE void Product(Matrix left, Matrix right, Matrix out) {
  for (size_t column = 0; column < out.width;) {
    // One vector at a time would wait on its own sums, so four are taken as two and two.
    const size_t rest = (out.width - column) / kLanes;
    const size_t vectors = rest == 4 ? 2 : std::min<size_t>(rest, 3);
    if (vectors == 3) ProductColumns<kTransposed, 3>(left, right, out, column);
    if (vectors == 2) ProductColumns<kTransposed, 2>(left, right, out, column);
    if (vectors == 1) ProductColumns<kTransposed, 1>(left, right, out, column);
    column += vectors * kLanes;
  }
}

void Multiply(Matrix left, Matrix right, Matrix out) { Product<false>(left, right, out); }

void AddTransposedProduct(Matrix left, Matrix right, Matrix out) {
  Product<true>(left, right, out);
}

void ExpColumns(Matrix values, const float* shifts, float* sums) {
  const auto low = hn::Set(Floats(), -40);
  const auto high = hn::Set(Floats(), 60);
  for (size_t column = 0; column < values.width; column += kLanes) {
    const auto shift = hn::LoadU(Floats(), shifts + column);
    auto sum = hn::Zero(Floats());
    for (size_t row = 0; row < values.rows; ++row) {
      const auto power = hn::Sub(hn::LoadU(Floats(), values[row] + column), shift);
      const auto value = hn::Exp(Floats(), hn::Clamp(power, low, high));
      hn::StoreU(value, Floats(), values[row] + column);
      sum = hn::Add(sum, value);
    }
    hn::StoreU(hn::Add(sum, hn::LoadU(Floats(), sums + column)), Floats(), sums + column);
  }
}

HWY_INLINE float Dot(const float* a, const float* b, size_t size) {
  auto sum = hn::Zero(Floats());
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes)
    sum = hn::MulAdd(hn::LoadU(Floats(), a + i), hn::LoadU(Floats(), b + i), sum);
  float total = hn::ReduceSum(Floats(), sum);
  for (; i < size; ++i) total += a[i] * b[i];
  return total;
}

// out = a x times_a + b x times_b.
HWY_INLINE void Mix(const float* a, float times_a, const float* b, float times_b, size_t size,
                    float* out) {
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    const auto part = hn::Mul(hn::LoadU(Floats(), a + i), hn::Set(Floats(), times_a));
    hn::StoreU(hn::MulAdd(hn::LoadU(Floats(), b + i), hn::Set(Floats(), times_b), part), Floats(),
               out + i);
  }
  for (; i < size; ++i) out[i] = a[i] * times_a + b[i] * times_b;
}

void CopyRows(const float* rows, size_t width, bool unit, Matrix out, std::span<float> scales) {
  for (size_t i = 0; i < scales.size(); ++i, rows += width) {
    scales[i] = unit ? 1 / std::sqrt(Dot(rows, rows, width) + 1e-12F) : 1;
    Mix(rows, scales[i], rows, 0, width, out[i]);
  }
}

void CopyRowsBackward(const float* rows, size_t width, bool unit, Matrix gradient,
                      std::span<const float> scales, float* out) {
  for (size_t i = 0; i < scales.size(); ++i, rows += width, out += width) {
    const float scale = scales[i];
    const float along = unit ? Dot(rows, gradient[i], width) * scale * scale : 0;
    Mix(gradient[i], scale, rows, -along * scale, width, out);
  }
}

}  // namespace
}  // namespace spare::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spare::kernels {

HWY_EXPORT(FloatLanes);
HWY_EXPORT(Multiply);
HWY_EXPORT(AddTransposedProduct);
HWY_EXPORT(ExpColumns);
HWY_EXPORT(CopyRows);
HWY_EXPORT(CopyRowsBackward);

size_t FloatLanes() { return HWY_DYNAMIC_DISPATCH(FloatLanes)(); }

void Multiply(Matrix left, Matrix right, Matrix out) {
  HWY_DYNAMIC_DISPATCH(Multiply)(left, right, out);
}

void AddTransposedProduct(Matrix left, Matrix right, Matrix out) {
  HWY_DYNAMIC_DISPATCH(AddTransposedProduct)(left, right, out);
}

void ExpColumns(Matrix values, const float* shifts, float* sums) {
  HWY_DYNAMIC_DISPATCH(ExpColumns)(values, shifts, sums);
}

void CopyRows(const float* rows, size_t width, bool unit, Matrix out, std::span<float> scales) {
  HWY_DYNAMIC_DISPATCH(CopyRows)(rows, width, unit, out, scales);
}

void CopyRowsBackward(const float* rows, size_t width, bool unit, Matrix gradient,
                      std::span<const float> scales, float* out) {
  HWY_DYNAMIC_DISPATCH(CopyRowsBackward)(rows, width, unit, gradient, scales, out);
}

}  // namespace spare::kernels
#endif
