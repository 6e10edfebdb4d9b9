#include "data/formats/arrow_values.h"

#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "arrow/array.h"
#include "arrow/compute/cast.h"
#include "arrow/scalar.h"
#include "core/hash.h"

namespace spare {
namespace {

// Without an exponent or a ".0", so that an id or a time is what it would be as a whole number.
template <typename Array>
Texts FloatTexts(const Array& array) {
  Texts texts(array.length());
  std::array<char, 400> digits{};
  for (int64_t i = 0; i < array.length(); ++i) {
    if (array.IsNull(i) || std::isnan(array.Value(i))) continue;
    texts[i].assign(
        digits.data(),
        std::to_chars(digits.begin(), digits.end(), array.Value(i), std::chars_format::fixed).ptr);
  }
  return texts;
}

// A decimal's text keeps its scale, as in "105.000000000" and "0E-9".
void DropZeroFraction(std::string& text) {
  const size_t last = text.find_last_not_of('0');
  if (last != std::string::npos && text[last] == '.') text.resize(last);
  if (text.starts_with("0E")) text = "0";
}

}  // namespace

arrow::Result<Texts> ToTexts(std::shared_ptr<arrow::Array> array) {
  const arrow::Type::type type = array->type_id();
  if (type == arrow::Type::DOUBLE)
    return FloatTexts(static_cast<const arrow::DoubleArray&>(*array));
  if (type == arrow::Type::FLOAT) return FloatTexts(static_cast<const arrow::FloatArray&>(*array));
  if (type == arrow::Type::TIMESTAMP) {  // Its values are in UTC, whatever zone it shows them in.
    const auto unit = static_cast<const arrow::TimestampType&>(*array->type()).unit();
    ARROW_ASSIGN_OR_RAISE(array, array->View(arrow::timestamp(unit)));
  }
  ARROW_ASSIGN_OR_RAISE(array, arrow::compute::Cast(*array, arrow::large_utf8()));
  ARROW_RETURN_NOT_OK(array->ValidateFull());
  const auto& strings = static_cast<const arrow::LargeStringArray&>(*array);
  Texts texts(strings.length());
  for (int64_t i = 0; i < strings.length(); ++i) {
    if (strings.IsValid(i)) texts[i] = strings.GetView(i);
    if (arrow::is_decimal(type)) DropZeroFraction(texts[i]);
  }
  return texts;
}

arrow::Result<std::vector<size_t>> HashesOf(const arrow::Array& array) {
  std::vector<size_t> hashes(array.length());
  const auto add_lists = [&](const auto& lists) {
    ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> inner, HashesOf(*lists.values()));
    for (int64_t i = 0; i < array.length(); ++i) {
      for (const size_t hash :
           std::span(inner).subspan(lists.value_offset(i), lists.value_length(i)))
        hashes[i] = Mix(hashes[i] + hash);
    }
    return arrow::Status::OK();
  };
  const std::hash<std::string_view> hash;
  const int width = array.type_id() == arrow::Type::DICTIONARY ? 0 : array.type()->byte_width();
  if (const auto* lists = dynamic_cast<const arrow::ListArray*>(&array)) {
    ARROW_RETURN_NOT_OK(add_lists(*lists));
  } else if (const auto* large = dynamic_cast<const arrow::LargeListArray*>(&array)) {
    ARROW_RETURN_NOT_OK(add_lists(*large));
  } else if (const auto* structs = dynamic_cast<const arrow::StructArray*>(&array)) {
    for (const auto& field : structs->fields()) {
      ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> inner, HashesOf(*field));
      for (int64_t i = 0; i < array.length(); ++i) hashes[i] = Mix(hashes[i] + inner[i]);
    }
  } else if (const auto* texts = dynamic_cast<const arrow::BinaryArray*>(&array)) {
    for (int64_t i = 0; i < array.length(); ++i) hashes[i] = hash(texts->GetView(i));
  } else if (width > 0) {
    const char* const bytes = array.data()->GetValues<char>(1, array.offset() * width);
    for (int64_t i = 0; i < array.length(); ++i)
      hashes[i] = hash({bytes + i * width, static_cast<size_t>(width)});
  } else {
    for (int64_t i = 0; i < array.length(); ++i) {
      ARROW_ASSIGN_OR_RAISE(const auto scalar, array.GetScalar(i));
      hashes[i] = hash(scalar->ToString());
    }
  }
  for (int64_t i = 0; i < array.length(); ++i) hashes[i] = array.IsNull(i) ? 1 : hashes[i];
  return hashes;
}

}  // namespace spare
