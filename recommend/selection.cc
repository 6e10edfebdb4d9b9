#include "recommend/selection.h"

#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "recommend/prices.h"

namespace spare {

Selection::Selection(Query query, std::vector<ItemIndex> session, Shopper shopper,
                     AttributesOfItem attributes_of, Rules rules, std::vector<ItemIndex> listed,
                     std::vector<Pin> pins)
    : session_(std::move(session)),
      shopper_(std::move(shopper)),
      attributes_of_(std::move(attributes_of)),
      listed_(std::move(listed)),
      pins_(std::move(pins)),
      sets_(std::move(rules.sets)),
      prices_(rules.prices),
      revenue_weight_(rules.revenue_weight),
      k_(query.k),
      query_(std::move(query)) {
  query_.session = session_;
  query_.shopper = &shopper_;
  query_.attributes_of = &attributes_of_;
  query_.boosts = sets_->boosts;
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
    left->Subtract(
        *choice_.Showing({count.column, count.column->WithKeys(std::exchange(count.filled, {}))}));
    query_.mask.Restrict(std::move(left));
  }
  // Under caps or a revenue weight the rounds do not depend on k, so that a shorter list is the
  // start of a longer one.
  constexpr size_t kFirstRound = 100;
  const bool has_rounds = !counts_.empty() || (prices_ != nullptr && !query_.is_list);
  query_.k = has_rounds ? kFirstRound << std::min<size_t>(rounds_++, 6) : k_ - ranking_.size();
  return query_;
}

// An item without a price counts as having the mean of the others' logarithms.
Ranking Selection::ByRevenue(std::span<const ScoredItem> offered) const {
  std::vector<std::optional<float>> logs;
  float sum = 0;
  float priced = 0;
  for (const ScoredItem& scored : offered) {
    sum += logs.emplace_back(LogPrice(*prices_, choice_.Shown(scored.item))).value_or(0);
    priced += logs.back() ? 1 : 0;
  }
  Ranking ranking(offered.begin(), offered.end());
  for (size_t i = 0; i < ranking.size(); ++i)
    ranking[i].score += revenue_weight_ * logs[i].value_or(sum / std::max(priced, 1.0F));
  KeepBest(ranking.size(), ranking);
  return ranking;
}

bool Selection::Take(std::span<const ScoredItem> offered) {
  const Ranking reordered = prices_ == nullptr ? Ranking() : ByRevenue(offered);
  if (prices_ != nullptr) offered = reordered;
  Ranking admitted;
  for (size_t i = 0; i < offered.size() && ranking_.size() + admitted.size() < k_; ++i) {
    if (Admit(offered[i].item)) admitted.push_back(offered[i]);
  }
  Continue(admitted, k_, ranking_);
  return !full() && offered.size() >= query_.k && !admitted.empty();
}

bool Selection::Admit(ItemIndex item) {
  if (counts_.empty()) return true;
  const ItemIndex shown = choice_.Shown(item);
  const auto keys_of = [&](const Count& count) {
    absl::InlinedVector<uint64_t, 4> keys;
    for (const std::string_view value : SplitValues(count.column->Text(shown)))
      keys.push_back(count.column->KeyOf(value));
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    return keys;
  };
  for (Count& count : counts_) {
    for (const uint64_t key : keys_of(count)) {
      if (count.taken[key] >= count.most) return false;
    }
  }
  for (Count& count : counts_) {
    for (const uint64_t key : keys_of(count)) {
      if (++count.taken[key] == count.most) count.filled.push_back(key);
    }
  }
  return true;
}

std::vector<std::pair<ScoredItem, size_t>> Selection::Items() const {
  std::vector<std::pair<ScoredItem, size_t>> items;
  items.reserve(ranking_.size());
  if (!query_.is_list || choice_.variants().empty()) {
    for (const auto [item, score] : ranking_)
      items.push_back({{choice_.Shown(item), score}, items.size()});
    return items;
  }
  absl::flat_hash_map<ItemIndex, size_t> places;
  for (const ScoredItem& scored : ranking_) places.emplace(scored.item, places.size());
  for (const ItemIndex item : listed_) {
    const size_t place = places[choice_.variants().Representative(item)];
    items.push_back({{item, choice_.Boosted({item, ranking_[place].score})}, place});
  }
  std::ranges::stable_sort(
      items, {}, [](const auto& item) { return std::pair(-item.first.score, item.second); });
  return items;
}

}  // namespace spare
