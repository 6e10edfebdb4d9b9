#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "server/transport/listener.h"

namespace spare {

struct HttpReply {
  // An error as JSON, with the HTTP status that goes with its code.
  static HttpReply Of(const absl::Status& error);

  int status = 200;
  std::string_view content_type = "application/json";
  Reply body;
};

// What each path of the HTTP server stands for. Safe to call from several threads.
class HttpRoutes {
 public:
  // The Api must outlive this.
  HttpRoutes(const Api& api, const std::map<std::string, Page>& pages);

  // The call that a POST to `path` makes, if any.
  std::optional<Method> FindCall(std::string_view path) const;

  // The answer to a GET of `path`, or 404. It refers to this object.
  HttpReply Get(std::string_view path) const;

  static HttpReply NotFound();

 private:
  const Api& api_;
  std::map<std::string, Method, std::less<>> calls_;
  std::map<std::string, Page, std::less<>> pages_;
};

}  // namespace spare
