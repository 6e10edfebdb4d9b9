#include "storage/versions/blob_database.h"

#include <memory>

#include "absl/strings/str_format.h"
#include "core/memory.h"
#include "core/status.h"
#include "rocksdb/db.h"
#include "rocksdb/options.h"
#include "storage/versions/rocksdb_support.h"

namespace spare {
namespace {

constexpr size_t kChunkBytes = size_t{4} << 20;

std::string ChunkKey(std::string_view name, size_t offset) {
  return absl::StrFormat("%s/%08d", name, offset / kChunkBytes);
}

rocksdb::Options DatabaseOptions() {
  rocksdb::Options options;
  options.info_log = std::make_shared<NoLog>();
  options.compression = rocksdb::kNoCompression;  // Most of a version is floats.
  options.disable_auto_compactions = true;        // Keys arrive once, in order.
  options.db_host_id = "";
  return options;
}

}  // namespace

absl::Status WriteBlobDatabase(const std::filesystem::path& folder,
                               const std::map<std::string, std::string_view>& blobs) {
  rocksdb::Options options = DatabaseOptions();
  options.create_if_missing = true;
  options.error_if_exists = true;
  std::unique_ptr<rocksdb::DB> database;
  SPARE_RETURN_IF_ERROR(ToStatus(rocksdb::DB::Open(options, folder, &database)));

  rocksdb::WriteOptions unlogged;
  unlogged.disableWAL = true;
  for (const auto& [name, bytes] : blobs) {
    for (size_t offset = 0; offset < bytes.size(); offset += kChunkBytes) {
      const std::string_view chunk = bytes.substr(offset, kChunkBytes);
      SPARE_RETURN_IF_ERROR(ToStatus(database->Put(unlogged, ChunkKey(name, offset), chunk)));
    }
  }
  SPARE_RETURN_IF_ERROR(ToStatus(database->Flush({})));
  return ToStatus(database->Close());
}

absl::StatusOr<ReadBlob> OpenBlobDatabase(const std::filesystem::path& folder) {
  std::unique_ptr<rocksdb::DB> opened;
  SPARE_RETURN_IF_ERROR(ToStatus(rocksdb::DB::OpenForReadOnly(DatabaseOptions(), folder, &opened)));
  return [database = std::shared_ptr(std::move(opened))](
             const std::string& name, size_t size) -> absl::StatusOr<std::string> {
    rocksdb::ReadOptions uncached;
    uncached.fill_cache = false;
    std::string bytes;
    ReserveTable(size, bytes);
    std::string chunk;
    for (size_t offset = 0; offset < size; offset += kChunkBytes) {
      SPARE_RETURN_IF_ERROR(
          WithContext(ToStatus(database->Get(uncached, ChunkKey(name, offset), &chunk)), name));
      bytes += chunk;
    }
    if (bytes.size() != size) return absl::DataLossError(absl::StrCat(name, " has the wrong size"));
    return bytes;
  };
}

}  // namespace spare
