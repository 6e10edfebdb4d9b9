#include "models/spare/cold_start.h"

#include "catalog/content_neighbours.h"
#include "core/hash.h"
#include "models/popularity.h"

namespace spare {

ColdStartSimulation::ColdStartSimulation(const Catalog& catalog, const History& older, size_t items,
                                         const ItemVectors& vectors)
    : indexes_(items, -1), new_items_(vectors.size(), &vectors) {
  const auto is_new = [&](ItemIndex item) {
    return item >= vectors.size() || static_cast<float>(Mix(item + 1) % 1000) < 1000 * kShare;
  };
  const AttributesOfItem all = AttributesIn(catalog);
  const ContentNeighbours finder(
      [&](ItemIndex item) { return is_new(item) ? Attributes() : all(item); },
      Popularity(older, kLongTermRecency));
  ContentNeighbours::Cache cache;
  NewItems::Changes changes;
  for (ItemIndex item = 0; item < items; ++item) {
    if (item < vectors.size()) indexes_[item] = item;
    std::shared_ptr<const Ranking> neighbours =
        is_new(item) ? finder.Of(all(item), cache) : nullptr;
    if (neighbours != nullptr && !neighbours->empty()) {
      indexes_[item] = new_items_.first() + static_cast<ItemIndex>(originals_.size());
      originals_.push_back(item);
      changes.emplace_back(indexes_[item], std::move(neighbours));
    }
    if (indexes_[item] >= 0) allowed_->Add(indexes_[item]);
  }
  new_items_.Set(changes);
  attributes_of_ = [this, all](ItemIndex item) {
    return all(originals_[item - new_items_.first()]);
  };
}

void ColdStartSimulation::Apply(Query& query) const {
  if (new_items_.empty()) return;
  query.mask.Restrict(allowed_);
  query.new_items = &new_items_;
  query.attributes_of = &attributes_of_;
}

}  // namespace spare
