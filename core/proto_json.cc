#include "core/proto_json.h"

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "core/status.h"
#include "core/text.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/util/time_util.h"
#include "nlohmann/json.hpp"

namespace spare {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Json = nlohmann::json;

// The reader keeps several copies of a token, so a large body is not read to its end.
constexpr size_t kMostBytes = size_t{4} << 20;

constexpr std::string_view kObject = "an object, in { }";
constexpr std::string_view kList = "a list, in [ ]";
constexpr std::string_view kString = "a string, in quotes";
constexpr std::string_view kBoolean = "true or false";
constexpr std::string_view kNumber = "a number";
constexpr std::string_view kWholeNumber = "a whole number of 32 bits";
constexpr std::string_view kTime = "a time such as \"2026-05-01T09:30:00Z\"";

bool IsTime(const FieldDescriptor& field) {
  return field.message_type()->well_known_type() == Descriptor::WELLKNOWNTYPE_TIMESTAMP;
}

std::string_view KindOfOne(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return IsTime(field) ? kTime : kObject;
    case FieldDescriptor::CPPTYPE_BOOL:
      return kBoolean;
    case FieldDescriptor::CPPTYPE_INT32:
      return kWholeNumber;
    case FieldDescriptor::CPPTYPE_FLOAT:
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return kNumber;
    default:
      return kString;
  }
}

// Proto JSON takes a number in quotes too.
bool IsNumberOfKind(std::string_view text, std::string_view kind) {
  double number = 0;
  if ((kind != kNumber && kind != kWholeNumber) || !absl::SimpleAtod(text, &number)) return false;
  return kind == kNumber || (number == std::trunc(number) && std::abs(number) <= INT32_MAX);
}

class Checker : public nlohmann::json_sax<Json> {
 public:
  Checker(const Descriptor& type, std::string_view whole) : type_(type), whole_(whole) {}

  const absl::Status& status() const { return status_; }

  bool null() override { return (!open_.empty() && open_.back().message != nullptr) || Is("null"); }
  bool boolean(bool value) override { return Is(value ? "true" : "false", kBoolean); }
  bool number_integer(number_integer_t value) override { return Number(absl::StrCat(value)); }
  bool number_unsigned(number_unsigned_t value) override { return Number(absl::StrCat(value)); }
  bool number_float(number_float_t /*value*/, const string_t& text) override {
    return Number(text);
  }
  bool string(string_t& value) override {
    google::protobuf::Timestamp time;
    const bool fits = Wanted() == kTime ? google::protobuf::util::TimeUtil::FromString(value, &time)
                                        : IsNumberOfKind(value, Wanted());
    return Is("the string " + Quoted(value), fits ? Wanted() : kString) && IsInEnum(value);
  }
  bool binary(binary_t& /*value*/) override { return false; }
  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    return false;
  }

  bool start_object(size_t /*size*/) override {
    if (!Is("an object", kObject)) return false;
    const FieldDescriptor* field = open_.empty() ? nullptr : open_.back().field;
    if (field != nullptr && field->is_map()) {
      open_.push_back({.field = field->message_type()->map_value()});
    } else {
      open_.push_back({.message = field == nullptr ? &type_ : field->message_type()});
    }
    return true;
  }

  bool start_array(size_t /*size*/) override {
    if (!Is("a list", kList)) return false;
    open_.push_back({.field = open_.back().field, .is_list = true});
    return true;
  }

  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(string_t& key) override {
    Container& object = open_.back();
    if (object.message == nullptr) {
      object.place = "[" + Quoted(key) + "]";
      return true;
    }
    object.field = object.message->FindFieldByName(key);
    if (object.field == nullptr) object.field = object.message->FindFieldByCamelcaseName(key);
    object.place = object.field == nullptr ? "" : absl::StrCat(".", object.field->name());
    if (object.field != nullptr) return true;
    std::string names;
    for (int i = 0; i < object.message->field_count(); ++i)
      absl::StrAppend(&names, i == 0 ? "" : ", ", object.message->field(i)->name());
    status_ = BadInput(Path(), " has no field ", Quoted(key), "; its fields are ", names);
    return false;
  }

 private:
  // An open message, list or map.
  struct Container {
    const Descriptor* message = nullptr;
    const FieldDescriptor* field = nullptr;  // That of the next value.
    bool is_list = false;
    size_t count = 0;
    std::string place;  // Of the latest value, as in ".k" or "[2]".
  };

  std::string_view Wanted() const {
    if (open_.empty()) return kObject;
    const FieldDescriptor& field = *open_.back().field;
    return field.is_repeated() && !field.is_map() && !open_.back().is_list ? kList
                                                                           : KindOfOne(field);
  }

  std::string Path() const {
    std::string path;
    for (const Container& container : open_) path += container.place;
    return path.empty() ? std::string(whole_) : path.substr(1);
  }

  // Takes the next value, which is described as `given`. Returns whether it is of the wanted kind.
  bool Is(std::string_view given, std::string_view kind = "") {
    if (!open_.empty() && open_.back().is_list)
      open_.back().place = absl::StrCat("[", open_.back().count++, "]");
    if (kind != Wanted()) status_ = BadInput(Path(), " must be ", Wanted(), ", not ", given);
    return status_.ok();
  }

  bool Number(const std::string& text) {
    const bool fits = IsNumberOfKind(text, Wanted()) || (Wanted() == kString && Enum() != nullptr);
    return Is("the number " + text.substr(0, 60), fits ? Wanted() : "");
  }

  // That of the latest value's field, if it has one.
  const google::protobuf::EnumDescriptor* Enum() const { return open_.back().field->enum_type(); }

  bool IsInEnum(const std::string& name) {
    if (Enum() == nullptr || Enum()->FindValueByName(name) != nullptr) return true;
    std::string names;
    for (int i = 0; i < Enum()->value_count(); ++i)
      absl::StrAppend(&names, i == 0 ? "" : ", ", Enum()->value(i)->name());
    status_ = BadInput(Path(), " cannot be ", Quoted(name), "; its values are ", names);
    return false;
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  const Descriptor& type_;
  std::string_view whole_;
  std::vector<Container> open_;
  absl::Status status_;
};

}  // namespace

absl::Status ParseJson(std::string_view json, std::string_view whole,
                       google::protobuf::Message& message) {
  absl::Status status = google::protobuf::json::JsonStringToMessage(json, &message);
  if (status.ok()) return status;
  Checker checker(*message.GetDescriptor(), whole);
  Json::sax_parse(json.substr(0, kMostBytes), &checker);
  SPARE_RETURN_IF_ERROR(checker.status());
  std::string text = Printable(status.message().substr(0, 500));
  absl::RemoveExtraAsciiWhitespace(&text);
  return BadInput(text.starts_with("invalid JSON") ? "" : "invalid JSON: ", text);
}

}  // namespace spare
