#include "models/spare/content_features.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "core/prefetch.h"
#include "models/feature_row.h"

namespace spare {
namespace {

constexpr auto kNames = std::to_array<std::string_view>(
    {// Cosines to the session's items. "Decayed" is their mean, in which newer items count more.
     "words_to_last", "words_to_previous", "highest_words", "decayed_words", "values_to_last",
     "highest_values", "decayed_values", "embedding_to_last", "decayed_embedding",

     // Shared categories and brands, and prices as logarithms of ratios.
     "category_of_last", "category_share", "category_freshness", "category_links", "brand_of_last",
     "brand_share", "price_to_last", "price_distance",

     // From the item alone. A new item is one that the first stage has not learned.
     "log_category_items", "log_category_sessions", "is_new",

     // The same for all of a session's candidates.
     "last_is_new", "category_coherence", "words_coherence"});

using Row = FeatureRow<kNames>;

constexpr size_t kSources = 8;
constexpr float kDecay = 0.75F;

using BySource = std::array<float, kSources>;

// Takes an item's dot products with all sources at once. A thread may have only one at a time.
class SourceTerms {
 public:
  SourceTerms(size_t vocabulary, std::span<const ItemContent> sources) {
    places_.resize(std::max(places_.size(), vocabulary));
    for (size_t age = 0; age < sources.size(); ++age) {
      for (const auto terms : {sources[age].words, sources[age].values}) {
        for (const auto [term, weight] : terms) {
          if (places_[term] == 0) {
            places_[term] = static_cast<uint32_t>(weights_.size());
            weights_.emplace_back();
            used_.push_back(term);
          }
          weights_[places_[term]][age] = weight;
        }
      }
    }
  }
  SourceTerms(const SourceTerms&) = delete;
  ~SourceTerms() {
    for (const int32_t term : used_) places_[term] = 0;
  }

  BySource Cosines(std::span<const ScoredItem> terms) const {
    BySource sums = {};
    for (const auto [term, weight] : terms) {
      const BySource& shared = weights_[places_[term]];
      for (size_t age = 0; age < kSources; ++age) sums[age] += weight * shared[age];
    }
    return sums;
  }

 private:
  static std::vector<uint32_t>& Scratch() {
    thread_local std::vector<uint32_t> places;
    return places;
  }

  std::vector<uint32_t>& places_ = Scratch();  // By term, in `weights_`.
  std::vector<BySource> weights_{1};           // The first is for the terms that no source has.
  std::vector<int32_t> used_;
};

float Dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

// What all of a session's candidates are compared with.
class Comparison {
 public:
  Comparison(const ContentTable& table, std::span<const ItemContent> sources)
      : table_(table),
        sources_(sources),
        terms_(table.vocabulary.hashes.size(), sources),
        embedding_(sources[0].embedding.size()) {
    const float total = (1 - std::pow(kDecay, static_cast<float>(sources.size()))) / (1 - kDecay);
    float priced = 0;
    float weight = 1 / total;
    for (size_t age = 0; age < sources.size(); ++age, weight *= kDecay) {
      const auto& [category, brand, price] = sources[age].facts;
      weights_[age] = weight;
      if (price > 0)
        std::tie(log_price_, priced) =
            std::pair(log_price_ + weight * std::log(price), priced + weight);
      for (size_t i = 0; i < embedding_.size(); ++i)
        embedding_[i] += weight * sources[age].embedding[i];
      if (category < 0 || category >= table.category_links.size() || age > 2) continue;
      for (const Link& link : table.category_links[category])
        links_[link.item] += weight * link.strength;
    }
    log_price_ = priced > 0 ? log_price_ / priced : NAN;

    std::array<float, kNames.size()> last = {};
    const Row row(last, 0);
    Describe(sources[0], 0, row);
    category_coherence_ = row["category_share"];
    words_coherence_ = row["decayed_words"];
  }

  // `own` is the item's age if it is itself a source, whose likeness to itself says nothing.
  void Describe(const ItemContent& item, size_t own, Row row) const {
    BySource weights = weights_;
    BySource words = terms_.Cosines(item.words);
    BySource values = terms_.Cosines(item.values);
    if (own < sources_.size()) weights[own] = words[own] = values[own] = 0;
    row["words_to_last"] = 2 * std::sqrt(words[0]);
    row["words_to_previous"] = 2 * std::sqrt(words[1]);
    row["highest_words"] = 2 * std::ranges::max(words);
    row["decayed_words"] = 3 * std::sqrt(Dot(words, weights));
    row["values_to_last"] = values[0];
    row["highest_values"] = std::ranges::max(values);
    row["decayed_values"] = 1.5F * std::sqrt(Dot(values, weights));
    if (!embedding_.empty() && own != 0) {
      row["embedding_to_last"] = 2 * Dot(item.embedding, sources_[0].embedding);
      row["decayed_embedding"] = 2 * Dot(item.embedding, embedding_);
    }
    DescribeFacts(item.facts, weights, row);
    row["category_coherence"] = category_coherence_;
    row["words_coherence"] = words_coherence_;
  }

