#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace arrow::io {
class RandomAccessFile;
}

// Objects in S3 or its like, named as s3://BUCKET/KEY. An object or a bucket that is absent gives
// NotFound, and any other failure Unavailable. Safe to call from several threads.
namespace spare::objects {

inline bool IsUrl(std::string_view location) { return location.starts_with("s3://"); }

// Sets AWS variables that the user has not. Call it before the process has a second thread.
void SetDefaults();

// The custom endpoint, if one is set.
std::string Endpoint();

struct Object {
  std::string url;
  absl::Time written;  // By the storage's clock.
};

absl::StatusOr<Object> Find(const std::string& url);

// All that are below `folder`, in the order of their names.
absl::StatusOr<std::vector<Object>> List(const std::string& folder);

absl::StatusOr<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& url);
absl::StatusOr<std::string> Read(const std::string& url);
absl::Status Download(const std::string& url, const std::filesystem::path& file);

// An object appears whole or not at all.
absl::Status Write(const std::string& url, std::string_view bytes);
absl::Status Upload(const std::filesystem::path& file, const std::string& url);

absl::Status Delete(const std::string& url);
absl::Status DeleteFolder(const std::string& folder);

// Must follow the last use, and come before the process exits, or the AWS library may crash.
void Disconnect();

}  // namespace spare::objects
