#include "storage/logs/rolling_log.h"

#include <algorithm>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/random_id.h"
#include "core/status.h"
#include "core/text.h"
#include "core/threads.h"
#include "storage/objects/objects.h"
#include "storage/versions/files.h"
#include "storage/versions/medium.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

constexpr absl::Duration kAgeInFolder = absl::Hours(1);
constexpr absl::Duration kAgeInSpool = absl::Seconds(40);

// The chart's volume holds two such spools. Kubernetes would evict a pod that overfilled it.
constexpr size_t kMaxSpoolBytes = size_t{2} << 30;

// A file is DAY/TIME-RANDOM.jsonl, and in a spool DAY-TIME-RANDOM.jsonl.
constexpr char kDayFormat[] = "%Y-%m-%d";
constexpr size_t kDayBytes = 10;
constexpr size_t kRandomBytes = 16;
constexpr size_t kNameBytes = 7 + kRandomBytes + 6;

std::string DayOf(absl::Time time) {
  return absl::FormatTime(kDayFormat, time, absl::UTCTimeZone());
}

// In the order of their names, which is that of their times.
std::set<fs::path> FilesIn(const fs::path& folder, size_t name_bytes) {
  std::set<fs::path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.extension() == ".jsonl" && path.filename().string().size() == name_bytes)
      files.insert(path);
  }
  return files;
}

}  // namespace

absl::StatusOr<std::unique_ptr<RollingLog>> RollingLog::Open(Options options) {
  std::unique_ptr<RollingLog> log(new RollingLog(std::move(options)));
  if (const absl::Status status = log->Prepare(); !status.ok()) return BadInput(status.message());
  if (log->folder_.empty()) return log;
  if (!log->is_in_bucket_) log->RepairFolder();
  log->roller_ = Every(absl::Seconds(1), [&own = *log] {
    own.RollIfOlder(own.is_in_bucket_ ? kAgeInSpool : kAgeInFolder);
    if (own.is_in_bucket_) own.Upload();
  });
  return log;
}

absl::Status RollingLog::Prepare() {
  std::string& location = options_.location;
  std::error_code error;
  is_in_bucket_ = objects::IsUrl(location);
  if (is_in_bucket_) {
    location = absl::StripSuffix(location, "/");
    const absl::Status reached = objects::List(location + "/.absent").status();
    if (!absl::IsUnavailable(reached)) SPARE_RETURN_IF_ERROR(reached);
    const fs::path own = CopiesOf(location);
    folder_ = options_.spool.empty() ? own / "spool" : options_.spool / own.filename();
  } else if (absl::StrContains(location, "://")) {
    return BadInput("it must be a file, a folder or s3://BUCKET/PREFIX");
  } else if (location.ends_with('/') || fs::is_directory(location, error)) {
    folder_ = location;
  } else {
    return LineFile::Open(location).status();
  }
  fs::create_directories(folder_, error);
  if (error) return BadInput("cannot create ", Printable(folder_.string()), ": ", error.message());
  const fs::path trial = folder_ / ("." + RandomId());
  SPARE_RETURN_IF_ERROR(LineFile::Open(trial).status());
  fs::remove(trial, error);
  return absl::OkStatus();
}

RollingLog::~RollingLog() {
  if (!roller_.joinable()) return;
  roller_ = {};
  file_ = nullptr;
  has_warned_ = false;
  if (is_in_bucket_) Upload();
}

absl::StatusOr<std::shared_ptr<LineFile>> RollingLog::CurrentFile() {
  if (folder_.empty()) return LineFile::Open(options_.location);
  if (is_spool_full_)
    return absl::UnavailableError("the log's spool is full, since its bucket takes no uploads");
  // Yesterday's folder may be archived at any time, and a deleted file takes lines without an
  // error.
  const auto day = [](absl::Time time) { return absl::ToCivilDay(time, absl::UTCTimeZone()); };
  if (file_ != nullptr && day(opened_at_) == day(absl::Now()) && !file_->IsDeleted()) return file_;
  opened_at_ = absl::Now();
  const fs::path path =
      folder_ / absl::StrCat(DayOf(opened_at_), is_in_bucket_ ? "-" : "/",
                             absl::FormatTime("%H%M%S-", opened_at_, absl::UTCTimeZone()),
                             RandomId().substr(0, kRandomBytes), ".jsonl");
  std::error_code reported_on_opening;
  fs::create_directories(path.parent_path(), reported_on_opening);
  SPARE_ASSIGN_OR_RETURN(auto file, LineFile::Open(path));
  for (const fs::path& folder : {path.parent_path(), folder_}) {
    if (const absl::Status status = SyncFolder(folder); !status.ok())
      return absl::UnavailableError(status.message());
  }
  return file_ = std::move(file);
}

absl::Status RollingLog::Append(std::string_view lines, bool durable) {
  std::unique_lock lock(mutex_);
  SPARE_ASSIGN_OR_RETURN(const std::shared_ptr<LineFile> file, CurrentFile());
  SPARE_RETURN_IF_ERROR(file->Append(lines));
  lock.unlock();  // Callers that wait for the disk together share a flush.
  return durable ? file->Sync() : absl::OkStatus();
}

void RollingLog::RollIfOlder(absl::Duration age) {
  {
    const std::scoped_lock lock(mutex_);
    if (file_ == nullptr || absl::Now() - opened_at_ < age) return;
    file_ = nullptr;
  }
  if (!is_in_bucket_) RepairFolder();
}

void RollingLog::RepairFolder() const {
  for (const absl::Time day : {absl::Now() - absl::Hours(24), absl::Now()}) {
    for (const fs::path& path : FilesIn(folder_ / DayOf(day), kNameBytes)) {
      if (const auto file = LineFile::OpenIfIdle(path)) file->DropPartialLine().IgnoreError();
    }
  }
}

// A file that is uploaded twice, after a crash between the upload and its deletion, replaces
// itself.
void RollingLog::Upload() {
  const std::set<fs::path> paths = FilesIn(folder_, kDayBytes + 1 + kNameBytes);
  std::error_code error;
  size_t spooled = 0;
  for (const fs::path& path : paths) {
    const size_t bytes = fs::file_size(path, error);
    spooled += error ? 0 : bytes;
  }
  is_spool_full_ = spooled > kMaxSpoolBytes;
  for (const fs::path& path : paths) {
    const std::shared_ptr<LineFile> file = LineFile::OpenIfIdle(path);
    if (file == nullptr || file->IsDeleted()) continue;
    std::string name = path.filename();
    name[kDayBytes] = '/';
    const absl::StatusOr<size_t> bytes = file->DropPartialLine();
    absl::Status status = bytes.status();
    if (bytes.value_or(0) > 0) status = objects::Upload(path, options_.location + "/" + name);
    if (status.ok()) {
      fs::remove(path, error);
      is_spool_full_ = false;
      continue;
    }
    absl::Time started = absl::Now();
    absl::ParseTime(absl::StrCat(kDayFormat, "/%H%M%S"), name.substr(0, kDayBytes + 7), &started,
                    nullptr);
    options_.on_delay(absl::Now() - started);
    if (!std::exchange(has_warned_, true)) {
      options_.warn(absl::StrCat("Warning: a log's files wait in ", Printable(folder_.string()),
                                 " until they can be uploaded: ", status.message()));
    }
    return;
  }
  has_warned_ = false;
  options_.on_delay(absl::ZeroDuration());
}

}  // namespace spare
