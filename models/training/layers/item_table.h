#pragma once

#include <ATen/core/Tensor.h>

#include <span>
#include <vector>

#include "core/item.h"
#include "core/rows.h"
#include "models/training/layers/embeddings.h"
#include "models/training/layers/term.h"

namespace spare {

// Embeddings in training, seen through a sparse matrix that has a row for each item: an item's
// vector is a weighted sum of embeddings, such as its own and its neighbours' in a graph. Its const
// functions are safe to call from several threads.
class ItemTable {
 public:
  // A sparse matrix, as LibTorch's embedding bags take it.
  struct Sparse {
    std::vector<int64_t> offsets;
    std::vector<int64_t> columns;
    std::vector<float> weights;
  };

  // The part of the matrix that some items need. Its cost follows them, not the catalogue.
  struct Plan {
    struct Layer {
      std::vector<int64_t> rows;
      Sparse forward;
      Sparse backward;
    };
    std::vector<Layer> layers;  // From the items back to the embeddings.
    std::vector<int64_t> touched;
  };

  explicit ItemTable(const Embeddings& embeddings) : embeddings_(embeddings) {}

  size_t size() const { return embeddings_.weights().size(0); }
  void Append(const at::Tensor& embeddings) { embeddings_.Append(embeddings); }

  // With several layers, the matrix must be square, and a vector is the mean of the embedding and
  // of what each power of the matrix makes of it (SPARE's Eq. 18).
  void SetMatrix(Rows<Term> matrix, size_t layers = 1);

  // With several layers, `items` must be distinct.
  Plan PlanFor(std::span<const ItemIndex> items) const;

  // A row for each of the plan's items, outside autograd.
  at::Tensor Convolve(const Plan& plan) const;

  // Of some embeddings.
  struct Gradient {
    std::vector<int64_t> rows;
    at::Tensor values;
  };

  // Given the gradient of Convolve(plan), gives that of the embeddings that went into it.
  Gradient Backward(const Plan& plan, const at::Tensor& gradient) const;

  void Update(const Gradient& gradient, StepSize step) {
    embeddings_.Step(gradient.rows, gradient.values, step);
  }

 private:
  // Fills in `layer` from its rows, and returns the columns that they use.
  std::vector<int64_t> PlanLayer(bool reads_embeddings, Plan::Layer& layer) const;

  Embeddings embeddings_;
  Rows<Term> matrix_;
  size_t layers_ = 1;
};

// Scales each row to unit length.
at::Tensor UnitRows(const at::Tensor& rows);

}  // namespace spare
