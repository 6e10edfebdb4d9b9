#include "storage/versions/files.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/log/absl_check.h"
#include "absl/strings/escaping.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kFileMode = 0666;

absl::Status Failed(std::string_view action, const fs::path& path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat("cannot ", action, " ", Printable(path.string())));
}

absl::Status ReadPieces(const fs::path& path, absl::FunctionRef<void(std::string_view)> take) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return Failed("read", path);
  const absl::Cleanup closer = [file] { close(file); };
  std::string buffer(size_t{1} << 16, 0);
  while (true) {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file, buffer.data(), buffer.size()));
    if (count < 0) return Failed("read", path);
    if (count == 0) return absl::OkStatus();
    take(std::string_view(buffer).substr(0, count));
  }
}

class Hasher {
 public:
  Hasher() { ABSL_CHECK(EVP_DigestInit(context_.get(), EVP_sha256())); }

  void Add(std::string_view bytes) {
    ABSL_CHECK(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
  }

  std::string Finish() {
    std::string digest(SHA256_DIGEST_LENGTH, 0);
    ABSL_CHECK(EVP_DigestFinal(context_.get(), reinterpret_cast<uint8_t*>(digest.data()), nullptr));
    return absl::BytesToHexString(digest);
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free};
};

}  // namespace

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  std::string contents;
  SPARE_RETURN_IF_ERROR(ReadPieces(path, [&](std::string_view piece) { contents += piece; }));
  return contents;
}

absl::Status WriteFileDurably(const fs::path& path, std::string_view contents) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, kFileMode);
  if (file < 0) return Failed("write", path);
  const absl::Cleanup closer = [file] { close(file); };
  while (!contents.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(file, contents.data(), contents.size()));
    if (count < 0) return Failed("write", path);
    contents.remove_prefix(count);
  }
  // EINVAL: a pipe or a terminal, which has nothing to sync.
  return fsync(file) == 0 || errno == EINVAL ? absl::OkStatus() : Failed("write", path);
}

absl::Status OverwriteDurably(const fs::path& path, std::string text) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  if (file < 0) return Failed("write", path);
  const absl::Cleanup closer = [file] { close(file); };
  const size_t old_size = std::max<off_t>(lseek(file, 0, SEEK_END), 0);
  text.resize(std::max(text.size(), old_size), ' ');
  const auto write_at = [file](std::string_view bytes, size_t offset) {
    errno = ENOSPC;  // A short write sets none.
    return pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(offset)) ==
           std::ssize(bytes);
  };
  // It grows by spaces first, so that the old text stays whole if it cannot.
  return write_at(std::string(text.size() - old_size, ' '), old_size) && write_at(text, 0) &&
                 fsync(file) == 0
             ? absl::OkStatus()
             : Failed("write", path);
}

absl::Status RenameDurably(const fs::path& from, const fs::path& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return Failed("create", to);
  return SyncFolder(to.parent_path());
}

absl::Status SyncFolder(const fs::path& folder) {
  const int file = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (file < 0) return Failed("open", folder);
  const absl::Cleanup closer = [file] { close(file); };
  return fsync(file) == 0 ? absl::OkStatus() : Failed("write", folder);
}

absl::StatusOr<std::string> Sha256OfFile(const fs::path& path) {
  Hasher hasher;
  SPARE_RETURN_IF_ERROR(ReadPieces(path, [&](std::string_view piece) { hasher.Add(piece); }));
  return hasher.Finish();
}

std::string Sha256(std::string_view bytes) {
  Hasher hasher;
  hasher.Add(bytes);
  return hasher.Finish();
}

absl::StatusOr<FileLock> FileLock::Acquire(const fs::path& path) {
  FileLock lock(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kFileMode));
  if (lock.descriptor_ < 0) return Failed("write", path);
  if (TEMP_FAILURE_RETRY(flock(lock.descriptor_, LOCK_EX)) != 0) return Failed("lock", path);
  return lock;
}

absl::StatusOr<FileLock> FileLock::TryFolder(const fs::path& folder, bool shared) {
  FileLock lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (lock.descriptor_ < 0) return Failed("open", folder);
  if (flock(lock.descriptor_, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return lock;
  return errno == EWOULDBLOCK ? absl::AlreadyExistsError("it is locked") : Failed("lock", folder);
}

FileLock::FileLock(FileLock&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

FileLock::~FileLock() {
  if (descriptor_ >= 0) close(descriptor_);
}

}  // namespace spare
