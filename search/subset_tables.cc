#include "search/subset_tables.h"

#include <algorithm>
#include <bit>

#include "absl/hash/hash.h"

namespace spare {
namespace {

constexpr size_t kLeastItems = 8192;  // A smaller table is scanned in a few microseconds.
constexpr size_t kMostMissing = 128;
constexpr size_t kMostTables = 32;
constexpr size_t kRememberedFilters = 64;

}  // namespace

bool SubsetTables::Fits(const SubsetTable& subset, const ItemSet& allowed,
                        std::vector<ItemIndex>& missing) const {
  if (subset.items.size() > 2 * allowed.count()) return false;
  missing.clear();
  const std::span<const uint64_t> wanted = allowed.words();
  const std::span<const uint64_t> held = subset.set.words();
  const size_t words = std::min(wanted.size(), hwy::DivCeil(items_, ItemSet::kWordItems));
  for (size_t w = 0; w < words; ++w) {
    for (uint64_t bits = wanted[w] & ~(w < held.size() ? held[w] : 0); bits != 0;
         bits &= bits - 1) {
      const size_t item = w * ItemSet::kWordItems + std::countr_zero(bits);
      if (item < items_) missing.push_back(static_cast<ItemIndex>(item));
      if (missing.size() > kMostMissing) return false;
    }
  }
  return true;
}

std::shared_ptr<const SubsetTable> SubsetTables::For(const ItemSet& allowed,
                                                     std::vector<ItemIndex>& missing) {
  if (items_ < kLeastItems || allowed.count() > items_ * 2 / 5 ||
      allowed.count() <= 2 * kMostMissing)
    return nullptr;
  std::unique_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      tables_, [&](const auto& subset) { return Fits(*subset, allowed, missing); });
  if (found != tables_.end()) {
    tables_.splice(tables_.begin(), tables_, found);
    return tables_.front();
  }
  missing.clear();
  // Making a table costs about as much as a scan, so a filter that is used once gets none.
  const size_t hash = absl::HashOf(absl::MakeConstSpan(allowed.words()));
  if (std::erase(seen_, hash) == 0) {
    seen_.push_front(hash);
    seen_.resize(std::min(seen_.size(), kRememberedFilters));
    return nullptr;
  }
  lock.unlock();
  const std::vector<ItemIndex> items = allowed.items(0, items_);
  auto made = std::make_shared<SubsetTable>(allowed, items, whole_.Select(items));
  lock.lock();
  tables_.push_front(made);
  size_t rows = 0;
  size_t count = 0;
  tables_.remove_if([&](const auto& subset) {
    return (rows += subset->items.size()) > items_ || ++count > kMostTables;
  });
  return made;
}

}  // namespace spare
