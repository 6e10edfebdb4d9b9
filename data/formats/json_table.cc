#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "core/catalog.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/table.h"
#include "nlohmann/json.hpp"

namespace spare {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxDepth = 32;
constexpr size_t kMaxNameBytes = 1024;
constexpr size_t kLinesForColumns = 1000;

struct Field {
  size_t column;
  size_t element;  // Of the line's list of objects, from 1. 0 outside it.
  std::string value;
};

// Flattens lines into fields. Arrow's JSON reader would give a column one type, and so refuse ids
// that are sometimes numbers, or change long ones.
class Flattener : public nlohmann::json_sax<Json> {
 public:
  std::vector<std::string> columns;  // Of all lines so far.
  std::vector<Field> fields;
  size_t elements = 0;
  std::string_view fault;
  bool is_past_limit = false;

  bool Parse(std::string_view line) {
    fields.clear();
    open_.clear();
    name_.clear();
    list_.clear();
    elements = element_ = 0;
    fault = "not a JSON object";
    return line.starts_with('{') && Json::sax_parse(line, this);
  }

  bool null() override { return Value(""); }
  bool boolean(bool value) override { return Value(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return Value(absl::StrCat(value)); }
  bool number_unsigned(number_unsigned_t value) override { return Value(absl::StrCat(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override { return Value(text); }
  bool string(string_t& value) override { return Value(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

  bool key(string_t& key) override {
    name_.resize(open_.back().name_size);
    absl::StrAppend(&name_, name_.empty() ? "" : ".", key);
    return name_.size() <= kMaxNameBytes || PastLimit("a key is longer than 1024 bytes");
  }

  bool start_object(size_t /*size*/) override {
    if (InList()) {
      fault = "more than one list of objects";
      if (element_ != 0 || (elements != 0 && list_ != name_)) return false;
      list_ = name_;
      element_ = ++elements;
    }
    return Open(false);
  }

  bool end_object() override {
    Close();
    if (InList()) element_ = 0;
    return true;
  }

  bool start_array(size_t /*size*/) override { return Open(true); }
  bool end_array() override { return Close(); }

 private:
  struct Container {
    bool is_list;
    size_t name_size;
  };

  bool InList() const { return !open_.empty() && open_.back().is_list; }

  bool PastLimit(std::string_view what) {
    fault = what;
    is_past_limit = true;
    return false;
  }

  bool Open(bool is_list) {
    fault = "not a JSON object";
    open_.push_back({is_list, name_.size()});
    return open_.size() <= kMaxDepth || PastLimit("values are nested more than 32 deep");
  }

  bool Close() {
    name_.resize(open_.back().name_size);
    open_.pop_back();
    return true;
  }

  bool Value(const std::string& text) {
    const auto [place, is_new] = places_.try_emplace(name_, columns.size());
    if (is_new) columns.push_back(name_);
    if (InList() && !fields.empty() && fields.back().column == place->second &&
        fields.back().element == element_) {
      (fields.back().value += Catalog::kValueSeparator) += text;
    } else {
      fields.push_back({place->second, element_, text});
    }
    return columns.size() <= kMaxColumns || PastLimit("there are more than 10000 different keys");
  }

  absl::flat_hash_map<std::string, size_t> places_;
  std::vector<Container> open_;
  std::string name_;
  std::string list_;
  size_t element_ = 0;
};

class JsonReader {
 public:
  JsonReader(const TextFile& file, RowSink& sink) : file_(file), sink_(sink) {}

  // Objects may leave keys out, so the first lines are held until they have shown the columns.
  absl::Status Add(std::string_view line, const Place& place) {
    line = absl::StripAsciiWhitespace(line);
    if (line.empty()) return absl::OkStatus();
    if (started_) return Emit(line, place);
    if (!flattener_.Parse(line) && flattener_.is_past_limit) return place.Error(flattener_.fault);
    held_.emplace_back(line, place);
    held_bytes_ += line.size();
    return held_.size() < kLinesForColumns && held_bytes_ < TextFile::kMaxLineBytes
               ? absl::OkStatus()
               : Release();
  }

  absl::Status Release() {
    started_ = true;
    if (flattener_.columns.empty())
      return file_.Error("this is not JSON Lines, which has a whole object on each line");
    for (const auto& [line, place] : std::exchange(held_, {}))
      SPARE_RETURN_IF_ERROR(Emit(line, place));
    return absl::OkStatus();
  }

 private:
  absl::Status Emit(std::string_view line, const Place& place) {
    const bool parsed = flattener_.Parse(line);
    if (flattener_.is_past_limit) return place.Error(flattener_.fault);
    if (row_.size() != flattener_.columns.size()) {
      row_.resize(flattener_.columns.size());
      SPARE_RETURN_IF_ERROR(WithContext(sink_.SetColumns(flattener_.columns), file_.name()));
    }
    if (!parsed) return sink_.AddUnreadable(flattener_.fault, Quoted(line), place);

    std::vector<Field>& fields = flattener_.fields;
    std::ranges::stable_sort(fields, {}, &Field::element);
    auto next = fields.begin();
    const auto clear = [&](const Field& field) { row_[field.column] = {}; };
    for (; next != fields.end() && next->element == 0; ++next) row_[next->column] = next->value;
    for (size_t element = 1; element <= std::max<size_t>(flattener_.elements, 1); ++element) {
      const auto first = next;
      for (; next != fields.end() && next->element == element; ++next)
        row_[next->column] = next->value;
      SPARE_RETURN_IF_ERROR(sink_.Add(row_, place));
      std::for_each(first, next, clear);
    }
    std::ranges::for_each(fields, clear);
    return absl::OkStatus();
  }

  const TextFile& file_;
  RowSink& sink_;
  Flattener flattener_;
  std::vector<std::string_view> row_;
  std::vector<std::pair<std::string, Place>> held_;
  size_t held_bytes_ = 0;
  bool started_ = false;
};

}  // namespace

absl::Status ReadJsonLines(TextFile& file, RowSink& sink) {
  JsonReader reader(file, sink);
  SPARE_RETURN_IF_ERROR(file.ForEachLine(
      [&](std::string_view line, const Place& place) { return reader.Add(line, place); }));
  return reader.Release();
}

}  // namespace spare
