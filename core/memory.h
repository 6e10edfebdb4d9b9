#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace spare {

// Reserves room in an empty vector, in huge pages if it is large and the system has them. A request
// reads a few hundred scattered rows, and each would otherwise cost a walk of the page tables.
template <typename Vector>
void ReserveTable(size_t size, Vector& table) {
  constexpr size_t kHugePage = size_t{2} << 20;
  table.reserve(size);
  auto* const bytes = reinterpret_cast<char*>(table.data());
  const size_t skipped = -reinterpret_cast<uintptr_t>(bytes) % kHugePage;
  const size_t length = size * sizeof(typename Vector::value_type);
  if (length >= skipped + kHugePage)
    madvise(bytes + skipped, (length - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace spare
