#include "objects/connection.h"

#include <cstdlib>
#include <map>
#include <mutex>

#include "absl/strings/strip.h"
#include "arrow/filesystem/s3fs.h"
#include "objects/objects.h"

namespace spare::objects {
namespace {

std::string FirstSet(const char* name, const char* other) {
  for (const char* value : {std::getenv(name), std::getenv(other)}) {
    if (value != nullptr && *value != '\0') return value;
  }
  return "";
}

std::mutex mutex;
std::map<std::string, std::shared_ptr<arrow::fs::FileSystem>> connections;

}  // namespace

std::string Endpoint() { return FirstSet("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"); }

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
  if (options.region.empty()) {
    ARROW_ASSIGN_OR_RAISE(options.region, endpoint.empty()
                                              ? arrow::fs::ResolveS3BucketRegion(bucket)
                                              : std::string("us-east-1"));
  }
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
