#include <sys/resource.h>

#include <csignal>

#include "storage/state/item_store.h"
#include "storage/versions/files.h"
#include "tests/support/support.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

class State : public testing::Test {
 protected:
  absl::StatusOr<std::unique_ptr<ItemStore>> Open(StateAccess access) const {
    return OpenState(Store(folder_.path()), {}, access);
  }

  static absl::Status SellOut(ItemStore& store, const Ids& ids) {
    return store.Change(ids, [](std::span<ItemState> states) {
      for (ItemState& state : states) state.set_available(false);
      return absl::OkStatus();
    });
  }

  // A crash leaves the files as they were while the state was open.
  void SellOutThree(bool crash) const {
    const fs::path state = folder_.path() / "state";
    const fs::path copy = folder_.path() / "copy";
    fs::remove_all(state);
    auto owner = Must(Open(StateAccess::kOwn));
    for (const char* id : {"first", "second", "third"}) ASSERT_OK(SellOut(*owner, {id}));
    if (!crash) return;
    fs::copy(state, copy, fs::copy_options::recursive);
    owner.reset();
    fs::remove_all(state);
    fs::rename(copy, state);
  }

  // Halves or deletes the files whose names hold `part`.
  void Damage(std::string_view part, bool halve) const {
    for (const auto& entry : fs::directory_iterator(folder_.path() / "state/db")) {
      if (!absl::StrContains(entry.path().filename().string(), part)) continue;
      halve ? fs::resize_file(entry, entry.file_size() / 2) : void(fs::remove(entry));
    }
  }

  TemporaryFolder folder_;
};

TEST_F(State, WhatWasPutIsThereForEveryKindOfReader) {
  ASSERT_OK(SellOut(*Must(Open(StateAccess::kOwn)), {"a", "format", ""}));
  for (const StateAccess access : {StateAccess::kShare, StateAccess::kPeek, StateAccess::kOwn}) {
    Ids sold_out;
    for (const ItemState& state : Must(Must(Open(access))->GetAll())) {
      if (state.has_available()) sold_out.push_back(state.item_id());
    }
    EXPECT_EQ(sold_out, (Ids{"", "a", "format"}));
  }
}

TEST_F(State, AnOwnerAndAnyOtherServerKeepEachOtherOut) {
  const auto is_in_use =
      FailsWith(absl::StatusCode::kFailedPrecondition, "in use by another server");
  {
    const auto reader = Must(Open(StateAccess::kShare));
    ASSERT_OK(Open(StateAccess::kShare).status());
    EXPECT_THAT(Open(StateAccess::kOwn).status(), is_in_use);
  }
  const auto owner = Must(Open(StateAccess::kOwn));
  EXPECT_THAT(Open(StateAccess::kOwn).status(), is_in_use);
  EXPECT_THAT(Open(StateAccess::kShare).status(), is_in_use);
  ASSERT_OK(SellOut(*owner, {"a"}));
  EXPECT_EQ(Must(Must(Open(StateAccess::kPeek))->GetAll()).size(), 1);
}

TEST_F(State, ReadersWriteNothing) {
  ASSERT_OK(SellOut(*Must(Open(StateAccess::kOwn)), {"a"}));
  const auto listing = [&] {
    std::map<fs::path, fs::file_time_type> files;
    for (const auto& entry : fs::recursive_directory_iterator(folder_.path()))
      files[entry] = entry.last_write_time();
    return files;
  };
  const auto before = listing();
  EXPECT_FALSE(SellOut(*Must(Open(StateAccess::kShare)), {"b"}).ok());
  EXPECT_TRUE(listing() == before);
}

TEST_F(State, DamageIsAnErrorAndNotAShorterState) {
  SellOutThree(/*crash=*/true);
  for (const auto& entry : fs::directory_iterator(folder_.path() / "state/db")) {
    std::string bytes = Must(ReadFile(entry));
    if (bytes.find("second") == std::string::npos) continue;
    bytes[bytes.find("second")] ^= 1;
    ASSERT_OK(WriteFileDurably(entry, bytes));
  }
  for (const StateAccess access : {StateAccess::kShare, StateAccess::kOwn})
    EXPECT_THAT(Open(access).status(), FailsWith(absl::StatusCode::kDataLoss, "the item state in"));
}

TEST_F(State, AfterACleanStopTheWriteAheadLogIsNotNeeded) {
  for (const bool halve : {false, true}) {
    SellOutThree(/*crash=*/false);
    Damage(".log", halve);
    for (const StateAccess access : {StateAccess::kShare, StateAccess::kOwn})
      EXPECT_EQ(Must(Must(Open(access))->GetAll()).size(), 3);
  }
}

TEST_F(State, AnyOtherLossIsRefusedUntilItIsAccepted) {
  const auto is_lost = FailsWith(absl::StatusCode::kDataLoss, "delete db/LAST_WRITE");
  for (const bool halve : {false, true}) {
    SellOutThree(/*crash=*/true);
    Damage(".log", halve);
    for (const StateAccess access : {StateAccess::kPeek, StateAccess::kShare, StateAccess::kOwn})
      EXPECT_THAT(Open(access).status(), is_lost);
    Damage("LAST_WRITE", /*halve=*/false);
    EXPECT_LT(Must(Must(Open(StateAccess::kOwn))->GetAll()).size(), 3);
  }
  for (const char* part : {"MANIFEST", ".sst"}) {
    SellOutThree(/*crash=*/false);
    Damage(part, /*halve=*/true);
    EXPECT_FALSE(Open(StateAccess::kOwn).ok()) << part;
  }
}

TEST_F(State, AfterAFailedWriteItCanBeReadAndLaterWritten) {
  const auto owner = Must(Open(StateAccess::kOwn));
  ASSERT_OK(SellOut(*owner, {"before"}));
  rlimit usual = {};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {100, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const bool wrote = SellOut(*owner, {std::string(200, 'x')}).ok() || SellOut(*owner, {"y"}).ok();
  const absl::StatusOr<std::vector<ItemState>> meanwhile = owner->GetAll();
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_FALSE(wrote);
  EXPECT_EQ(Must(meanwhile).size(), 1);
  ASSERT_OK(SellOut(*owner, {"after"}));
  EXPECT_EQ(Must(owner->GetAll()).size(), 2);
}

TEST_F(State, AMisspeltFolderIsRefused) {
  EXPECT_THAT(
      OpenState(Store(folder_.path()), {folder_.path() / "stat"}, StateAccess::kShare).status(),
      IsBadInput("there is no folder"));
}

TEST_F(State, AWrongAddressIsRefusedWithoutRepeatingIt) {
  for (const char* address :
       {"redis://:hunter2@", "redis://:hunter2@host/x", "redis://:hunter2@host:port",
        "redis:/:hunter2@host", "valkey://:hunter2@host", "redis://host?password=hunter2"}) {
    const absl::Status status =
        OpenState(Store(folder_.path()), {address}, StateAccess::kOwn).status();
    EXPECT_THAT(status, IsBadInput("--state must be")) << address;
    EXPECT_FALSE(absl::StrContains(status.message(), "hunter2"));
  }
}

}  // namespace
}  // namespace spare
