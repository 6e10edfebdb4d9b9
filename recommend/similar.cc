#include "recommend/similar.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "catalog/content.h"
#include "core/status.h"
#include "models/feature_row.h"
#include "recommend/prices.h"
#include "recommend/recommender.h"

namespace spare {
namespace {

constexpr size_t kRescored = 100;

// In log-odds.
constexpr float kSameCategory = 4;
constexpr float kPopularity = 0.5F;
constexpr float kSameName = 5;
constexpr float kPriceRatio = 0.7F;
constexpr float kBoughtTogether = 3;

using Words = absl::InlinedVector<std::string_view, 16>;

Words WordsIn(std::string_view name) {
  Words words;
  for (const std::string_view word : absl::StrSplit(name.substr(0, 200), ' ', absl::SkipEmpty()))
    words.push_back(word);
  return words;
}

// Jaccard's index.
float Overlap(const Words& a, const Words& b) {
  const auto shared = static_cast<float>(std::ranges::count_if(a, [&](std::string_view word) {
    return std::ranges::any_of(b, [&](auto other) { return absl::EqualsIgnoreCase(word, other); });
  }));
  return shared / std::max({static_cast<float>(a.size() + b.size()) - shared, shared, 1.0F});
}

std::optional<Boost> SameCategory(const Inventory& inventory, ItemIndex item) {
  for (const std::string_view name : kCategoryNames) {
    const AttributeColumn* column = inventory.FindColumn(name);
    if (column == nullptr || column->Text(item).empty()) continue;
    std::vector<uint64_t> keys;
    for (const std::string_view value : SplitValues(column->Text(item)))
      keys.push_back(column->KeyOf(value));
    return Boost{std::make_shared<ItemSet>(column->WithKeys(std::move(keys))), kSameCategory};
  }
  return std::nullopt;
}

// Where the log has only orders, like products are bought together as often as complements are.
std::span<const Link> Complements(const ShopTables& tables, ItemIndex item) {
  if (tables.has_only_orders || item >= tables.bought.graph.items()) return {};
  return tables.bought.graph.links()[item];
}

}  // namespace

absl::StatusOr<Ranking> FindSimilar(const Recommender& recommender, const Query& query) {
  const Inventory& inventory = recommender.inventory();
  const ItemIndex subject = query.session.back();
  std::vector<Boost> boosts(query.boosts.begin(), query.boosts.end());
  if (std::optional<Boost> category = SameCategory(inventory, subject))
    boosts.push_back(*std::move(category));
  Query wider = query;
  wider.shopper = nullptr;
  wider.boosts = boosts;
  if (!query.is_list) wider.k = std::max(query.k, kRescored);
  SPARE_ASSIGN_OR_RETURN(const std::vector<Ranking> found,
                         recommender.model().Recommend({&wider, 1}));
  const std::span<const ScoredItem> offered = found.front();
  Ranking ranking(offered.begin(), query.is_list || offered.size() < kRescored
                                       ? offered.end()
                                       : offered.begin() + kRescored);
  const std::span<const ScoredItem> rest = offered.subspan(ranking.size());

  const AttributeColumn* names = inventory.FindColumn("name");
  const AttributeColumn* prices = inventory.FindColumn("price");
  const Words words = WordsIn(names == nullptr ? "" : names->Text(subject));
  const std::optional<float> price = prices == nullptr ? std::nullopt : LogPrice(*prices, subject);
  const std::span<const Link> complements = Complements(recommender.shop().tables(), subject);
  const std::vector<float>& popularity = recommender.version().long_term_popularity;
  for (auto& [item, score] : ranking) {
    if (item < popularity.size()) score -= kPopularity * std::log1p(popularity[item]);
    if (!words.empty()) score += kSameName * Overlap(words, WordsIn(names->Text(item)));
    if (price)
      score -= kPriceRatio * std::abs(LogPrice(*prices, item).value_or(*price + 0.5F) - *price);
    const auto link = std::ranges::find(complements, item, &Link::item);
    if (link != complements.end()) score -= kBoughtTogether * Spread(link->strength);
  }
  KeepBest(query.k, ranking);
  Continue(rest, query.k, ranking);
  return ranking;
}

}  // namespace spare
