#include "storage/objects/objects.h"

#include <algorithm>
#include <cerrno>

#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "arrow/buffer.h"
#include "arrow/io/file.h"
#include "arrow/io/memory.h"
#include "arrow/util/io_util.h"
#include "core/status.h"
#include "core/text.h"
#include "storage/objects/connection.h"

namespace spare::objects {
namespace {

using arrow::fs::FileInfo;
using arrow::fs::FileSystem;

// Under a policy that allows listing only below a prefix, S3 answers 403 and not 404 for a key that
// does not exist. A listing of the key's folder, or of the key as a folder, tells the two apart.
bool IsHiddenAbsence(FileSystem& system, const std::string& path, const arrow::Status& status) {
  if (!absl::StrContains(status.message(), "ACCESS_DENIED during HeadObject")) return false;
  arrow::fs::FileSelector selector;
  selector.allow_not_found = true;
  selector.base_dir = path.substr(0, path.rfind('/'));
  if (const auto beside = system.GetFileInfo(selector); beside.ok()) {
    return std::ranges::none_of(
        *beside, [&](const FileInfo& info) { return info.IsFile() && info.path() == path; });
  }
  selector.base_dir = path;
  return system.GetFileInfo(selector).ok();
}

// Calls `work` with the file system, and the URL as that names it.
absl::Status At(std::string_view action, const std::string& url,
                absl::FunctionRef<arrow::Status(FileSystem&, const std::string&)> work) {
  const std::string path(absl::StripSuffix(absl::StripPrefix(url, "s3://"), "/"));
  const std::string bucket = path.substr(0, path.find('/'));
  if (bucket.empty() || bucket.find_first_of(":@") != std::string::npos)
    return BadInput(
        "an s3:// location must be s3://BUCKET/PREFIX; credentials and the endpoint go in the AWS "
        "variables");
  const auto system = Connect(bucket);
  const arrow::Status status = system.ok() ? work(**system, path) : system.status();
  if (status.ok()) return absl::OkStatus();
  const std::string context = absl::StrCat("cannot ", action, " ", Printable(url), ": ");
  if (arrow::internal::ErrnoFromStatus(status) == ENOENT ||
      (system.ok() && IsHiddenAbsence(**system, path, status)))
    return absl::NotFoundError(context + "there is no such object");
  if (absl::StrContains(status.message(), "NO_SUCH_BUCKET"))
    return absl::NotFoundError(context + "there is no such bucket");
  return {status.IsInvalid() ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kUnavailable,
          context + Printable(status.message())};
}

arrow::Status Copy(arrow::io::InputStream& from, arrow::io::OutputStream& to) {
  constexpr int64_t kBlock = 16 << 20;
  const arrow::Status status = [&] {
    while (true) {
      ARROW_ASSIGN_OR_RAISE(const auto block, from.Read(kBlock));
      if (block->size() == 0) return to.Close();
      ARROW_RETURN_NOT_OK(to.Write(block));
    }
  }();
  // Dropping the stream would publish what it has.
  return status.ok() ? status : status & to.Abort();
}

Object ObjectOf(const FileInfo& info) {
  return {"s3://" + info.path(), absl::FromUnixNanos(info.mtime().time_since_epoch().count())};
}

}  // namespace

absl::StatusOr<Object> Find(const std::string& url) {
  FileInfo info;
  SPARE_RETURN_IF_ERROR(At("read", url, [&](FileSystem& system, const std::string& path) {
    return system.GetFileInfo(path).Value(&info);
  }));
  if (info.IsFile()) return ObjectOf(info);
  return absl::NotFoundError(absl::StrCat("there is no object ", Printable(url)));
}

absl::StatusOr<std::vector<Object>> List(const std::string& folder) {
  std::vector<FileInfo> infos;
  SPARE_RETURN_IF_ERROR(At("list", folder, [&](FileSystem& system, const std::string& path) {
    arrow::fs::FileSelector selector;
    selector.base_dir = path;
    selector.recursive = true;
    // With allow_not_found, a missing bucket would pass for an empty folder too.
    const arrow::Status status = system.GetFileInfo(selector).Value(&infos);
    return arrow::internal::ErrnoFromStatus(status) == ENOENT ? arrow::Status::OK() : status;
  }));
  std::vector<Object> found;
  for (const FileInfo& info : infos) {
    if (info.IsFile()) found.push_back(ObjectOf(info));
  }
  std::ranges::sort(found, {}, &Object::url);
  return found;
}

absl::StatusOr<std::shared_ptr<arrow::io::RandomAccessFile>> Open(const std::string& url) {
  std::shared_ptr<arrow::io::RandomAccessFile> file;
  SPARE_RETURN_IF_ERROR(At("read", url, [&](FileSystem& system, const std::string& path) {
    return system.OpenInputFile(path).Value(&file);
  }));
  return file;
}

absl::StatusOr<std::string> Read(const std::string& url) {
  std::string bytes;
  SPARE_RETURN_IF_ERROR(At("read", url, [&](FileSystem& system, const std::string& path) {
    ARROW_ASSIGN_OR_RAISE(const auto file, system.OpenInputFile(path));
    ARROW_ASSIGN_OR_RAISE(const int64_t size, file->GetSize());
    ARROW_ASSIGN_OR_RAISE(const auto buffer, file->Read(size));
    bytes = buffer->ToString();
    return arrow::Status::OK();
  }));
  return bytes;
}

absl::Status Download(const std::string& url, const std::filesystem::path& file) {
  return At("download", url, [&](FileSystem& system, const std::string& path) {
    ARROW_ASSIGN_OR_RAISE(const auto from, system.OpenInputStream(path));
    ARROW_ASSIGN_OR_RAISE(const auto to, arrow::io::FileOutputStream::Open(file));
    return Copy(*from, *to);
  });
}

absl::Status Write(const std::string& url, std::string_view bytes) {
  return At("write", url, [&](FileSystem& system, const std::string& path) {
    arrow::io::BufferReader from(std::make_shared<arrow::Buffer>(bytes));
    ARROW_ASSIGN_OR_RAISE(const auto to, system.OpenOutputStream(path));
    return Copy(from, *to);
  });
}

absl::Status Upload(const std::filesystem::path& file, const std::string& url) {
  return At("write", url, [&](FileSystem& system, const std::string& path) {
    ARROW_ASSIGN_OR_RAISE(const auto from, arrow::io::ReadableFile::Open(file));
    ARROW_ASSIGN_OR_RAISE(const auto to, system.OpenOutputStream(path));
    return Copy(*from, *to);
  });
}

absl::Status Delete(const std::string& url) {
  return At("delete", url,
            [](FileSystem& system, const std::string& path) { return system.DeleteFile(path); });
}

absl::Status DeleteFolder(const std::string& folder) {
  return At("delete", folder,
            [](FileSystem& system, const std::string& path) { return system.DeleteDir(path); });
}

}  // namespace spare::objects
