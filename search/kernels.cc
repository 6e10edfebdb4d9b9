#include "search/kernels.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "core/prefetch.h"
#include "search/targets.h"

// Highway compiles this file once for each instruction set.
// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "search/kernels.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
// clang-format on
#include "hwy/contrib/sort/vqsort.h"

HWY_BEFORE_NAMESPACE();
namespace spare::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Ints = hn::CappedTag<int32_t, kBlockItems>;
using Floats = hn::Rebind<float, Ints>;
using ItemBytes = hn::Repartition<uint8_t, Ints>;
using QueryBytes = hn::Repartition<int8_t, Ints>;
using Shorts = hn::Repartition<int16_t, Ints>;
constexpr size_t kQuadBytes = kBlockItems * kQuad;
constexpr size_t kLanes = hn::MaxLanes(Ints());
constexpr float kNone = -std::numeric_limits<float>::infinity();

constexpr bool kInShorts = HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3_DL;

bool SumsInShorts() { return kInShorts; }

template <size_t kQueries, size_t kVectors>
using Sums = std::array<std::array<hn::Vec<Ints>, kVectors>, kQueries>;

HWY_INLINE hn::Vec<Ints> Repeated(const int8_t* four_bytes) {
  int32_t value = 0;
  std::memcpy(&value, four_bytes, sizeof(value));
  return hn::Set(Ints(), value);
}

// With kInShorts, each lane of `sum` holds two sums of 16 bits.
HWY_INLINE hn::Vec<Ints> MultiplyAdd(hn::Vec<ItemBytes> items, hn::Vec<QueryBytes> query,
                                     hn::Vec<Ints> sum) {
  if constexpr (kInShorts) {
    const auto pairs = hn::SatWidenMulPairwiseAdd(Shorts(), items, query);
    return hn::BitCast(Ints(), hn::Add(hn::BitCast(Shorts(), sum), pairs));
  } else {
    return hn::SumOfMulQuadAccumulate(Ints(), items, query, sum);
  }
}

template <size_t kQueries, size_t kVectors>
HWY_INLINE void AddQuads(const std::array<const uint8_t*, kVectors>& levels,
                         const QuantisedQuery* queries, size_t begin, size_t end,
                         Sums<kQueries, kVectors>& sums) {
  for (size_t quad = begin; quad < end; ++quad) {
    HWY_UNROLL(4)
    for (size_t q = 0; q < kQueries; ++q) {
      const auto query = hn::BitCast(QueryBytes(), Repeated(queries[q].levels + quad * kQuad));
      HWY_UNROLL(4)
      for (size_t v = 0; v < kVectors; ++v) {
        const auto bytes = hn::Load(ItemBytes(), levels[v] + quad * kQuadBytes);
        sums[q][v] = MultiplyAdd(bytes, query, sums[q][v]);
      }
    }
  }
}

// The dot products of the queries' levels with those of the items, less their offset.
template <size_t kQueries, size_t kVectors>
HWY_INLINE Sums<kQueries, kVectors> Products(const std::array<const uint8_t*, kVectors>& levels,
                                             const QuantisedQuery* queries, size_t quads) {
  Sums<kQueries, kVectors> sums;
  HWY_UNROLL(4)
  for (size_t q = 0; q < kQueries; ++q)
    sums[q].fill(hn::Set(Ints(), kInShorts ? 0 : -kItemOffset * queries[q].level_sum));
  if constexpr (kInShorts) {
    for (size_t run = 0; run * kRunQuads < quads; ++run) {
      Sums<kQueries, kVectors> halves;
      HWY_UNROLL(4)
      for (size_t q = 0; q < kQueries; ++q)
        halves[q].fill(Repeated(queries[q].levels + (quads + run) * kQuad));
      AddQuads(levels, queries, run * kRunQuads, std::min((run + 1) * kRunQuads, quads), halves);
      HWY_UNROLL(4)
      for (size_t q = 0; q < kQueries; ++q) {
        HWY_UNROLL(4)
        for (size_t v = 0; v < kVectors; ++v) {
          const auto shorts = hn::BitCast(Shorts(), halves[q][v]);
          sums[q][v] =
              hn::Add(sums[q][v], hn::WidenMulPairwiseAdd(Ints(), shorts, hn::Set(Shorts(), 1)));
        }
      }
    }
  } else {
    AddQuads(levels, queries, 0, quads, sums);
  }
  return sums;
}

