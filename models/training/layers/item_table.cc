#include "models/training/layers/item_table.h"

#include <ATen/ops/embedding_bag.h>

#include <ranges>
#include <utility>

#include "search/tensors.h"

namespace spare {
namespace {

using Sparse = ItemTable::Sparse;

template <typename ColumnOf>
void AddRow(std::span<const Term> terms, const ColumnOf& column_of, Sparse& matrix) {
  matrix.offsets.push_back(std::ssize(matrix.columns));
  for (const Term& term : terms) {
    matrix.columns.push_back(column_of(term.column));
    matrix.weights.push_back(term.weight);
  }
}

at::Tensor Times(const Sparse& matrix, const at::Tensor& dense) {
  const at::Device device = dense.device();
  return std::get<0>(at::embedding_bag(dense, AsTensor(matrix.columns, device),
                                       AsTensor(matrix.offsets, device),
                                       /*scale_grad_by_freq=*/false, /*mode=*/0, /*sparse=*/false,
                                       AsTensor(matrix.weights, device)));
}

}  // namespace

void ItemTable::SetMatrix(Rows<Term> matrix, size_t layers) {
  matrix_ = std::move(matrix);
  layers_ = layers;
}

ItemTable::Plan ItemTable::PlanFor(std::span<const ItemIndex> items) const {
  Plan plan = {std::vector<Plan::Layer>(layers_), {items.begin(), items.end()}};
  for (Plan::Layer& layer : plan.layers) {
    layer.rows = std::move(plan.touched);
    plan.touched = PlanLayer(&layer == &plan.layers.back(), layer);
  }
  return plan;
}

std::vector<int64_t> ItemTable::PlanLayer(bool reads_embeddings, Plan::Layer& layer) const {
  thread_local std::vector<int32_t> all_slots;  // By column: -1 between calls.
  all_slots.resize(std::max(all_slots.size(), size()), -1);
  const std::span slots = all_slots;
  std::vector<int64_t> used;
  const auto slot = [&](int64_t column) {
    if (slots[column] < 0) {
      slots[column] = static_cast<int32_t>(used.size());
      used.push_back(column);
    }
    return slots[column];
  };
  // So that each layer's rows are the start of the next one's, and all items stay in order.
  if (matrix_.size() == size()) std::ranges::for_each(layer.rows, slot);

  const auto forward_column = [&](int32_t column) {
    const int32_t place = slot(column);
    return reads_embeddings ? column : place;
  };
  for (const int64_t row : layer.rows) AddRow(matrix_[row], forward_column, layer.forward);
  const Rows<Term> transposed = GroupIntoRows<Term>(used.size(), [&](const auto& emit) {
    for (int32_t i = 0; i < layer.rows.size(); ++i) {
      for (const Term& term : matrix_[layer.rows[i]])
        emit(slots[term.column], Term{i, term.weight});
    }
  });
  for (size_t i = 0; i < used.size(); ++i) {
    AddRow(transposed[i], std::identity(), layer.backward);
    slots[used[i]] = -1;
  }
  return used;
}

at::Tensor ItemTable::Convolve(const Plan& plan) const {
  const at::Tensor& weights = embeddings_.weights();
  at::Tensor vectors = weights;
  for (const Plan::Layer& layer : plan.layers | std::views::reverse) {
    vectors = Times(layer.forward, vectors);
    if (layers_ > 1) vectors.add_(weights.index_select(0, AsTensor(layer.rows, weights.device())));
  }
  return layers_ > 1 ? vectors.div_(static_cast<double>(layers_ + 1)) : vectors;
}

ItemTable::Gradient ItemTable::Backward(const Plan& plan, const at::Tensor& gradient) const {
  std::vector<at::Tensor> gradients = {gradient.contiguous()};
  for (const Plan::Layer& layer : plan.layers)
    gradients.push_back(Times(layer.backward, gradients.back()));
  const at::Tensor& total = gradients.back();
  if (layers_ > 1) {
    for (const at::Tensor& part : std::span(gradients).first(layers_))
      total.narrow(0, 0, part.size(0)).add_(part);
    total.div_(static_cast<double>(layers_ + 1));
  }
  return {plan.touched, total};
}

at::Tensor UnitRows(const at::Tensor& rows) {
  return rows.mul(rows.mul(rows).sum(-1, /*keepdim=*/true).add(1e-12).rsqrt());
}

}  // namespace spare