 private:
  void DescribeFacts(const ItemFacts& facts, const BySource& weights, Row row) const {
    const auto& [category, brand, price] = facts;
    for (size_t age = sources_.size(); age-- > 0;) {
      if (weights[age] == 0) continue;
      if (category >= 0 && category == sources_[age].facts.category) {
        row["category_of_last"] = Flag(age == 0);
        row["category_share"] += 2 * weights[age];
        row["category_freshness"] = 1 / static_cast<float>(1 + age);
      }
      if (brand >= 0 && brand == sources_[age].facts.brand) {
        row["brand_of_last"] = Flag(age == 0);
        row["brand_share"] += 2 * weights[age];
      }
    }
    if (price > 0 && !std::isnan(log_price_)) {
      const float last = sources_[0].facts.price;
      row["price_to_last"] = last > 0 ? std::clamp(std::log(price / last), -3.0F, 3.0F) : 0;
      row["price_distance"] = std::min(std::abs(std::log(price) - log_price_), 3.0F);
    }
    if (category < 0) return;
    row["log_category_items"] = 2 - table_.vocabulary.rarities[category] / 3;
    if (category < table_.category_sessions.size())
      row["log_category_sessions"] = LogCount(table_.category_sessions[category]) - 2;
    if (const auto link = links_.find(category); link != links_.end())
      row["category_links"] = 2 * Spread(link->second);
  }

  const ContentTable& table_;
  std::span<const ItemContent> sources_;
  SourceTerms terms_;
  BySource weights_ = {};         // They add up to 1.
  std::vector<float> embedding_;  // The weighted means of the sources'.
  float log_price_ = 0;
  absl::flat_hash_map<int32_t, float> links_;  // By category.
  float category_coherence_ = 0;
  float words_coherence_ = 0;
};

}  // namespace

std::span<const std::string_view> ContentFeatureNames() { return kNames; }

ContentFeatures::ContentFeatures(const ContentTable& table, const Query& query,
                                 std::span<const ItemIndex> newest)
    : table_(table), query_(query), sources_(newest.first(std::min(newest.size(), kSources))) {}

Ranking ContentFeatures::NearestBesides(std::span<const ItemIndex> items) const {
  absl::flat_hash_map<ItemIndex, float> sums;
  sums.reserve(128);
  float weight = 1;
  for (const ItemIndex source : sources_.first(std::min<size_t>(sources_.size(), 4))) {
    if (source < table_.neighbours.size()) {
      for (const auto [item, likeness] : table_.neighbours[source]) sums[item] += weight * likeness;
    } else {
      const std::span<const ScoredItem> nearest = query_.new_items->neighbours(source);
      for (const auto [item, score] : nearest)
        sums[item] += weight * std::exp((score - nearest.front().score) / 2);
    }
    weight *= 0.6F;
  }
  for (const ItemIndex item : items) sums.erase(item);
  Ranking nearest;
  nearest.reserve(sums.size());
  for (const auto [item, sum] : sums) nearest.push_back({item, sum});
  return nearest;
}

void ContentFeatures::Describe(std::span<const ItemIndex> items, std::span<float> rows) const {
  // A new item is read from its attributes as they are now.
  const auto is_new = [&](ItemIndex item) { return item >= table_.neighbours.size(); };
  ContentRows fresh;
  absl::flat_hash_map<ItemIndex, ItemIndex> places;
  for (const auto list : {sources_, items}) {
    for (const ItemIndex item : list) {
      if (!is_new(item)) {
        Prefetch(table_.items.words[item]);
        Prefetch(table_.items.values[item]);
        __builtin_prefetch(&table_.items.facts[item]);
      } else if (places.try_emplace(item, places.size()).second) {
        thread_local Content content;
        ContentReader(table_.vocabulary.mean_embedding)
            .Read((*query_.attributes_of)(item), content);
        table_.vocabulary.Encode(content, fresh);
      }
    }
  }
  const auto content_of = [&](ItemIndex item) {
    return is_new(item) ? fresh[places[item]] : table_.items[item];
  };

  std::vector<ItemContent> sources(sources_.size());
  std::ranges::transform(sources_, sources.begin(), content_of);
  const Comparison comparison(table_, sources);
  for (size_t i = 0; i < items.size(); ++i) {
    const Row row = {rows.subspan((i + 1) * (rows.size() / items.size()) - kNames.size()), 0};
    comparison.Describe(content_of(items[i]),
                        std::ranges::find(sources_, items[i]) - sources_.begin(), row);
    row["is_new"] = Flag(is_new(items[i]));
    row["last_is_new"] = Flag(is_new(sources_[0]));
  }
}

}  // namespace spare
