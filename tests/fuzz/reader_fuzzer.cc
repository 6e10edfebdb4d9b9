// Feeds any bytes to the readers of logs and item files. `./run fuzz` builds and runs it.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <string>

#include "absl/log/absl_check.h"
#include "core/status.h"
#include "core/text.h"
#include "data/feeds/item_file.h"
#include "data/logs/event_log.h"

namespace spare {
namespace {

void CheckRefusal(const absl::Status& status) {
  ABSL_CHECK(status.ok() || absl::IsInvalidArgument(status)) << status;
  ABSL_CHECK_EQ(Printable(status.message()), status.message());
}

void Read(std::string_view bytes) {
  static const int kFile = memfd_create("log", 0);
  ABSL_CHECK(ftruncate(kFile, 0) == 0 &&
             pwrite(kFile, bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  const std::string path = absl::StrCat("/proc/self/fd/", kFile);

  LogOptions options = {.max_bad_share = 1};
  if (bytes.size() % 3 == 0) options.since = absl::Hours(1);
  if (bytes.size() % 5 == 0) options.session_gap = absl::Seconds(2);
  if (bytes.size() % 7 == 0) options.as_shoppers = true;
  if (bytes.size() % 11 == 0) options.header = {"session", "item", "time"};
  absl::StatusOr<EventLog> log = ReadEventLog({&path, 1}, options);
  CheckRefusal(log.status());
  if (!log.ok()) {
    CheckRefusal(ReadItemFeed(path, {}).status());
    return;
  }
  size_t rows = log->sessions.events().size();
  for (const auto& [reason, dropped] : log->account.dropped) rows += dropped.rows;
  ABSL_CHECK_EQ(rows, log->account.rows);
  for (size_t s = 1; log->sessions.has_times() && s < log->sessions.size(); ++s)
    ABSL_CHECK(log->sessions.end_time(s - 1) <= log->sessions.end_time(s));
  for (ItemIndex item = 0; item < log->catalog.size(); ++item)
    ABSL_CHECK(IsUtf8(log->catalog.id(item)));
}

}  // namespace
}  // namespace spare

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (bytes.starts_with("PAR1")) return -1;  // Parquet is parsed by its own library.
  spare::Read(bytes);
  return 0;
}
