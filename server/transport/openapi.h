#pragma once

#include <string>
#include <string_view>

namespace spare {

// The HTTP path of a gRPC method: /v1/batch-recommend for BatchRecommend.
std::string PathOf(std::string_view method);

// An OpenAPI description of the HTTP API as JSON, made from the protos.
std::string OpenApiDescription();

}  // namespace spare
