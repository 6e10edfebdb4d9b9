#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "models/model.h"
#include "models/shop/profile.h"

namespace spare {

// What the shop's rankers know about a candidate. To add a feature, name it in features.cc and
// compute it there: versions that were trained without it still load.
std::span<const std::string_view> ShopFeatureNames();

// A weight for each feature. A ranker starts as this sum, and is this sum without enough data.
std::vector<float> PriorWeights(Objective objective);

// Gathers and describes the candidates for one shopper. Training and serving both get their
// features here. A thread may have only one at a time.
class ShopFeatures {
 public:
  // `tables` must outlive this.
  ShopFeatures(const ShopTables& tables, Objective objective, const Shopper& shopper);
  ShopFeatures(const ShopFeatures&) = delete;
  ~ShopFeatures();

  // Those that the query's mask allows of: the shopper's own items, the items that the relations
  // lead to, and best sellers. They do not depend on its k.
  std::vector<ItemIndex> Candidates(const Query& query) const;

  // Appends a row for each of `items`. No rule of a request changes a feature.
  void Describe(std::span<const ItemIndex> items, std::vector<float>& features) const;

 private:
  struct Reach;
  struct Trace;
  struct Scratch;
  class Row;

  static Scratch& OwnScratch();
  Trace& TraceOf(ItemIndex item);
  void Follow(const Relation& relation, float OrderStatistics::* count, Reach Trace::* reach);
  const OrderStatistics& StatisticsOf(ItemIndex item) const;
  void DescribeShopper(Row row) const;
  void DescribeItem(const OrderStatistics& item, Row row) const;
  void DescribeTrace(const Trace& trace, const OrderStatistics& item, Row row) const;
  void DescribeTerms(ItemIndex item, Row row) const;
  void DescribeOwn(const Profile::Item& own, Row row) const;

  const ShopTables& tables_;
  Objective objective_;
  Profile profile_;
  Scratch& scratch_;

  // The subject's and the habits' weights, by category.
  absl::flat_hash_map<int32_t, std::pair<float, float>> categories_;
};

}  // namespace spare
