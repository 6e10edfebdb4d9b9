#include "core/item.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"

namespace spare {

void KeepBest(size_t k, std::vector<ScoredItem>& items) {
  if (items.size() > k) {
    std::ranges::nth_element(items, items.begin() + k, BestFirst());
    items.resize(k);
  }
  std::ranges::sort(items, BestFirst());
}

void Continue(std::span<const ScoredItem> further, size_t k, Ranking& ranking) {
  if (further.empty()) return;
  const float start = ranking.empty() ? further.front().score : ranking.back().score - 1;
  for (size_t i = 0; i < further.size() && ranking.size() < k; ++i) {
    ranking.push_back({further[i].item, start - (further.front().score - further[i].score)});
  }
}

std::vector<ItemIndex> DistinctNewestFirst(Session session, size_t limit) {
  std::vector<ItemIndex> distinct;
  absl::flat_hash_set<ItemIndex> seen;
  for (size_t i = session.size(); i-- > 0 && distinct.size() < limit;) {
    if (seen.insert(session[i]).second) distinct.push_back(session[i]);
  }
  return distinct;
}

}  // namespace spare
