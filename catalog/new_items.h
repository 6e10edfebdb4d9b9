#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/item.h"
#include "search/item_vectors.h"
#include "search/scorer.h"

namespace spare {

// The items that no training run has seen. Each is known by its content neighbours: the trained
// items most like it, scored by the logarithm of their weight. A copy shares all that it does not
// change.
class NewItems {
 public:
  static constexpr size_t kBlockItems = 1024;

  // New items are numbered from a whole block past the trained ones.
  static ItemIndex FirstAfter(size_t trained) {
    return static_cast<ItemIndex>((trained / kBlockItems + 1) * kBlockItems);
  }

  // `vectors` are the trained items', or null for a model without any. They must outlive this.
  NewItems(size_t trained, const ItemVectors* vectors)
      : first_(FirstAfter(trained)), trained_(vectors) {}

  // Ascending by item. Null takes an item's neighbours and vector away.
  using Changes = std::vector<std::pair<ItemIndex, std::shared_ptr<const Ranking>>>;
  void Set(const Changes& changes);

  bool Has(ItemIndex item) const;

  ItemIndex first() const { return first_; }
  bool empty() const { return blocks_.empty(); }
  size_t size() const { return size_; }

  // None if the item has not been set.
  std::span<const ScoredItem> neighbours(ItemIndex item) const;

  // The mean of its neighbours' vectors. The vaguer its attributes, the shorter that is.
  std::span<const float> vector(ItemIndex item) const;

  // Appends the same mean over any `table` of the trained items, but as long as its terms are.
  void AppendBlend(ItemIndex item, const ItemVectors& table, std::vector<float>& values) const;

  // As Scorer::TopK, among the new items.
  absl::StatusOr<Ranking> TopK(const ScoreQuery& query) const;

 private:
  struct Block {
    std::vector<std::shared_ptr<const Ranking>> neighbours;
    ItemVectors vectors;
    std::unique_ptr<Scorer> scorer;
  };

  const Block& BlockOf(ItemIndex item) const { return *blocks_[(item - first_) / kBlockItems]; }

  ItemIndex first_;
  const ItemVectors* trained_;
  size_t size_ = 0;
  std::vector<std::shared_ptr<const Block>> blocks_;
};

// The vectors of trained and new items as one table.
struct AllVectors {
  std::span<const float> operator[](ItemIndex item) const {
    return item < trained.size() ? trained[item] : new_items->vector(item);
  }

  // As kernels::DotProducts.
  void DotProducts(std::span<const float> query, std::span<const ItemIndex> items,
                   std::span<float> products) const;

  const ItemVectors& trained;
  const NewItems* new_items;  // Null if there are none.
};

}  // namespace spare
