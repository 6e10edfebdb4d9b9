#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"

namespace spare {

// An open file of lines, which this process has locked against other writers. The lock ends when it
// is destroyed, or when the process dies.
class LineFile {
 public:
  // Creates the file if need be, and waits for its lock. It may be a pipe.
  static absl::StatusOr<std::shared_ptr<LineFile>> Open(const std::filesystem::path& path);

  // Null if the file is gone, or a writer has it.
  static std::shared_ptr<LineFile> OpenIfIdle(const std::filesystem::path& path);

  LineFile(const LineFile&) = delete;
  ~LineFile();

  // After a failure, a regular file is as it was. Not for two threads at once.
  absl::Status Append(std::string_view lines);

  bool IsDeleted() const;

  // Returns once all that was appended is on the disk.
  absl::Status Sync() const;

  // Drops the start of a line that a killed writer left, and returns the bytes that remain.
  absl::StatusOr<size_t> DropPartialLine();

 private:
  LineFile(std::filesystem::path path, int descriptor)
      : path_(std::move(path)), descriptor_(descriptor) {}

  absl::Status Failed() const;

  std::filesystem::path path_;
  int descriptor_;
};

}  // namespace spare
