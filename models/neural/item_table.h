#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "core/rows.h"
#include "graph/shortest_paths.h"
#include "models/neural/embeddings.h"
#include "scoring/item_vectors.h"

namespace spare {

// Item embeddings in training, seen through one convolution over the shortest-path graph: an item's
// vector is its own embedding plus its neighbours', each weighted by the strength of the path.
// The cost of a call follows the items given, not the catalogue.
class ItemTable {
 public:
  explicit ItemTable(const at::Tensor& embeddings) : embeddings_(embeddings) {}

  size_t size() const { return embeddings_.weights().size(0); }
  void Append(const at::Tensor& embeddings) { embeddings_.Append(embeddings); }

  // `neighbours` has a row for each item.
  void SetGraph(Rows<Neighbour> neighbours) { neighbours_ = std::move(neighbours); }

  // A row for each of `items`, not normalised, and outside autograd.
  at::Tensor Convolve(std::span<const ItemIndex> items) const;

  // Given the gradient of Convolve(items), updates the embeddings that went into it.
  void Update(std::span<const ItemIndex> items, const at::Tensor& gradient, StepSize step);

  // Every item's vector at unit length.
  ItemVectors Vectors() const;

 private:
  Embeddings embeddings_;
  Rows<Neighbour> neighbours_;
  std::vector<int32_t> slots_;  // By item: -1, except within Update.
};

// Scales each row to unit length.
at::Tensor UnitRows(const at::Tensor& rows);

}  // namespace spare
