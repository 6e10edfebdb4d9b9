#include <optional>
#include <system_error>

#include "core/status.h"
#include "core/text.h"
#include "rocksdb/db.h"
#include "rocksdb/write_batch.h"
#include "state/backends.h"
#include "store/files.h"
#include "store/rocksdb_support.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

constexpr char kDatabase[] = "db";
constexpr char kFormatKey[] = "format";
constexpr char kItemPrefix[] = "item/";

rocksdb::Options DatabaseOptions() {
  rocksdb::Options options;
  options.info_log = std::make_shared<NoLog>();
  options.write_buffer_size = size_t{8} << 20;
  // By default, RocksDB would drop all that follows a damaged record and say nothing.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  return options;
}

rocksdb::WriteOptions Durably() {
  rocksdb::WriteOptions options;
  options.sync = true;
  return options;
}

// Under another name at first, so that a database without its format is known to be damaged.
absl::Status Create(const fs::path& folder) {
  const fs::path staging = folder / ".staging";
  std::error_code ignored;
  fs::remove_all(staging, ignored);
  rocksdb::Options options = DatabaseOptions();
  options.create_if_missing = true;
  std::unique_ptr<rocksdb::DB> database;
  SPARE_RETURN_IF_ERROR(ToStatus(rocksdb::DB::Open(options, staging, &database)));
  SPARE_RETURN_IF_ERROR(ToStatus(database->Put(Durably(), kFormatKey, kStateFormat)));
  SPARE_RETURN_IF_ERROR(ToStatus(database->Close()));
  return RenameDurably(staging, folder / kDatabase);
}

class EmbeddedState : public ItemStore {
 public:
  absl::Status Open(const fs::path& folder, StateAccess access) {
    if (access != StateAccess::kPeek) SPARE_RETURN_IF_ERROR(Lock(folder, access));
    path_ = folder / kDatabase;
    is_owner_ = access == StateAccess::kOwn;
    std::error_code error;
    if (!fs::exists(path_, error)) {
      if (error) return absl::UnavailableError(error.message());
      if (access != StateAccess::kOwn) return absl::OkStatus();
      SPARE_RETURN_IF_ERROR(Create(folder));
    }
    SPARE_RETURN_IF_ERROR(is_owner_ ? OpenToWrite() : OpenToRead());
    std::string format;
    SPARE_RETURN_IF_ERROR(
        WithContext(ToStatus(database_->Get({}, kFormatKey, &format)), "it is damaged"));
    return CheckStateFormat(format);
  }

  absl::StatusOr<std::vector<std::string>> GetAllUnparsed() const override {
    std::vector<std::string> states;
    if (database_ == nullptr) return states;
    const std::unique_ptr<rocksdb::Iterator> entry(database_->NewIterator({}));
    for (entry->Seek(kItemPrefix); entry->Valid(); entry->Next())
      states.push_back(entry->value().ToString());
    SPARE_RETURN_IF_ERROR(ToStatus(entry->status()));
    return states;
  }

  absl::Status Change(std::span<const std::string> ids, Edit edit) override {
    if (!is_owner_) return absl::FailedPreconditionError("the item state is open for reading only");
    if (!is_writable_) SPARE_RETURN_IF_ERROR(Recover());
    std::vector<ItemState> states(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) SPARE_RETURN_IF_ERROR(Get(ids[i], states[i]));
    SPARE_RETURN_IF_ERROR(edit(states));
    rocksdb::WriteBatch batch;
    for (const ItemState& state : states)
      SPARE_RETURN_IF_ERROR(
          ToStatus(batch.Put(kItemPrefix + state.item_id(), state.SerializeAsString())));
    const rocksdb::Status status = database_->Write(Durably(), &batch);
    is_writable_ = status.ok();
    return ToStatus(status);
  }

 private:
  absl::Status Get(const std::string& id, ItemState& state) const {
    state.set_item_id(id);
    std::string bytes;
    const rocksdb::Status status = database_->Get({}, kItemPrefix + id, &bytes);
    if (status.IsNotFound()) return absl::OkStatus();
    SPARE_RETURN_IF_ERROR(ToStatus(status));
    return ParseState(bytes, state);
  }

  absl::Status OpenToWrite() {
    std::unique_ptr<rocksdb::DB> opened;
    SPARE_RETURN_IF_ERROR(ToStatus(rocksdb::DB::Open(DatabaseOptions(), path_, &opened)));
    database_ = std::move(opened);
    is_writable_ = true;
    return absl::OkStatus();
  }

  // Unlike a read-only database, a secondary one may be opened beside a writer.
  absl::Status OpenToRead() {
    std::unique_ptr<rocksdb::DB> opened;
    SPARE_RETURN_IF_ERROR(
        ToStatus(rocksdb::DB::OpenAsSecondary(DatabaseOptions(), path_, path_, &opened)));
    database_ = std::move(opened);
    return absl::OkStatus();
  }

  // After a failed write, as to a full disk, RocksDB refuses all others until it is opened anew. A
  // reader takes its place first, so that the state can still be read if that fails too.
  absl::Status Recover() {
    SPARE_RETURN_IF_ERROR(OpenToRead());
    return OpenToWrite();
  }

  absl::Status Lock(const fs::path& folder, StateAccess access) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error && access == StateAccess::kShare) return absl::OkStatus();  // A read-only store.
    if (error)
      return BadInput("cannot create it: ", error.message(), "; name another folder with --state");
    absl::StatusOr<FileLock> lock = FileLock::TryFolder(folder, access == StateAccess::kShare);
    if (absl::IsAlreadyExists(lock.status())) {
      return absl::FailedPreconditionError(
          "it is in use by another server; one that takes updates must have it alone, or they "
          "would disagree about stock");
    }
    SPARE_RETURN_IF_ERROR(lock.status());
    lock_.emplace(*std::move(lock));
    return absl::OkStatus();
  }

  fs::path path_;
  bool is_owner_ = false;
  bool is_writable_ = false;
  std::optional<FileLock> lock_;
  std::unique_ptr<rocksdb::DB> database_;  // Null if a reader found none.
};

}  // namespace

absl::StatusOr<std::unique_ptr<ItemStore>> OpenEmbeddedState(const fs::path& folder,
                                                             StateAccess access) {
  auto state = std::make_unique<EmbeddedState>();
  if (folder.empty()) return state;
  SPARE_RETURN_IF_ERROR(
      WithContext(state->Open(folder, access), "the item state in " + Printable(folder.string())));
  return state;
}

}  // namespace spare
