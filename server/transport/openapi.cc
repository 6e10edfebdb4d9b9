#include "server/transport/openapi.h"

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/compiler/parser.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/timestamp.pb.h"
#include "nlohmann/json.hpp"

namespace spare {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Json = nlohmann::json;

constexpr char kRecommenderProto[] =
#include "proto/spare/v1/recommender.proto.inc"
    ;
constexpr char kCatalogProto[] =
#include "proto/spare/v1/catalog.proto.inc"
    ;

constexpr char kEventsProto[] =
#include "proto/spare/v1/events.proto.inc"
    ;

// The descriptors that are compiled in lack the comments, so the protos' text is parsed again.
const google::protobuf::ServiceDescriptor& ServiceIn(std::string_view text, const char* name,
                                                     google::protobuf::DescriptorPool& pool) {
  google::protobuf::io::ArrayInputStream stream(text.data(), static_cast<int>(text.size()));
  google::protobuf::io::Tokenizer tokens(&stream, nullptr);
  google::protobuf::FileDescriptorProto file;
  ABSL_CHECK(google::protobuf::compiler::Parser().Parse(&tokens, &file));
  file.set_name(name);
  return *pool.BuildFile(file)->service(0);
}

// The comment above a part of a proto, as one line.
std::string CommentOn(const auto& part) {
  google::protobuf::SourceLocation location;
  part.GetSourceLocation(&location);
  std::string text = absl::StrReplaceAll(location.leading_comments, {{"\n", " "}});
  absl::RemoveExtraAsciiWhitespace(&text);
  return text;
}

// Adds the schemas of a message and of all within it, and returns a reference to its own.
Json Refer(const Descriptor& message, Json& schemas);

Json ValueSchema(const FieldDescriptor& field, Json& schemas) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      if (field.message_type()->well_known_type() == Descriptor::WELLKNOWNTYPE_TIMESTAMP)
        return {{"type", "string"}, {"format", "date-time"}};
      return Refer(*field.message_type(), schemas);
    case FieldDescriptor::CPPTYPE_ENUM: {
      Json schema = {{"type", "string"}};
      for (int i = 0; i < field.enum_type()->value_count(); ++i) {
        schema["enum"].push_back(field.enum_type()->value(i)->name());
        schema["x-enum-descriptions"].push_back(CommentOn(*field.enum_type()->value(i)));
      }
      return schema;
    }
    case FieldDescriptor::CPPTYPE_STRING:
      return {{"type", "string"}};
    case FieldDescriptor::CPPTYPE_BOOL:
      return {{"type", "boolean"}};
    case FieldDescriptor::CPPTYPE_FLOAT:
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return {{"type", "number"}, {"format", field.cpp_type_name()}};
    default:
      return {{"type", "integer"}};
  }
}

Json Refer(const Descriptor& message, Json& schemas) {
  const std::string name(message.name());
  if (!schemas.contains(name)) {
    Json properties = Json::object();
    for (int i = 0; i < message.field_count(); ++i) {
      const FieldDescriptor& field = *message.field(i);
      Json& schema = properties[std::string(field.name())];
      if (field.is_map()) {
        schema = {
            {"type", "object"},
            {"additionalProperties", ValueSchema(*field.message_type()->map_value(), schemas)}};
      } else if (field.is_repeated()) {
        schema = {{"type", "array"}, {"items", ValueSchema(field, schemas)}};
      } else {
        schema = ValueSchema(field, schemas);
      }
      schema["description"] = CommentOn(field);
    }
    schemas[name] = {{"type", "object"}, {"properties", properties}};
    if (const std::string comment = CommentOn(message); !comment.empty())
      schemas[name]["description"] = comment;
  }
  return {{"$ref", "#/components/schemas/" + name}};
}

}  // namespace

std::string PathOf(std::string_view method) {
  std::string path = "/v1/";
  for (const char letter : method) {
    if (absl::ascii_isupper(letter) && !path.ends_with('/')) path += '-';
    path += absl::ascii_tolower(letter);
  }
  return path;
}

std::string OpenApiDescription() {
  Json schemas = Json::object();
  const auto content = [&](const Descriptor* message, const char* description) -> Json {
    return {{"description", description},
            {"content", {{"application/json", {{"schema", Refer(*message, schemas)}}}}}};
  };
  Json paths;
  google::protobuf::DescriptorPool pool;
  google::protobuf::FileDescriptorProto timestamp;
  google::protobuf::Timestamp::descriptor()->file()->CopyTo(&timestamp);
  pool.BuildFile(timestamp);
  for (const auto& [text, name] :
       {std::pair<std::string_view, const char*>(kRecommenderProto, "spare/v1/recommender.proto"),
        {kCatalogProto, "catalog"},
        {kEventsProto, "events"}}) {
    const google::protobuf::ServiceDescriptor& service = ServiceIn(text, name, pool);
    for (int i = 0; i < service.method_count(); ++i) {
      const google::protobuf::MethodDescriptor& method = *service.method(i);
      Json& operation = paths[PathOf(method.name())]["post"];
      operation = {{"operationId", method.name()},
                   {"description", CommentOn(method)},
                   {"tags", {service.name()}},
                   {"requestBody", content(method.input_type(), "The request.")},
                   {"responses",
                    {{"200", content(method.output_type(), "The reply.")},
                     {"default", content(pool.FindMessageTypeByName("spare.v1.Error"),
                                         "An error, with its gRPC status code.")}}}};
      if (service.name() == "Catalog") operation["security"][0]["adminToken"] = Json::array();
      if (service.name() == "Events") operation["security"][0]["eventsToken"] = Json::array();
    }
  }
  const Json bearer = {{"type", "http"}, {"scheme", "bearer"}};
  const Json description = {
      {"openapi", "3.0.3"},
      {"info", {{"title", "spare"}, {"version", SPARE_VERSION}}},
      {"paths", paths},
      {"components",
       {{"schemas", schemas},
        {"securitySchemes", {{"adminToken", bearer}, {"eventsToken", bearer}}}}}};
  return description.dump(2) + "\n";
}

}  // namespace spare
