#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/nested_rows.h"
#include "data/formats/table.h"
#include "data/formats/values.h"
#include "nlohmann/json.hpp"

namespace spare {
namespace {

using Json = nlohmann::json;

// Builds a record from each line. Arrow's JSON reader would give a column one type, and so refuse
// ids that are sometimes numbers, or change long ones.
class LineParser : public nlohmann::json_sax<Json> {
 public:
  explicit LineParser(NestedRows& rows) : rows_(rows) {}

  // Fails only for a line that is past a limit.
  absl::Status Parse(std::string_view line, const Place& place) {
    open_.clear();
    name_.clear();
    const bool parsed = line.starts_with('{') && Json::sax_parse(line, this);
    if (open_.size() > kMaxDepth) return place.Error(kTooDeep);
    if (!rows_.fault().empty()) return place.Error(rows_.fault());
    parsed ? rows_.EndRecord(place) : rows_.EndUnreadable(place, Quoted(line));
    return absl::OkStatus();
  }

  bool null() override { return Value(""); }
  bool boolean(bool value) override { return Value(value ? "true" : "false"); }
  bool number_integer(number_integer_t value) override { return Value(absl::StrCat(value)); }
  bool number_unsigned(number_unsigned_t value) override { return Value(absl::StrCat(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return Value(WithoutPointZero(text));
  }
  bool string(string_t& value) override { return Value(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

  bool key(string_t& key) override {
    name_.resize(open_.back().name_size);
    absl::StrAppend(&name_, name_.empty() ? "" : ".", key);
    return true;
  }

  bool start_object(size_t /*size*/) override {
    if (InList()) rows_.OpenElement();
    return Open(false);
  }

  bool end_object() override {
    Close();
    if (InList()) rows_.Close();
    return rows_.fault().empty();
  }

  bool start_array(size_t /*size*/) override {
    rows_.OpenList();
    return Open(true);
  }

  bool end_array() override {
    Close();
    rows_.Close();
    return true;
  }

 private:
  struct Container {
    bool is_list;
    size_t name_size;
  };

  bool InList() const { return !open_.empty() && open_.back().is_list; }

  bool Open(bool is_list) {
    open_.push_back({is_list, name_.size()});
    return open_.size() <= kMaxDepth && rows_.fault().empty();
  }

  void Close() {
    name_.resize(open_.back().name_size);
    open_.pop_back();
  }

  bool Value(std::string_view text) {
    rows_.Add(rows_.PathOf(name_), text);
    return rows_.fault().empty();
  }

  NestedRows& rows_;
  std::vector<Container> open_;
  std::string name_;
};

}  // namespace

absl::Status ReadJsonLines(TextFile& file, RowSink& sink) {
  NestedRows rows(sink);
  LineParser parser(rows);
  const auto flush = [&] {
    if (!rows.has_columns())
      return file.Error("this is not JSON Lines, which has a whole object on each line");
    SPARE_RETURN_IF_ERROR(rows.Announce(file.name()).status());
    return rows.Flush();
  };
  SPARE_RETURN_IF_ERROR(file.ForEachLine([&](std::string_view line, const Place& place) {
    line = absl::StripAsciiWhitespace(line);
    if (line.empty()) return absl::OkStatus();
    SPARE_RETURN_IF_ERROR(parser.Parse(line, place));
    return rows.is_full() ? flush() : absl::OkStatus();
  }));
  return flush();
}

}  // namespace spare
