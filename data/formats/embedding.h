#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

// A shop's own embedding of an item: a list of numbers from any text or image model. It is kept as
// one short value, so that it costs little more than any other attribute.
namespace spare {

inline constexpr size_t kEmbeddingSize = 128;

// The value to keep, or nothing if `text` is no embedding. That is a list of at least 8 numbers
// that is not sorted, in which most that are not 0 have three decimals. So sizes or lens powers are
// none.
std::string PackEmbedding(std::string_view text);

bool IsPackedEmbedding(std::string_view value);

// Adds the unit vector that `value` holds to `sum`, which has kEmbeddingSize numbers. Returns how
// many of them it has.
size_t AddEmbedding(std::string_view value, std::span<float> sum);

}  // namespace spare
