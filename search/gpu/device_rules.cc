#include "search/gpu/device_rules.h"

#include <algorithm>
#include <array>
#include <limits>

#include "absl/container/flat_hash_map.h"

namespace spare {

DeviceRules::DeviceRules(std::span<const ScoreQuery> queries, int64_t items, int64_t columns,
                         StagingBuffer& buffer)
    : buffer_(buffer), items_(items) {
  absl::flat_hash_map<const ItemSet*, int64_t> places;
  const auto place_of = [&](const ItemSet* set) {
    const auto [place, is_new] = places.try_emplace(set, sets_.size());
    if (is_new) {
      std::vector<uint8_t> bytes(columns / 8);
      std::copy_n(reinterpret_cast<const uint8_t*>(set->words().data()),
                  std::min(bytes.size(), set->words().size_bytes()), bytes.begin());
      sets_.push_back(buffer.Add(bytes));
    }
    return place->second;
  };
  std::vector<int64_t> excluded;
  for (int64_t row = 0; row < std::ssize(queries); ++row) {
    const ScoreQuery& query = queries[row];
    for (const ItemIndex item : query.mask.excluded(0, items))
      excluded.push_back(row * columns + item);
    if (const ItemSet* only = query.mask.only()) restrictions_.push_back({row, place_of(only)});
    for (const Boost& boost : query.boosts)
      boosts_.push_back({row, place_of(boost.items.get()), boost.amount});
  }
  excluded_ = buffer.Add(excluded);
  bits_ = buffer.Add(std::array<uint8_t, 8>{1, 2, 4, 8, 16, 32, 64, 128});
}

at::Tensor DeviceRules::Flags(int64_t set) const {
  return buffer_[sets_[set]].unsqueeze(1).bitwise_and(buffer_[bits_]).view(-1).ne(0);
}

void DeviceRules::Apply(const at::Tensor& scales, at::Tensor& scores) const {
  constexpr float kMasked = -std::numeric_limits<float>::infinity();
  for (const Use& boost : boosts_)
    scores[boost.row].add_(Flags(boost.set).mul(scales[boost.row]), boost.amount);
  // Most queries have the same set, so runs of rows are masked at once.
  for (auto run = restrictions_.begin(); run != restrictions_.end();) {
    const auto last = std::ranges::adjacent_find(
        run, restrictions_.end(),
        [](const Use& a, const Use& b) { return a.set != b.set || a.row + 1 != b.row; });
    const auto end = last == restrictions_.end() ? last : last + 1;
    scores.narrow(0, run->row, end - run).masked_fill_(Flags(run->set).logical_not(), kMasked);
    run = end;
  }
  scores.view(-1).index_fill_(0, buffer_[excluded_], kMasked);
  scores.slice(1, items_).fill_(kMasked);
}

void DeviceRules::BoostSome(const at::Tensor& items, at::Tensor& scores) const {
  for (const Use& boost : boosts_)
    scores[boost.row].add_(Flags(boost.set).index_select(0, items[boost.row]), boost.amount);
}

}  // namespace spare
