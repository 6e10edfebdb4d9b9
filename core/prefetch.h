#pragma once

#include <cstddef>
#include <span>

namespace spare {

// Starts to load `values` into the processor's cache. It must be inlined: GCC takes a function that
// only prefetches for one that does nothing, and drops its calls.
template <typename T, size_t kExtent>
[[gnu::always_inline]] inline void Prefetch(std::span<T, kExtent> values) {
  constexpr size_t kLine = 64;
  const std::span<const std::byte> bytes = std::as_bytes(values);
  for (size_t at = 0; at < bytes.size(); at += kLine) __builtin_prefetch(&bytes[at]);
  if (!bytes.empty()) __builtin_prefetch(&bytes.back());
}

}  // namespace spare
