#include "storage/versions/store.h"

#include <set>
#include <thread>

#include "absl/strings/str_replace.h"
#include "storage/versions/files.h"
#include "tests/support/support.h"

namespace spare {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;

class Stores : public testing::Test {
 protected:
  std::string Publish(const Blobs& blobs = {{"name", "bytes"}}) const {
    return Must(store_.Publish({}, blobs)).version;
  }
  fs::path FolderOf(const std::string& version) const {
    return folder_.path() / "versions" / version;
  }

  TemporaryFolder folder_;
  Store store_{folder_.path()};
};

TEST_F(Stores, BlobsComeBackWhole) {
  std::mt19937 random(1);
  std::string large(9 << 20, 0);
  for (char& byte : large) byte = static_cast<char>(random());
  const Blobs blobs = {{"empty", ""},
                       {"large", large},
                       {"large/00000001", "x"},
                       {"whole chunk", large.substr(0, 4 << 20)}};
  EXPECT_TRUE(Must(store_.Read(Publish(blobs))).blobs == blobs);
}

TEST_F(Stores, EachVersionIsNewAndBecomesCurrent) {
  const Ids versions = {Publish({{"n", "1"}}), Publish({{"n", "2"}}), Publish({{"n", "3"}})};
  EXPECT_EQ(Must(store_.List()), versions);
  EXPECT_EQ(Must(store_.Current()), versions.back());
  EXPECT_EQ(Must(store_.Read(versions.front())).blobs.at("n"), "1");
}

TEST_F(Stores, ReadingWritesNothing) {
  const std::string version = Publish();
  const auto listing = [&] {
    std::set<std::pair<fs::path, fs::file_time_type>> files;
    for (const auto& entry : fs::recursive_directory_iterator(folder_.path()))
      files.emplace(entry, entry.last_write_time());
    return files;
  };
  const auto before = listing();
  ASSERT_OK(store_.Read(version));
  EXPECT_TRUE(listing() == before);
}

TEST_F(Stores, WhatIsAbsentIsNamed) {
  EXPECT_THAT(Store(folder_.path() / "absent").Current(),
              FailsWith(StatusCode::kNotFound, "there is no store at"));
  ASSERT_OK(store_.Prepare());
  EXPECT_THAT(store_.Current(), FailsWith(StatusCode::kNotFound, "has no current version"));
  EXPECT_THAT(store_.Read("20200101-000000"), FailsWith(StatusCode::kNotFound, "has no version"));
  EXPECT_THAT(store_.Read(".."), FailsWith(StatusCode::kNotFound, "has no version"));
  folder_.Write("pointers.json", R"({"format": 1, "current": "../elsewhere"})");
  EXPECT_THAT(store_.Current(), FailsWith(StatusCode::kDataLoss, "pointers.json is damaged"));
  folder_.Write("pointers.json", R"({"format": 2})");
  EXPECT_THAT(store_.Current(), FailsWith(StatusCode::kFailedPrecondition, "is in format 2"));
}

TEST_F(Stores, AHalfCopiedOrAlteredVersionIsNeverRead) {
  const std::string version = Publish();
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(FolderOf(version))) {
    if (entry.is_regular_file()) files.push_back(entry);
  }
  ASSERT_GE(files.size(), 5);
  const auto is_damaged = FailsWith(StatusCode::kDataLoss, version + " is damaged");
  for (const fs::path& file : files) {
    SCOPED_TRACE(file);
    const std::string whole = Must(ReadFile(file));
    std::string flipped = whole;
    flipped[whole.size() / 2] ^= 1;
    for (const std::string& damaged : {whole.substr(0, whole.size() / 2), flipped}) {
      ASSERT_OK(WriteFileDurably(file, damaged));
      EXPECT_THAT(store_.Read(version).status(), is_damaged);
    }
    fs::remove(file);
    EXPECT_THAT(store_.Read(version).status(), is_damaged);
    ASSERT_OK(WriteFileDurably(file, whole));
    ASSERT_OK(store_.Read(version).status());
  }
}

TEST_F(Stores, ANewerFormatIsRefusedByName) {
  const std::string version = Publish();
  const std::string newer =
      absl::StrReplaceAll(Must(ReadFile(FolderOf(version) / "manifest.json")),
                          {{"\"format\": 1", "\"novelty\": 1, \"format\": 2"}});
  ASSERT_OK(WriteFileDurably(FolderOf(version) / "manifest.json", newer));
  ASSERT_OK(
      WriteFileDurably(FolderOf(version) / "manifest.sha256", Sha256(newer) + "  manifest.json\n"));
  EXPECT_THAT(store_.Read(version).status(),
              FailsWith(StatusCode::kFailedPrecondition, "is in format 2"));
}

TEST_F(Stores, AfterARollbackNewVersionsWaitForAPromotion) {
  const Ids versions = {Publish(), Publish(), Publish()};
  EXPECT_EQ(Must(store_.ChangePointers(RollBack)).current(), versions[1]);
  const Published held = Must(store_.Publish({}, {}));
  EXPECT_FALSE(held.is_current);
  EXPECT_EQ(Must(store_.ChangePointers(RollBack)).current(), versions[0]);
  EXPECT_THAT(store_.ChangePointers(RollBack).status(), IsBadInput("none to roll back to"));
  ASSERT_OK(store_.ChangePointers([&](Pointers& pointers) {
    MakeCurrent(held.version, pointers);
    return absl::OkStatus();
  }));
  EXPECT_TRUE(Must(store_.Publish({}, {})).is_current);
  EXPECT_EQ(Must(store_.ChangePointers(RollBack)).current(), held.version);
}

TEST_F(Stores, PruningSparesTheCurrentVersionTheCanaryAndTheRollbackTarget) {
  Ids versions = {Publish(), Publish(), Publish(), Publish()};
  for (int i = 0; i < 3; ++i) versions.push_back(Must(store_.Publish({}, {}, false)).version);
  ASSERT_OK(store_.ChangePointers(
      [&](Pointers& pointers) { return SetCanary(versions[0], 5, pointers); }));
  EXPECT_EQ(Must(store_.Prune(1)), (Ids{versions[1], versions[4], versions[5]}));
  EXPECT_EQ(Must(store_.Prune(0)), Ids{versions[6]});
  EXPECT_EQ(Must(store_.List()), (Ids{versions[0], versions[2], versions[3]}));
  EXPECT_EQ(Must(store_.ChangePointers(RollBack)).current(), versions[2]);
  EXPECT_EQ(Must(store_.ChangePointers(RollBack)).current(), versions[0]);
}

TEST_F(Stores, PublishersAtOnceEachGetAWholeVersion) {
  {
    std::vector<std::jthread> publishers;
    for (const char* name : {"a", "b", "c", "d"})
      publishers.emplace_back([this, name] { Publish({{"who", name}}); });
  }
  std::set<std::string> names;
  for (const std::string& version : Must(store_.List()))
    names.insert(Must(store_.Read(version)).blobs.at("who"));
  EXPECT_EQ(names.size(), 4);
}

}  // namespace
}  // namespace spare
