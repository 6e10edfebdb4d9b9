#include "bench/machine.h"

#include <algorithm>
#include <array>

#include "absl/time/clock.h"
#include "core/memory.h"
#include "hwy/aligned_allocator.h"
#include "hwy/nanobenchmark.h"
#include "search/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/machine.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace spare::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Ints = hn::ScalableTag<int32_t>;

// Returns the number of products. Each sum is its own next input, so that none can be hoisted.
size_t Multiply(size_t rounds) {
  std::array<hn::Vec<Ints>, 12> sums;
  HWY_UNROLL(12)
  for (auto& sum : sums) sum = hn::Set(Ints(), hwy::Unpredictable1());
  const auto query = hn::Set(hn::Repartition<int8_t, Ints>(), hwy::Unpredictable1());
  for (size_t round = 0; round < rounds; ++round) {
    HWY_UNROLL(12)
    for (auto& sum : sums) {
      const auto bytes = hn::BitCast(hn::Repartition<uint8_t, Ints>(), sum);
      if constexpr (HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3_DL) {
        const hn::Repartition<int16_t, Ints> shorts;
        sum = hn::BitCast(Ints(), hn::SatWidenMulPairwiseAdd(shorts, bytes, query));
      } else {
        sum = hn::SumOfMulQuadAccumulate(Ints(), bytes, query, sum);
      }
    }
  }
  HWY_UNROLL(12)  // Any loop over them would keep the sums out of the registers.
  for (const auto& sum : sums) hwy::PreventElision(hn::GetLane(sum));
  return rounds * sums.size() * hn::Lanes(Ints()) * 4;
}

// As four streams, which the processor fetches faster than one.
void Read(const hwy::AlignedVector<int32_t>& values) {
  const size_t quarter = values.size() / 4 / 16 * 16;
  auto sum = hn::Zero(Ints());
  for (size_t i = 0; i < quarter; i += hn::Lanes(Ints())) {
    const auto at = [&](size_t part)
                        HWY_ATTR { return hn::Load(Ints(), &values[part * quarter + i]); };
    sum = hn::Xor(sum, hn::Xor(hn::Xor(at(0), at(1)), hn::Xor(at(2), at(3))));
  }
  hwy::PreventElision(hn::ReduceSum(Ints(), sum));
}

}  // namespace
}  // namespace spare::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spare {
namespace {

double LeastMicroseconds(const auto& work) {
  absl::Duration least = absl::InfiniteDuration();
  for (int round = 0; round < 20; ++round) {
    const absl::Time start = absl::Now();
    work();
    least = std::min(least, absl::Now() - start);
  }
  return absl::ToDoubleMicroseconds(least);
}

}  // namespace

HWY_EXPORT(Multiply);
HWY_EXPORT(Read);

double MultiplyRate() {
  size_t products = 0;
  const double time =
      LeastMicroseconds([&] { products = HWY_DYNAMIC_DISPATCH(Multiply)(200'000); });
  return static_cast<double>(products) / time;
}

double MicrosecondsToRead(size_t bytes) {
  hwy::AlignedVector<int32_t> values;
  ReserveTable(bytes / 4, values);
  values.resize(bytes / 4, 1);
  return LeastMicroseconds([&] { HWY_DYNAMIC_DISPATCH(Read)(values); });
}

}  // namespace spare
#endif
