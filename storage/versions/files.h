#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace spare {

// Fails with NotFound if there is no such file.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);

// Returns once `contents` are on the disk.
absl::Status WriteFileDurably(const std::filesystem::path& path, std::string_view contents);

// Replaces the text of an existing file without asking for new space, unless it has to grow, and
// pads it with spaces to its old length. It is not atomic, so it is only for a full disk.
absl::Status OverwriteDurably(const std::filesystem::path& path, std::string text);

// Renames atomically, and returns once the new name is on the disk.
absl::Status RenameDurably(const std::filesystem::path& from, const std::filesystem::path& to);

// Returns once a folder's entries are on the disk.
absl::Status SyncFolder(const std::filesystem::path& folder);

// In lower-case hexadecimal.
absl::StatusOr<std::string> Sha256OfFile(const std::filesystem::path& path);
std::string Sha256(std::string_view bytes);

// A lock between processes, released when destroyed or when its process dies.
class FileLock {
 public:
  // Locks a folder, which may be read-only. Gives AlreadyExists at once if another lock is in the
  // way.
  static absl::StatusOr<FileLock> TryFolder(const std::filesystem::path& folder, bool shared);

  // Waits for an exclusive lock, creating the file if need be.
  static absl::StatusOr<FileLock> Acquire(const std::filesystem::path& path);

  FileLock(FileLock&& other) noexcept;
  FileLock& operator=(FileLock&&) = delete;
  ~FileLock();

 private:
  explicit FileLock(int descriptor) : descriptor_(descriptor) {}

  int descriptor_;
};

}  // namespace spare
