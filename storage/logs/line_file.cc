#include "storage/logs/line_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

bool EndsMidLine(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  char last = '\n';
  file.seekg(-1, std::ios::end).get(last);
  return last != '\n';
}

}  // namespace

absl::StatusOr<std::shared_ptr<LineFile>> LineFile::Open(const std::filesystem::path& path) {
  while (true) {
    std::shared_ptr<LineFile> file(new LineFile(
        path, open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0640)));
    struct stat found = {};
    if (file->descriptor_ < 0 || fstat(file->descriptor_, &found) != 0) return file->Failed();
    if (!S_ISREG(found.st_mode)) return file;
    if (TEMP_FAILURE_RETRY(flock(file->descriptor_, LOCK_EX)) != 0) return file->Failed();
    if (file->IsDeleted()) continue;  // Another process took it for idle, and deleted it.
    if (EndsMidLine(path)) SPARE_RETURN_IF_ERROR(file->Append("\n"));
    return file;
  }
}

std::shared_ptr<LineFile> LineFile::OpenIfIdle(const std::filesystem::path& path) {
  std::shared_ptr<LineFile> file(new LineFile(path, open(path.c_str(), O_RDWR | O_CLOEXEC)));
  return file->descriptor_ >= 0 && flock(file->descriptor_, LOCK_EX | LOCK_NB) == 0 ? file
                                                                                    : nullptr;
}

LineFile::~LineFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

absl::Status LineFile::Append(std::string_view lines) {
  const off_t before = lseek(descriptor_, 0, SEEK_END);
  while (!lines.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, lines.data(), lines.size()));
    if (count < 0) {
      absl::Status status = Failed();
      std::ignore = ftruncate(descriptor_, before);
      return status;
    }
    lines.remove_prefix(count);
  }
  return absl::OkStatus();
}

bool LineFile::IsDeleted() const {
  struct stat found = {};
  return fstat(descriptor_, &found) == 0 && found.st_nlink == 0;
}

absl::Status LineFile::Sync() const {
  return fdatasync(descriptor_) == 0 ? absl::OkStatus() : Failed();
}

absl::StatusOr<size_t> LineFile::DropPartialLine() {
  const off_t size = lseek(descriptor_, 0, SEEK_END);
  std::string block(4096, 0);
  off_t end = size;
  for (size_t line_end = std::string::npos; end > 0 && line_end == std::string::npos;) {
    block.resize(std::min<size_t>(block.size(), end));
    end -= std::ssize(block);
    if (pread(descriptor_, block.data(), block.size(), end) != std::ssize(block)) return Failed();
    line_end = block.rfind('\n');
    if (line_end != std::string::npos) end += static_cast<off_t>(line_end + 1);
  }
  if (size < 0 || (end < size && ftruncate(descriptor_, end) != 0)) return Failed();
  return end;
}

absl::Status LineFile::Failed() const {
  const std::string cause = std::generic_category().message(errno);
  return absl::UnavailableError(
      absl::StrCat("cannot write ", Printable(path_.string()), ": ", cause));
}

}  // namespace spare
