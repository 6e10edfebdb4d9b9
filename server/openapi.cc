#include "server/openapi.h"

#include "absl/strings/ascii.h"
#include "google/protobuf/descriptor.h"
#include "nlohmann/json.hpp"
#include "spare/v1/catalog.pb.h"
#include "spare/v1/recommender.pb.h"

namespace spare {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Json = nlohmann::json;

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
      for (int i = 0; i < field.enum_type()->value_count(); ++i)
        schema["enum"].push_back(field.enum_type()->value(i)->name());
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
    }
    schemas[name] = {{"type", "object"}, {"properties", properties}};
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
  for (const Descriptor* member :
       {v1::RecommendRequest::descriptor(), v1::ItemUpdate::descriptor()}) {
    const google::protobuf::ServiceDescriptor& service = *member->file()->service(0);
    for (int i = 0; i < service.method_count(); ++i) {
      const google::protobuf::MethodDescriptor& method = *service.method(i);
      Json& operation = paths[PathOf(method.name())]["post"];
      operation = {{"operationId", method.name()},
                   {"tags", {service.name()}},
                   {"requestBody", content(method.input_type(), "The request.")},
                   {"responses",
                    {{"200", content(method.output_type(), "The reply.")},
                     {"default",
                      content(v1::Error::descriptor(), "An error, with its gRPC status code.")}}}};
      if (service.name() == "Catalog") operation["security"][0]["adminToken"] = Json::array();
    }
  }
  const Json description = {
      {"openapi", "3.0.3"},
      {"info", {{"title", "spare"}, {"version", SPARE_VERSION}}},
      {"paths", paths},
      {"components",
       {{"schemas", schemas},
        {"securitySchemes", {{"adminToken", {{"type", "http"}, {"scheme", "bearer"}}}}}}}};
  return description.dump(2) + "\n";
}

}  // namespace spare
