#include "storage/objects/connection.h"

#include <cstdlib>
#include <map>
#include <mutex>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "arrow/filesystem/s3fs.h"
#include "storage/objects/objects.h"
#include "storage/objects/proxy.h"

namespace spare::objects {
namespace {

std::string FirstSet(const char* name, const char* other) {
  for (const char* value : {std::getenv(name), std::getenv(other)}) {
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

// The AWS library would take no notice of the usual variables.
arrow::Status SetProxy(const std::string& bucket, arrow::fs::S3Options& options) {
  const std::string proxy = options.scheme == "https" ? FirstSet("https_proxy", "HTTPS_PROXY")
                                                      : FirstSet("http_proxy", "HTTP_PROXY");
  const std::string host =
      options.endpoint_override.empty()
          ? absl::StrCat(bucket, ".s3.", options.region, ".amazonaws.com")
          : options.endpoint_override.substr(0, options.endpoint_override.find('/'));
  if (proxy.empty() || IsExempt(host, FirstSet("no_proxy", "NO_PROXY"))) return arrow::Status::OK();
  const auto parsed = arrow::fs::S3ProxyOptions::FromUri(
      absl::StrContains(proxy, "://") ? proxy : "http://" + proxy);
  // Arrow's message would repeat any password.
  if (!parsed.ok())
    return arrow::Status::Invalid("the proxy must be http://[USER:PASSWORD@]HOST:PORT");
  options.proxy_options = *parsed;
  if (parsed->port < 0) options.proxy_options.port = parsed->scheme == "https" ? 443 : 80;
  return arrow::Status::OK();
}

std::mutex mutex;
std::map<std::string, std::shared_ptr<arrow::fs::FileSystem>> connections;

}  // namespace

std::string Endpoint() { return FirstSet("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"); }

void SetDefaults() {
  // By default, the AWS library puts a checksum after each upload, which much other storage
  // refuses. A version's files are read back and compared in any case.
  if (Endpoint().empty()) return;
  for (const char* name : {"AWS_REQUEST_CHECKSUM_CALCULATION", "AWS_RESPONSE_CHECKSUM_VALIDATION"})
    setenv(name, "when_required", /*replace=*/0);
}

arrow::Result<std::shared_ptr<arrow::fs::FileSystem>> Connect(const std::string& bucket) {
  const std::scoped_lock lock(mutex);
  std::shared_ptr<arrow::fs::FileSystem>& connection = connections[bucket];
  if (connection != nullptr) return connection;
  if (!arrow::fs::IsS3Initialized())
    ARROW_RETURN_NOT_OK(arrow::fs::InitializeS3({.log_level = arrow::fs::S3LogLevel::Off}));

  auto options = arrow::fs::S3Options::Defaults();
  const std::string endpoint = Endpoint();
  std::string_view host = absl::StripSuffix(endpoint, "/");
  options.scheme = absl::ConsumePrefix(&host, "http://") ? "http" : "https";
  options.endpoint_override = absl::StripPrefix(host, "https://");
  options.region = FirstSet("AWS_REGION", "AWS_DEFAULT_REGION");
  if (options.region.empty() && !endpoint.empty()) options.region = "us-east-1";
  if (options.region.empty()) {  // Arrow asks for it without any proxy.
    const arrow::Status asked = arrow::fs::ResolveS3BucketRegion(bucket).Value(&options.region);
    if (!asked.ok()) return asked.WithMessage(asked.message(), "; set AWS_REGION");
  }
  ARROW_RETURN_NOT_OK(SetProxy(bucket, options));
  options.tls_ca_file_path = FirstSet("AWS_CA_BUNDLE", "SSL_CERT_FILE");
  options.connect_timeout = 2;
  options.request_timeout = 10;  // Without a byte.
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(3);
  options.allow_delayed_open = true;  // A small object is one request.
  options.background_writes = false;  // Or a large one could pile up in memory.
  ARROW_ASSIGN_OR_RAISE(connection, arrow::fs::S3FileSystem::Make(options));
  return connection;
}

void Disconnect() {
  const std::scoped_lock lock(mutex);
  connections.clear();
  if (arrow::fs::IsS3Initialized()) arrow::fs::FinalizeS3().Warn();
}

}  // namespace spare::objects
