#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "models/content_table.h"
#include "models/model.h"

namespace spare {

// The last of FeatureNames(). To add one, name it in content_features.cc and compute it there.
std::span<const std::string_view> ContentFeatureNames();

// What the items of one session are, and how like them other items are.
class ContentFeatures {
 public:
  // `newest` are the session's distinct items, newest first. The arguments must outlive this.
  ContentFeatures(const ContentTable& table, const Query& query, std::span<const ItemIndex> newest);

  // The other trained items that are like the session's, unordered, scored by how much.
  Ranking NearestBesides(std::span<const ItemIndex> items) const;

  // Fills in the ends of `rows`, one for each of `items`.
  void Describe(std::span<const ItemIndex> items, std::span<float> rows) const;

 private:
  const ContentTable& table_;
  const Query& query_;
  std::span<const ItemIndex> sources_;
};

}  // namespace spare
