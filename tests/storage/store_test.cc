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
using testing::ElementsAre;

class Stores : public testing::Test {
 protected:
  using Parts = std::map<std::string, std::string>;

  std::string Publish(const Parts& parts = {{"name", "bytes"}}) const {
    Components components;
    for (const auto& [name, bytes] : parts) components["all"].Put(name, "text", bytes);
    return Must(store_.Publish({}, components)).version;
  }
  Parts Read(const std::string& version) const {
    Parts parts;
    StoredVersion stored = Must(store_.Read(version));
    for (auto& [name, tensor] : stored.components["all"].tensors) parts[name] = tensor.bytes();
    return parts;
  }
  fs::path FolderOf(const std::string& version) const {
    return folder_.path() / "versions" / version;
  }

  TemporaryFolder folder_;
  Store store_{folder_.path()};
};

TEST_F(Stores, TensorsComeBackWhole) {
  std::mt19937 random(1);
  std::string large(9 << 20, 0);
  for (char& byte : large) byte = static_cast<char>(random());
  const Parts parts = {{"empty", ""},
                       {"large", large},
                       {"large/00000001", "x"},
                       {"whole chunk", large.substr(0, 4 << 20)}};
  EXPECT_TRUE(Read(Publish(parts)) == parts);
}

TEST_F(Stores, ARecordsFieldsAreMatchedByNameAndShapesAreKept) {
  const std::vector<std::array<int32_t, 3>> records = {{1, 2, 3}, {4, 5, 6}};
  const std::vector<float> matrix = {1, 2, 3, 4, 5, 6};
  Components components;
  components["part"].Put("records", "a:i32 b:i32 c:i32", records);
  components["part"].Put("matrix", "f32", matrix, 3);
  components["part"].SetNumber("decay", 0.1F);
  components["unwanted"].Put("matrix", "f32", matrix);
  StoredVersion stored = Must(store_.Read(Must(store_.Publish({}, components)).version,
                                          [](std::string_view name) { return name == "part"; }));
  EXPECT_EQ(stored.components.size(), 1);
  Component& part = stored.components.at("part");
  EXPECT_THAT(part.Load<int32_t>("records", "c:i32 added:i32 a:i32"),
              ElementsAre(3, 0, 1, 6, 0, 4));
  EXPECT_THAT(part.LoadTensor("matrix", "f32").shape, ElementsAre(2, 3));
  EXPECT_EQ(static_cast<float>(part.LoadNumber("decay")), 0.1F);
  ASSERT_OK(part.status());
  part.LoadTensor("absent", "f32");
  EXPECT_THAT(part.status(), FailsWith(StatusCode::kDataLoss, "absent is missing"));
}

TEST_F(Stores, RowsWhoseOffsetsPassTheirValuesAreRefused) {
  const std::vector<uint64_t> offsets = {0, 2};
  const std::vector<int32_t> values = {1};
  Components components;
  components["part"].Put("rows.offsets", "u64", offsets);
  components["part"].Put("rows.values", "i32", values);
  StoredVersion stored = Must(store_.Read(Must(store_.Publish({}, components)).version));
  EXPECT_EQ(stored.components["part"].LoadRows<int32_t>("rows", "i32").size(), 0);
  EXPECT_THAT(stored.components["part"].status(), FailsWith(StatusCode::kDataLoss, "rows"));
}

TEST_F(Stores, EachVersionIsNewAndBecomesCurrent) {
  const Ids versions = {Publish({{"n", "1"}}), Publish({{"n", "2"}}), Publish({{"n", "3"}})};
  EXPECT_EQ(Must(store_.List()), versions);
  EXPECT_EQ(Must(store_.Current()), versions.back());
  EXPECT_EQ(Read(versions.front()).at("n"), "1");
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
                          {{"\"format\": 2", "\"novelty\": 1, \"format\": 3"}});
  ASSERT_OK(WriteFileDurably(FolderOf(version) / "manifest.json", newer));
  ASSERT_OK(
      WriteFileDurably(FolderOf(version) / "manifest.sha256", Sha256(newer) + "  manifest.json\n"));
  EXPECT_THAT(store_.Read(version).status(),
              FailsWith(StatusCode::kFailedPrecondition, "is in format 3"));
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

TEST_F(Stores, WithoutACurrentVersionNoCanaryIsSetOrEndedAndTheStoreStaysWhole) {
  const std::string version = Must(store_.Publish({}, {}, false)).version;
  for (const double percent : {0, 5}) {
    const auto set = [&](Pointers& pointers) { return SetCanary(version, percent, pointers); };
    EXPECT_THAT(store_.ChangePointers(set).status(), IsBadInput("no current version"));
    ASSERT_OK(store_.Prepare());
  }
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
  for (const std::string& version : Must(store_.List())) names.insert(Read(version).at("who"));
  EXPECT_EQ(names.size(), 4);
}

}  // namespace
}  // namespace spare