template <size_t kQueries>
void Scan(const QuantisedItems& items, const QuantisedQuery* queries) {
  // As many sums at once as the registers hold.
  constexpr size_t kVectors = kLanes == kBlockItems || kQueries <= 2 ? 4 : 2;
  const size_t quads = items.quads;

  for (size_t first = 0; first < items.count; first += kVectors * kLanes) {
    std::array<const uint8_t*, kVectors> levels;
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t item = first + v * kLanes;
      levels[v] =
          items.levels + item / kBlockItems * quads * kQuadBytes + item % kBlockItems * kQuad;
    }
    const Sums<kQueries, kVectors> sums = Products<kQueries>(levels, queries, quads);
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) {
      const size_t item = first + v * kLanes;
      const auto scales = hn::LoadU(Floats(), items.scales + item);
      const auto errors = hn::LoadU(Floats(), items.errors + item);
      HWY_UNROLL(4)
      for (size_t q = 0; q < kQueries; ++q) {
        const QuantisedQuery& query = queries[q];
        const auto margin =
            hn::MulAdd(errors, hn::Set(Floats(), query.norm), hn::Set(Floats(), query.slack));
        const auto scale = hn::Mul(scales, hn::Set(Floats(), query.scale));
        hn::StoreU(hn::MulAdd(hn::ConvertTo(Floats(), sums[q][v]), scale, margin), Floats(),
                   query.bounds + item);
      }
    }
  }
}

void ScanBounds(const QuantisedItems& items, std::span<const QuantisedQuery> queries) {
  static constexpr std::array kScans = {Scan<1>, Scan<2>, Scan<3>, Scan<kTileQueries>};
  kScans.at(queries.size() - 1)(items, queries.data());
}

// Deals the values into groups. The k best of the groups' maxima belong to k different values.
float ValueReachedBy(size_t k, std::span<const float> values) {
  if (k > values.size()) return kNone;
  const size_t groups = std::min(hwy::RoundUpTo(4 * k, kTileItems), values.size());
  std::vector<float> maxima(groups, kNone);
  float* const HWY_RESTRICT maximum = maxima.data();
  for (size_t first = 0; first < values.size(); first += groups) {
    const size_t count = std::min(groups, values.size() - first);
    for (size_t i = 0; i < count; i += kLanes) {
      const auto value = hn::LoadU(Floats(), &values[first + i]);
      hn::StoreU(hn::Max(value, hn::LoadU(Floats(), maximum + i)), Floats(), maximum + i);
    }
  }
  hwy::VQSelect(maximum, groups, k - 1, hwy::SortDescending());
  return maxima[k - 1];
}

void AddByBit(std::span<const uint64_t> words, float if_set, float if_clear,
              std::span<float> values) {
  const auto lane_bits = hn::Shl(hn::Set(Ints(), 1), hn::Iota(Ints(), 0));
  for (size_t w = 0; w < values.size() / kTileItems; ++w) {
    const uint64_t word = w < words.size() ? words[w] : 0;
    if ((word == UINT64_MAX && if_set == 0) || (word == 0 && if_clear == 0)) continue;
    for (size_t i = 0; i < kTileItems; i += kLanes) {
      float* at = &values[w * kTileItems + i];
      const auto is_set = hn::TestBit(hn::Set(Ints(), static_cast<int32_t>(word >> i)), lane_bits);
      const auto amount = hn::IfThenElse(hn::RebindMask(Floats(), is_set),
                                         hn::Set(Floats(), if_set), hn::Set(Floats(), if_clear));
      hn::StoreU(hn::Add(hn::LoadU(Floats(), at), amount), Floats(), at);
    }
  }
}

void FindBetween(std::span<const float> values, float low, float high,
                 std::vector<ItemIndex>& places) {
  static_assert(kTileItems == 64);
  for (size_t first = 0; first < values.size(); first += kTileItems) {
    uint64_t found = 0;
    HWY_UNROLL(16)
    for (size_t i = 0; i < kTileItems; i += kLanes) {
      const auto value = hn::LoadU(Floats(), &values[first + i]);
      const auto between =
          hn::And(hn::Ge(value, hn::Set(Floats(), low)), hn::Lt(value, hn::Set(Floats(), high)));
      found |= hn::BitsFromMask(Floats(), between) << i;
    }
    for (; found != 0; found &= found - 1) {
      places.push_back(static_cast<ItemIndex>(first) + std::countr_zero(found));
    }
  }
}

// Several items at once share the loads of the query, and hide each other's latencies.
template <size_t kItems>
HWY_INLINE void SomeDotProducts(std::span<const float> query, const ItemVectors& vectors,
                                const ItemIndex* items, float* products) {
  const size_t size = query.size();
  const size_t whole = size - size % kLanes;
  const auto query_rest = hn::LoadN(Floats(), query.data() + whole, size - whole);
  std::array<const float*, kItems> rows;
  std::array<hn::Vec<Floats>, kItems> sums;
  HWY_UNROLL(4)
  for (size_t i = 0; i < kItems; ++i) {
    rows[i] = vectors[items[i]].data();
    sums[i] = hn::Mul(query_rest, hn::LoadN(Floats(), rows[i] + whole, size - whole));
  }
  for (size_t d = 0; d < whole; d += kLanes) {
    const auto values = hn::LoadU(Floats(), &query[d]);
    HWY_UNROLL(4)
    for (size_t i = 0; i < kItems; ++i)
      sums[i] = hn::MulAdd(values, hn::LoadU(Floats(), rows[i] + d), sums[i]);
  }
  HWY_UNROLL(4)
  for (size_t i = 0; i < kItems; ++i) products[i] = hn::ReduceSum(Floats(), sums[i]);
}

