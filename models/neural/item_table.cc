#include "models/neural/item_table.h"

#include <ATen/ops/embedding_bag.h>

#include <algorithm>
#include <numeric>

#include "scoring/tensors.h"

namespace spare {
namespace {

// A sparse matrix, as LibTorch's embedding bags take it.
struct Sparse {
  std::vector<int64_t> offsets;
  std::vector<int64_t> columns;
  std::vector<float> weights;

  void StartRow() { offsets.push_back(std::ssize(columns)); }

  void Add(int64_t column, float weight) {
    columns.push_back(column);
    weights.push_back(weight);
  }

  at::Tensor Times(const at::Tensor& dense) const {
    const at::Device device = dense.device();
    return std::get<0>(at::embedding_bag(
        dense, AsTensor(columns, device), AsTensor(offsets, device),
        /*scale_grad_by_freq=*/false, /*mode=*/0, /*sparse=*/false, AsTensor(weights, device)));
  }
};

}  // namespace

at::Tensor ItemTable::Convolve(std::span<const ItemIndex> items) const {
  Sparse matrix;
  for (const ItemIndex item : items) {
    matrix.StartRow();
    matrix.Add(item, 1);
    for (const Neighbour& neighbour : neighbours_[item])
      matrix.Add(neighbour.item, neighbour.strength);
  }
  return matrix.Times(embeddings_.weights());
}

void ItemTable::Update(std::span<const ItemIndex> items, const at::Tensor& gradient,
                       StepSize step) {
  slots_.resize(size(), -1);
  std::vector<int64_t> touched;
  const auto slot = [&](ItemIndex item) {
    if (slots_[item] < 0) {
      slots_[item] = static_cast<int32_t>(touched.size());
      touched.push_back(item);
    }
    return slots_[item];
  };
  struct Term {
    int32_t row;
    float weight;
  };
  const auto for_each_term = [&](const auto& emit) {
    for (int32_t row = 0; row < items.size(); ++row) {
      emit(slot(items[row]), Term{row, 1});
      for (const Neighbour& neighbour : neighbours_[items[row]]) {
        emit(slot(neighbour.item), Term{row, neighbour.strength});
      }
    }
  };
  for_each_term([](int32_t /*slot*/, Term /*term*/) {});
  const Rows<Term> terms = GroupIntoRows<Term>(touched.size(), for_each_term);

  Sparse transposed;
  for (size_t i = 0; i < touched.size(); ++i) {
    transposed.StartRow();
    for (const Term& term : terms[i]) transposed.Add(term.row, term.weight);
    slots_[touched[i]] = -1;
  }
  embeddings_.Step(touched, transposed.Times(gradient), step);
}

ItemVectors ItemTable::Vectors() const {
  constexpr size_t kChunk = 8192;
  ItemVectors vectors = {.dimensions = static_cast<size_t>(embeddings_.weights().size(1))};
  vectors.values.reserve(size() * vectors.dimensions);
  for (size_t first = 0; first < size(); first += kChunk) {
    std::vector<ItemIndex> items(std::min(kChunk, size() - first));
    std::iota(items.begin(), items.end(), first);
    const at::Tensor chunk = UnitRows(Convolve(items)).cpu();
    std::ranges::copy(Elements<float>(chunk), std::back_inserter(vectors.values));
  }
  return vectors;
}

at::Tensor UnitRows(const at::Tensor& rows) {
  return rows.mul(rows.mul(rows).sum(1, /*keepdim=*/true).add(1e-12).rsqrt());
}

}  // namespace spare
