#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <memory>

namespace spare {

// Asks for huge pages, where the system has them, for memory that has not been touched. Scattered
// reads would otherwise each cost a walk of the page tables.
inline void PreferHugePages(void* memory, size_t length) {
  constexpr size_t kHugePage = size_t{2} << 20;
  auto* const bytes = static_cast<char*>(memory);
  const size_t skipped = -reinterpret_cast<uintptr_t>(bytes) % kHugePage;
  if (length >= skipped + kHugePage)
    madvise(bytes + skipped, (length - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

// Reserves room in an empty vector, in huge pages if it is large.
template <typename Vector>
void ReserveTable(size_t size, Vector& table) {
  table.reserve(size);
  PreferHugePages(static_cast<void*>(table.data()), size * sizeof(typename Vector::value_type));
}

// The same for a container that allocates by itself, such as a hash table.
template <typename T>
struct HugePageAllocator : std::allocator<T> {
  using std::allocator<T>::allocator;

  T* allocate(size_t count) {
    T* const memory = std::allocator<T>::allocate(count);
    PreferHugePages(memory, count * sizeof(T));
    return memory;
  }
};

}  // namespace spare
