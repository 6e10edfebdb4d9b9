#include <fcntl.h>
#include <unistd.h>

#include <optional>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/status.h"
#include "core/text.h"
#include "rocksdb/db.h"
#include "rocksdb/write_batch.h"
#include "storage/state/backends.h"
#include "storage/versions/files.h"
#include "storage/versions/rocksdb_support.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

constexpr char kDatabase[] = "db";
constexpr char kLastWriteFile[] = "LAST_WRITE";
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

// RocksDB opens with a write-ahead log or a manifest that is cut or gone, and says nothing. So the
// number of its last write is kept beside them. The file may lag behind, or be missing.
uint64_t ReadLastWrite(const fs::path& database) {
  uint64_t number = 0;
  return absl::SimpleAtoi(ReadFile(database / kLastWriteFile).value_or(""), &number) ? number : 0;
}

// In place and without waiting for the disk, since a file that lags only lets a loss go unnoticed.
void NoteLastWrite(const fs::path& database, uint64_t number) {
  const int file = open((database / kLastWriteFile).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) return;
  const std::string text = absl::StrFormat("%020d\n", number);
  std::ignore = write(file, text.data(), text.size());
  close(file);
}

class EmbeddedState : public ItemStore {
 public:
  EmbeddedState(const fs::path& folder, StateAccess access)
      : folder_(folder), path_(folder / kDatabase), access_(access) {}

  // After a clean stop, nothing depends on the write-ahead log.
  ~EmbeddedState() override {
    if (is_writable_) database_->Flush({}).PermitUncheckedError();
  }

  absl::Status Open() {
    absl::Status status = access_ == StateAccess::kPeek ? absl::OkStatus() : Lock();
    if (status.ok()) status = OpenToRead();
    // A flush by the owner can hide its writes from a reader for a moment.
    for (int tries = 0; !status.ok() && access_ == StateAccess::kPeek && tries < 3; ++tries)
      status = OpenToRead();
    if (status.ok() && access_ == StateAccess::kOwn) status = MakeWritable();
    // On a full disk, a server can still recommend, and each update tries again.
    const bool is_full = absl::IsResourceExhausted(status);
    if (is_full)
      warning_ =
          absl::StrCat("updates will fail until the item state can be written: ", status.message());
    return is_full ? absl::OkStatus() : status;
  }

  absl::StatusOr<StateChanges> CatchUp() override {
    return StateChanges{.warning = std::exchange(warning_, "")};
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
    if (access_ != StateAccess::kOwn)
      return absl::FailedPreconditionError("the item state is open for reading only");
    if (!is_writable_) {
      if (const absl::Status status = Recover(); !status.ok())
        return absl::UnavailableError(status.message());
    }
    std::vector<ItemState> states(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) SPARE_RETURN_IF_ERROR(Get(ids[i], states[i]));
    SPARE_RETURN_IF_ERROR(edit(states));
    rocksdb::WriteBatch batch;
    for (const ItemState& state : states) {
      const std::string key = kItemPrefix + state.item_id();
      SPARE_RETURN_IF_ERROR(
          ToStatus(IsBlank(state) ? batch.Delete(key) : batch.Put(key, state.SerializeAsString())));
    }
    const rocksdb::Status status = database_->Write(Durably(), &batch);
    is_writable_ = status.ok();
    if (is_writable_) NoteLastWrite(path_, database_->GetLatestSequenceNumber());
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

  // Gives ResourceExhausted if there is no room on the disk.
  absl::Status MakeWritable() {
    std::unique_ptr<rocksdb::DB> opened;
    absl::Status status = database_ == nullptr ? Create(folder_) : absl::OkStatus();
    if (status.ok()) status = ToStatus(rocksdb::DB::Open(DatabaseOptions(), path_, &opened));
    for (const int no_room : {ENOSPC, EDQUOT, EFBIG}) {
      if (absl::StrContains(status.message(), std::generic_category().message(no_room)))
        return absl::ResourceExhaustedError(status.message());
    }
    SPARE_RETURN_IF_ERROR(status);
    database_ = std::move(opened);
    is_writable_ = true;
    NoteLastWrite(path_, database_->GetLatestSequenceNumber());
    return absl::OkStatus();
  }

  // Unlike a read-only database, a secondary one may be opened beside a writer.
  absl::Status OpenToRead() {
    if (std::error_code error; !fs::exists(path_, error))
      return error ? absl::UnavailableError(error.message()) : absl::OkStatus();
    const uint64_t last_write = ReadLastWrite(path_);
    std::unique_ptr<rocksdb::DB> opened;
    SPARE_RETURN_IF_ERROR(
        ToStatus(rocksdb::DB::OpenAsSecondary(DatabaseOptions(), path_, path_, &opened)));
    if (opened->GetLatestSequenceNumber() < last_write) {
      return absl::DataLossError(absl::StrCat(
          "it has lost its last ", last_write - opened->GetLatestSequenceNumber(),
          " updates, since a file is missing or cut short; restore the folder, or delete ",
          kDatabase, "/", kLastWriteFile,
          " in it to go on without them, and then send all stock again"));
    }
    std::string format;
    SPARE_RETURN_IF_ERROR(
        WithContext(ToStatus(opened->Get({}, kFormatKey, &format)), "it is damaged"));
    SPARE_RETURN_IF_ERROR(CheckStateFormat(format));
    database_ = std::move(opened);
    return absl::OkStatus();
  }

  // After a failed write, as to a full disk, RocksDB refuses all others until it is opened anew. A
  // reader takes its place first, so that the state can still be read if that fails too.
  absl::Status Recover() {
    if (!lock_) SPARE_RETURN_IF_ERROR(Lock());
    SPARE_RETURN_IF_ERROR(OpenToRead());
    return MakeWritable();
  }

  absl::Status Lock() {
    const bool is_shared = access_ == StateAccess::kShare;
    std::error_code error;
    fs::create_directories(folder_, error);
    if (error && is_shared) return absl::OkStatus();  // A read-only store.
    if (error.value() == ENOSPC || error.value() == EDQUOT)
      return absl::ResourceExhaustedError(error.message());
    if (error)
      return BadInput("cannot create it: ", error.message(), "; name another folder with --state");
    absl::StatusOr<FileLock> lock = FileLock::TryFolder(folder_, is_shared);
    if (absl::IsAlreadyExists(lock.status())) {
      return absl::FailedPreconditionError(
          "it is in use by another server; one that takes updates must have it alone, or they "
          "would disagree about stock");
    }
    SPARE_RETURN_IF_ERROR(lock.status());
    lock_.emplace(*std::move(lock));
    return absl::OkStatus();
  }

  fs::path folder_;
  fs::path path_;
  StateAccess access_;
  std::string warning_;
  bool is_writable_ = false;
  std::optional<FileLock> lock_;
  std::unique_ptr<rocksdb::DB> database_;  // Null if there is none yet.
};

}  // namespace

absl::StatusOr<std::unique_ptr<ItemStore>> OpenEmbeddedState(const fs::path& folder,
                                                             StateAccess access) {
  auto state = std::make_unique<EmbeddedState>(folder, access);
  if (folder.empty()) return state;
  SPARE_RETURN_IF_ERROR(
      WithContext(state->Open(), "the item state in " + Printable(folder.string())));
  return state;
}

}  // namespace spare