void DotProducts(std::span<const float> query, const ItemVectors& vectors,
                 std::span<const ItemIndex> items, std::span<float> products) {
  constexpr size_t kAhead = 12;
  constexpr size_t kTogether = 4;
  size_t fetched = 0;
  size_t i = 0;
  for (; i + kTogether <= items.size(); i += kTogether) {
    for (; fetched < std::min(i + kAhead, items.size()); ++fetched)
      Prefetch(vectors[items[fetched]]);
    SomeDotProducts<kTogether>(query, vectors, &items[i], &products[i]);
  }
  for (; i < items.size(); ++i) SomeDotProducts<1>(query, vectors, &items[i], &products[i]);
}

void WeightedSum(const ItemVectors& vectors, std::span<const ScoredItem> items,
                 std::span<float> sum) {
  constexpr size_t kAhead = 4;
  const size_t size = sum.size();
  const size_t whole = size - size % kLanes;
  std::ranges::fill(sum, 0);
  for (size_t i = 0; i < items.size(); ++i) {
    if (i + kAhead < items.size()) Prefetch(vectors[items[i + kAhead].item]);
    const float* row = vectors[items[i].item].data();
    const auto weight = hn::Set(Floats(), items[i].score);
    for (size_t d = 0; d < whole; d += kLanes) {
      hn::StoreU(hn::MulAdd(weight, hn::LoadU(Floats(), row + d), hn::LoadU(Floats(), &sum[d])),
                 Floats(), &sum[d]);
    }
    for (size_t d = whole; d < size; ++d) sum[d] += items[i].score * row[d];
  }
}

const char* InstructionSet() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace spare::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spare::kernels {

HWY_EXPORT(SumsInShorts);
HWY_EXPORT(ScanBounds);
HWY_EXPORT(ValueReachedBy);
HWY_EXPORT(AddByBit);
HWY_EXPORT(FindBetween);
HWY_EXPORT(DotProducts);
HWY_EXPORT(WeightedSum);
HWY_EXPORT(InstructionSet);

bool SumsInShorts() { return HWY_DYNAMIC_DISPATCH(SumsInShorts)(); }

void ScanBounds(const QuantisedItems& items, std::span<const QuantisedQuery> queries) {
  HWY_DYNAMIC_DISPATCH(ScanBounds)(items, queries);
}

void AddByBit(std::span<const uint64_t> words, float if_set, float if_clear,
              std::span<float> values) {
  HWY_DYNAMIC_DISPATCH(AddByBit)(words, if_set, if_clear, values);
}

float ValueReachedBy(size_t k, std::span<const float> values) {
  return HWY_DYNAMIC_DISPATCH(ValueReachedBy)(k, values);
}

void FindBetween(std::span<const float> values, float low, float high,
                 std::vector<ItemIndex>& places) {
  HWY_DYNAMIC_DISPATCH(FindBetween)(values, low, high, places);
}

void DotProducts(std::span<const float> query, const ItemVectors& vectors,
                 std::span<const ItemIndex> items, std::span<float> products) {
  HWY_DYNAMIC_DISPATCH(DotProducts)(query, vectors, items, products);
}

void WeightedSum(const ItemVectors& vectors, std::span<const ScoredItem> items,
                 std::span<float> sum) {
  HWY_DYNAMIC_DISPATCH(WeightedSum)(vectors, items, sum);
}

// Packs each item into an integer that sorts as BestFirst does.
void SortBest(size_t k, std::vector<ScoredItem>& items) {
  const auto flip_if_positive = [](uint32_t bits) {
    return bits >> 31 != 0 ? bits : bits ^ ~0U >> 1;
  };
  std::vector<uint64_t> keys(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    // Adding zero turns -0 into 0.
    const uint64_t order = flip_if_positive(std::bit_cast<uint32_t>(items[i].score + 0.0F));
    keys[i] = order << 32 | static_cast<uint32_t>(items[i].item);
  }
  hwy::VQSort(keys.data(), keys.size(), hwy::SortAscending());
  items.resize(std::min(k, items.size()));
  for (size_t i = 0; i < items.size(); ++i) {
    items[i] = {static_cast<ItemIndex>(keys[i]),
                std::bit_cast<float>(flip_if_positive(keys[i] >> 32))};
  }
}

const char* InstructionSet() { return HWY_DYNAMIC_DISPATCH(InstructionSet)(); }

}  // namespace spare::kernels
#endif
