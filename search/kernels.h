#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/item.h"
#include "search/item_vectors.h"

// The vector loops of scoring. Each runs the best instructions that the processor has.
namespace spare::kernels {

// Items are quantised in blocks. Within one, the bytes go by quad of dimensions, then by item, so
// that one multiply-add instruction advances many items and no sum crosses lanes.
inline constexpr size_t kBlockItems = 16;
inline constexpr size_t kQuad = 4;
inline constexpr int kItemOffset = 128;  // Added to an item's levels to make them unsigned.

// The scan takes this many items and at most this many queries at a time.
inline constexpr size_t kTileItems = 4 * kBlockItems;
inline constexpr size_t kTileQueries = 4;

struct QuantisedItems {
  size_t count;  // A multiple of kTileItems.
  size_t quads;
  const uint8_t* levels;
  const float* scales;  // An item is about its scale times its levels,
  const float* errors;  // and this is the norm of the difference.
};

struct QuantisedQuery {
  const int8_t* levels;
  int32_t level_sum;
  float scale;
  float norm;     // Of the float query.
  float slack;    // The most that quantising the query can take from any score.
  float* bounds;  // Receives a value for each item.
};

// Before VNNI, x86 multiplies bytes in pairs into 16 bits, and widening those costs as much again.
// So ScanBounds sums each half of the quads in 16 bits, over runs of this many. A query's levels
// must then be small enough, and be followed by an int16 for each half of each run to start from.
inline constexpr size_t kRunQuads = 5;
bool SumsInShorts();

// Writes, for each query and item, a bound that the float dot product cannot exceed.
void ScanBounds(const QuantisedItems& items, std::span<const QuantisedQuery> queries);

// Adds `if_set` or `if_clear` to each value, by its bit in `words`; bits past them are clear. The
// number of values must be a multiple of kTileItems.
void AddByBit(std::span<const uint64_t> words, float if_set, float if_clear,
              std::span<float> values);

// Returns a value that at least `k` of `values` reach, and not many more. Their number must be a
// multiple of kTileItems. The result may be minus infinity.
float ValueReachedBy(size_t k, std::span<const float> values);

// Appends the places of the values that are at least `low` and below `high`.
void FindBetween(std::span<const float> values, float low, float high,
                 std::vector<ItemIndex>& places);

// Writes the dot product of `query` with each of `items`.
void DotProducts(std::span<const float> query, const ItemVectors& vectors,
                 std::span<const ItemIndex> items, std::span<float> products);

// Writes the sum of the vectors of `items`, each times its score.
void WeightedSum(const ItemVectors& vectors, std::span<const ScoredItem> items,
                 std::span<float> sum);

// Does what KeepBest does, faster.
void SortBest(size_t k, std::vector<ScoredItem>& items);

// The name of the instruction set in use.
const char* InstructionSet();

}  // namespace spare::kernels
