#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "models/model.h"
#include "models/nn/ranker.h"

namespace spare {

// Predicts purchases, from a version's tables of orders and a ranker for each objective. It works
// beside any model of the next click. Safe to call from several threads.
class ShopModel {
 public:
  // The artifacts must outlive it. Without tables, it offers only a shopper's own items.
  static absl::StatusOr<ShopModel> Make(const Artifacts& artifacts);

  const ShopTables& tables() const { return *tables_; }
  bool has_tables() const { return !tables_->items.empty(); }

  // Up to k of the items that the query's mask allows, scored by their boosted log-odds.
  absl::StatusOr<Ranking> Recommend(Objective objective, const Query& query) const;

  // The strongest stored way to `item` from one of `sources`, whose scores weigh them. What is
  // bought together comes before what is viewed together.
  std::optional<Explanation> Explain(std::span<const ScoredItem> sources, ItemIndex item) const;

 private:
  const ShopTables* tables_ = nullptr;
  std::array<std::optional<Ranker>, kObjectives> rankers_;
  std::array<std::vector<float>, kObjectives> priors_;
};

}  // namespace spare
