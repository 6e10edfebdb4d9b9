#include <expat.h>

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "core/catalog.h"
#include "core/status.h"
#include "core/text.h"
#include "data/formats/table.h"

namespace spare {
namespace {

constexpr size_t kMaxDepth = 32;

std::string_view WithoutPrefix(std::string_view name) { return name.substr(name.rfind(':') + 1); }

class XmlReader {
 public:
  XmlReader(TextFile& file, RowSink& sink) : file_(file), sink_(sink) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* name, const char** attributes) {
          Handle(self,
                 [&](XmlReader& reader) { return reader.Start(WithoutPrefix(name), attributes); });
        },
        [](void* self, const char* name) {
          Handle(self, [&](XmlReader& reader) { return reader.End(WithoutPrefix(name) != name); });
        });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      Handle(self,
             [&](XmlReader& reader) { return reader.Text({text, static_cast<size_t>(size)}); });
    });
  }

  absl::Status Read() {
    file_.Consume(file_.text().find('<'));  // A declaration must come first.
    for (bool more = true; more;) {
      SPARE_ASSIGN_OR_RETURN(more, file_.ReadMore(place().number));
      const std::string_view text = file_.text();
      if (XML_Parse(parser_.get(), text.data(), static_cast<int>(text.size()), more ? 0 : 1) !=
          XML_STATUS_OK) {
        SPARE_RETURN_IF_ERROR(status_);
        return place().Error(absl::StrCat("the XML is cut off or malformed: ",
                                          XML_ErrorString(XML_GetErrorCode(parser_.get()))));
      }
      file_.Consume(text.size());
    }
    return columns_.empty() ? file_.Error("the XML has no <item>, <entry> or <product> elements")
                            : absl::OkStatus();
  }

 private:
  // No exception may pass through Expat.
  static void Handle(void* self, absl::FunctionRef<absl::Status(XmlReader&)> handle) {
    auto& reader = *static_cast<XmlReader*>(self);
    if (reader.status_.ok())
      reader.status_ = Catching("reading XML", [&] { return handle(reader); });
    if (!reader.status_.ok()) XML_StopParser(reader.parser_.get(), XML_FALSE);
  }

  Place place() const { return {file_.name(), XML_GetCurrentLineNumber(parser_.get())}; }

  absl::Status Start(std::string_view name, const char** attributes) {
    if (++depth_ > kMaxDepth) return place().Error("the XML is nested over 32 deep");
    text_.clear();
    if (!paths_.empty()) {
      paths_.push_back(absl::StrCat(paths_.back(), paths_.size() > 1 ? "." : "", name));
      for (; *attributes != nullptr; attributes += 2) {  // Atom's links.
        if (std::string_view(*attributes) == "href") text_ = attributes[1];
      }
    } else if (IsAmong(absl::AsciiStrToLower(name), "item entry product")) {
      paths_.emplace_back();
    }
    return absl::OkStatus();
  }

  absl::Status Text(std::string_view text) {
    if (paths_.size() < 2) return absl::OkStatus();
    text_ += text;
    return (row_bytes_ += text.size()) > TextFile::kMaxLineBytes
               ? place().Error("the item is longer than 16 MiB")
               : absl::OkStatus();
  }

  absl::Status End(bool has_prefix) {
    --depth_;
    if (paths_.empty()) return absl::OkStatus();
    const std::string path = std::move(paths_.back());
    paths_.pop_back();
    if (paths_.empty()) return AddRow();
    const std::string text(absl::StripAsciiWhitespace(std::exchange(text_, "")));
    if (text.empty()) return absl::OkStatus();
    const auto [column, is_new] = places_.try_emplace(path, columns_.size());
    if (is_new) columns_.push_back(path);
    if (columns_.size() > kMaxColumns)
      return place().Error("the XML has over 10,000 kinds of element");
    values_.resize(columns_.size());
    std::string& value = values_[column->second];
    // A feed's <g:id> takes the place of Atom's own <id>, and likewise for a title or a link.
    have_prefixes_.resize(columns_.size());
    if (value.empty() || (has_prefix && !have_prefixes_[column->second])) {
      value.clear();
      have_prefixes_[column->second] = has_prefix;
    }
    if (value == text || has_prefix != have_prefixes_[column->second]) return absl::OkStatus();
    if (!value.empty()) value += Catalog::kValueSeparator;
    value += text;
    return absl::OkStatus();
  }

  absl::Status AddRow() {
    if (std::exchange(announced_, columns_.size()) < columns_.size())
      SPARE_RETURN_IF_ERROR(WithContext(sink_.SetColumns(columns_), file_.name()));
    if (std::exchange(row_bytes_, 0) == 0) return absl::OkStatus();
    SPARE_RETURN_IF_ERROR(
        sink_.Add(std::vector<std::string_view>(values_.begin(), values_.end()), place()));
    for (std::string& value : values_) value.clear();
    return absl::OkStatus();
  }

  TextFile& file_;
  RowSink& sink_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreate("UTF-8"),
                                                                       XML_ParserFree};
  absl::Status status_;
  size_t depth_ = 0;
  std::vector<std::string> paths_;  // Of the open item, and of each open element in it.
  std::string text_;
  size_t row_bytes_ = 0;
  std::vector<std::string> columns_;
  absl::flat_hash_map<std::string, size_t> places_;
  size_t announced_ = 0;
  std::vector<std::string> values_;
  std::vector<bool> have_prefixes_;  // Whether each came from an element with one.
};

}  // namespace

absl::Status ReadXml(TextFile& file, RowSink& sink) { return XmlReader(file, sink).Read(); }

}  // namespace spare
