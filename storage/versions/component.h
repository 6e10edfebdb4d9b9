#pragma once

#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/memory.h"
#include "core/rows.h"

namespace spare {

static_assert(std::endian::native == std::endian::little,
              "arrays are stored as they lie in memory");

// A stored array. Its type is a number such as "f32", a record of 32-bit fields such as
// "item:i32 score:f32", or the name of a format whose elements are bytes. See docs/store.md.
struct Tensor {
  std::string_view bytes() const { return owned.empty() ? borrowed : owned; }

  std::string type;
  std::vector<size_t> shape;
  std::string owned;
  std::string_view borrowed;
};

size_t ElementBytes(std::string_view type);

// A named part of a version, such as its graph, on its way to or from the store.
//
// Put borrows its values, so publishing copies nothing, and they must outlive the component. Load
// frees the bytes that it reads. What cannot be loaded comes back empty, and status() says why.
class Component {
 public:
  // With `columns`, the values are a matrix.
  template <std::ranges::contiguous_range Values>
  void Put(const std::string& name, std::string_view type, const Values& values,
           size_t columns = 0) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
    const size_t count = std::size(values);
    tensors[name] = {
        .type = std::string(type),
        .shape = columns == 0 ? std::vector{count} : std::vector{count / columns, columns},
        .borrowed = {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
  }

  template <typename T>
  void PutRows(const std::string& name, std::string_view type, const Rows<T>& rows) {
    Put(name + ".offsets", "u64", rows.offsets());
    Put(name + ".values", type, rows.values());
  }

  void PutBytes(const std::string& name, std::string_view format, std::string bytes) {
    tensors[name] = {std::string(format), {bytes.size()}, std::move(bytes)};
  }

  // A record's fields are matched by name, and one that was not stored is zero.
  Tensor LoadTensor(const std::string& name, std::string_view type);

  template <typename T>
  static std::vector<T> ValuesOf(const Tensor& tensor) {
    std::vector<T> values;
    ReserveTable(tensor.owned.size() / sizeof(T), values);
    values.resize(tensor.owned.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), tensor.owned.data(), values.size() * sizeof(T));
    return values;
  }

  template <typename T>
  std::vector<T> Load(const std::string& name, std::string_view type) {
    return ValuesOf<T>(LoadTensor(name, type));
  }

  template <typename T>
  Rows<T> LoadRows(const std::string& name, std::string_view type) {
    std::vector<uint64_t> offsets = Load<uint64_t>(name + ".offsets", "u64");
    std::vector<T> values = Load<T>(name + ".values", type);
    if (!offsets.empty() && std::ranges::is_sorted(offsets) && offsets.back() == values.size())
      return {std::move(offsets), std::move(values)};
    Fail(name + " has rows that do not fit its values");
    return {};
  }

  void SetNumber(const std::string& name, double number);
  double LoadNumber(const std::string& name);

  void Fail(std::string_view cause) { status_.Update(absl::DataLossError(cause)); }
  const absl::Status& status() const { return status_; }

  std::map<std::string, std::string> attributes;
  std::map<std::string, Tensor> tensors;

 private:
  absl::Status status_;
};

using Components = std::map<std::string, Component, std::less<>>;

}  // namespace spare
