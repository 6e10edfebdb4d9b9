#include "server/transport/http_routes.h"

#include "server/api/reply_writer.h"
#include "server/transport/openapi.h"

namespace spare {
namespace {

constexpr char kConsole[] =
#include "server/transport/console.html.inc"
    ;

}  // namespace

HttpReply HttpReply::Of(const absl::Status& error) {
  using enum absl::StatusCode;
  static const std::map<absl::StatusCode, int> kStatuses = {
      {kInvalidArgument, 400}, {kUnauthenticated, 401}, {kPermissionDenied, 403},
      {kNotFound, 404},        {kAborted, 409},         {kResourceExhausted, 429},
      {kCancelled, 499},       {kUnavailable, 503}};
  v1::Error message;
  message.set_code(error.raw_code());
  message.set_message(error.message());
  return {.status = kStatuses.contains(error.code()) ? kStatuses.at(error.code()) : 500,
          .body = {{ToJson(message)}}};
}

HttpRoutes::HttpRoutes(const Api& api, const std::map<std::string, Page>& pages)
    : api_(api), pages_(pages.begin(), pages.end()) {
  pages_["/openapi.json"] = {"application/json", OpenApiDescription()};
  pages_["/"] = pages_["/console"] = {"text/html; charset=utf-8", kConsole};
  pages_["/healthz"] = {"text/plain", "ok\n"};
  for (size_t method = 0; method < kMethodNames.size(); ++method)
    calls_[PathOf(kMethodNames[method])] = static_cast<Method>(method);
}

std::optional<Method> HttpRoutes::FindCall(std::string_view path) const {
  const auto found = calls_.find(path);
  return found == calls_.end() ? std::nullopt : std::optional(found->second);
}

HttpReply HttpRoutes::Get(std::string_view path) const {
  if (path == "/readyz") {
    return api_.IsReady() ? HttpReply{200, "text/plain", {{"ready\n"}}}
                          : HttpReply{503, "text/plain", {{"not ready\n"}}};
  }
  const auto page = pages_.find(path);
  if (page == pages_.end()) return NotFound();
  return {200, page->second.content_type, {{page->second.body}}};
}

HttpReply HttpRoutes::NotFound() {
  return HttpReply::Of(
      absl::NotFoundError("there is no such call; /openapi.json lists them, and all are POST"));
}

}  // namespace spare
