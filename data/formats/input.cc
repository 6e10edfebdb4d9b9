#include "data/formats/input.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "arrow/buffer.h"
#include "arrow/io/buffered.h"
#include "arrow/io/compressed.h"
#include "arrow/util/compression.h"
#include "core/status.h"
#include "core/text.h"
#include "storage/objects/objects.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

// Unlike Arrow's own file, this reads pipes too.
class FileStream : public arrow::io::InputStream {
 public:
  explicit FileStream(std::FILE* file) : file_(file, std::fclose) {}

  arrow::Status Close() override {
    file_.reset();
    return arrow::Status::OK();
  }

  bool closed() const override { return file_ == nullptr; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Result<int64_t> Read(int64_t bytes, void* out) override {
    const auto count = static_cast<int64_t>(std::fread(out, 1, bytes, file_.get()));
    if (std::ferror(file_.get()) != 0)
      return arrow::Status::IOError(std::generic_category().message(errno));
    position_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t bytes) override {
    std::string data(bytes, 0);
    ARROW_ASSIGN_OR_RAISE(const int64_t count, Read(bytes, data.data()));
    data.resize(count);
    return arrow::Buffer::FromString(std::move(data));
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  int64_t position_ = 0;
};

arrow::Status OpenStream(std::shared_ptr<arrow::io::InputStream> raw, int64_t buffer_bytes,
                         Input& input) {
  static const auto kGzip = arrow::util::Codec::Create(arrow::Compression::GZIP).ValueOrDie();
  static const auto kZstd = arrow::util::Codec::Create(arrow::Compression::ZSTD).ValueOrDie();
  ARROW_ASSIGN_OR_RAISE(const auto buffered,
                        arrow::io::BufferedInputStream::Create(
                            buffer_bytes, arrow::default_memory_pool(), std::move(raw)));
  ARROW_ASSIGN_OR_RAISE(const std::string_view start, buffered->Peek(4));
  input.is_parquet = start == "PAR1";
  input.stream = buffered;
  const bool is_gzip = start.starts_with("\x1f\x8b");
  if (is_gzip || start == "\x28\xb5\x2f\xfd") {
    ARROW_ASSIGN_OR_RAISE(input.stream, arrow::io::CompressedInputStream::Make(
                                            (is_gzip ? kGzip : kZstd).get(), buffered));
  }
  return arrow::Status::OK();
}

absl::StatusOr<std::vector<std::string>> FilesBelow(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink, error),
       end;
       entry != end; entry.increment(error)) {
    if (entry->path().filename().string().find_first_of("._") == 0) {
      entry.disable_recursion_pending();
    } else if (std::error_code reported_on_opening; !entry->is_directory(reported_on_opening)) {
      files.push_back(entry->path());
    }
  }
  if (error) return BadInput("cannot read ", Printable(folder), ": ", error.message());
  if (files.empty()) return BadInput("the folder ", Printable(folder), " has no files");
  std::ranges::sort(files);
  return files;
}

absl::StatusOr<std::vector<std::string>> ObjectsAt(const std::string& url) {
  absl::Status one = objects::Find(url).status();
  if (one.ok()) return std::vector{url};
  if (!absl::IsNotFound(one)) return one;
  SPARE_ASSIGN_OR_RETURN(const std::vector<objects::Object> below, objects::List(url));
  std::vector<std::string> files;
  for (const objects::Object& object : below) {
    const std::string_view rest = std::string_view(object.url).substr(url.size() - 1);
    if (!absl::StrContains(rest, "/.") && !absl::StrContains(rest, "/_"))
      files.push_back(object.url);
  }
  if (files.empty()) return BadInput("there are no objects at ", Printable(url));
  return files;
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListFiles(std::span<const std::string> paths) {
  std::vector<std::string> files;
  std::error_code reported_on_opening;
  for (const std::string& path : paths) {
    std::vector<std::string> found = {path};
    if (objects::IsUrl(path)) {
      SPARE_ASSIGN_OR_RETURN(found, ObjectsAt(path));
    } else if (fs::is_directory(path, reported_on_opening)) {
      SPARE_ASSIGN_OR_RETURN(found, FilesBelow(path));
    }
    files.insert(files.end(), found.begin(), found.end());
  }
  std::set<fs::path> seen;
  for (const std::string& file : files) {
    const fs::path real = fs::canonical(file, reported_on_opening);
    if (!seen.insert(real.empty() ? fs::path(file) : real).second)
      return BadInput(Printable(file), " is given twice");
  }
  return files;
}

absl::StatusOr<size_t> ReadEach(std::span<const std::string> files,
                                absl::FunctionRef<absl::Status(const std::string&)> read) {
  size_t empty = 0;
  for (const std::string& file : files) {
    absl::Status status = read(file);
    if (status.ok()) continue;
    if (!HasCause(status, Cause::kEmptyFile) || ++empty == files.size()) return status;
  }
  return empty;
}

absl::StatusOr<Input> Input::Open(const std::string& path) {
  Input input = {.name = path == "-" ? "standard input" : Printable(path)};
  arrow::Status status;
  if (objects::IsUrl(path)) {
    SPARE_ASSIGN_OR_RETURN(input.object, objects::Open(path));
    status = OpenStream(input.object, 8 << 20, input);  // Each read is a request.
  } else if (std::FILE* const file = path == "-" ? stdin : std::fopen(path.c_str(), "rb")) {
    status = OpenStream(std::make_shared<FileStream>(file), 4096, input);
  } else {
    status = arrow::Status::IOError(std::generic_category().message(errno));
  }
  if (!status.ok()) return input.Failure(status.message());
  return input;
}

absl::Status Input::Failure(std::string_view message) const {
  const bool may_pass = object != nullptr && absl::StrContains(message, "AWS Error");
  return {may_pass ? absl::StatusCode::kUnavailable : absl::StatusCode::kInvalidArgument,
          absl::StrCat("cannot read ", name, ": ", Printable(message))};
}

absl::StatusOr<absl::Time> SavedAt(const std::string& path) {
  if (objects::IsUrl(path)) {
    SPARE_ASSIGN_OR_RETURN(const objects::Object object, objects::Find(path));
    return object.written;
  }
  struct stat found = {};
  return path != "-" && stat(path.c_str(), &found) == 0 ? absl::TimeFromTimespec(found.st_mtim)
                                                        : absl::Now();
}

std::string Place::Text() const { return absl::StrCat(file, ", ", unit, " ", number); }

absl::Status Place::Error(std::string_view message) const {
  return BadInput(Text(), ": ", message);
}

}  // namespace spare
