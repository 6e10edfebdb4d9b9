#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <type_traits>

namespace spare {

// A vector that grows by remapping its pages. It never copies its values or holds them twice, which
// for gigabytes is most of a std::vector's cost.
template <typename T>
  requires std::is_trivially_copyable_v<T>
class MappedVector {
 public:
  MappedVector() = default;
  MappedVector(const MappedVector&) = delete;
  ~MappedVector() {
    if (values_ != nullptr) munmap(values_, bytes_);
  }

  size_t size() const { return size_; }
  T* begin() const { return values_; }
  T* end() const { return values_ + size_; }
  T& operator[](size_t index) const { return values_[index]; }

  void push_back(const T& value) {
    if ((size_ + 1) * sizeof(T) > bytes_) Grow();
    values_[size_++] = value;
  }

  // Returns how many it erased.
  size_t EraseIf(const auto& condition) {
    const size_t erased = std::ranges::remove_if(*this, condition).size();
    size_ -= erased;
    return erased;
  }

 private:
  void Grow() {
    const size_t bytes = std::max<size_t>(2 * bytes_, 4096);
    void* const memory = values_ == nullptr ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                            : mremap(values_, bytes_, bytes, MREMAP_MAYMOVE);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    values_ = static_cast<T*>(memory);
    bytes_ = bytes;
  }

  T* values_ = nullptr;
  size_t size_ = 0;
  size_t bytes_ = 0;
};

}  // namespace spare
