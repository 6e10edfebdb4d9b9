#include "recommend/selection.h"

#include <algorithm>
#include <utility>

namespace spare {

Selection::Selection(Query query, std::vector<ItemIndex> session, Rules rules)
    : session_(std::move(session)),
      boosts_(std::move(rules.boosts)),
      k_(query.k),
      query_(std::move(query)) {
  query_.session = session_;
  query_.boosts = boosts_;
  query_.mask = std::move(rules.mask);
  if (!rules.caps.empty()) query_.cache = &cache_;
  for (const Rules::Cap& cap : rules.caps) counts_.push_back({cap});
}

const Query& Selection::NextQuery() {
  std::vector<ItemIndex> taken;
  for (; excluded_ < ranking_.size(); ++excluded_) taken.push_back(ranking_[excluded_].item);
  query_.mask.Exclude(taken);
  for (Count& count : counts_) {
    if (count.filled.empty()) continue;
    auto left = std::make_shared<ItemSet>(*query_.mask.only());
    left->Subtract(count.column->WithAnyOf(std::exchange(count.filled, {})));
    query_.mask.Restrict(std::move(left));
  }
  // Under caps the rounds do not depend on k, so that a shorter list is the start of a longer one.
  constexpr size_t kFirstRound = 100;
  query_.k = counts_.empty() ? k_ - ranking_.size() : kFirstRound << std::min<size_t>(rounds_++, 6);
  return query_;
}

bool Selection::Take(std::span<const ScoredItem> offered) {
  Ranking admitted;
  for (size_t i = 0; i < offered.size() && ranking_.size() + admitted.size() < k_; ++i) {
    if (Admit(offered[i].item)) admitted.push_back(offered[i]);
  }
  Continue(admitted, k_, ranking_);
  return !full() && offered.size() >= query_.k && !admitted.empty();
}

bool Selection::Admit(ItemIndex item) {
  for (Count& count : counts_) {
    for (const std::string_view value : SplitValues(count.column->Text(item))) {
      if (count.taken[value] >= count.most) return false;
    }
  }
  for (Count& count : counts_) {
    std::vector<std::string_view> values = SplitValues(count.column->Text(item));
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    for (const std::string_view value : values) {
      if (++count.taken[value] == count.most) count.filled.push_back(value);
    }
  }
  return true;
}

}  // namespace spare
