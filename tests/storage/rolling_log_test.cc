#include "storage/logs/rolling_log.h"

#include "absl/strings/str_split.h"
#include "data/formats/input.h"
#include "storage/versions/files.h"
#include "tests/support/support.h"

namespace spare {
namespace {

Ids LinesAt(const std::string& path) {
  std::string text;
  for (const std::string& file : Must(ListFiles({&path, 1}))) text += Must(ReadFile(file));
  return absl::StrSplit(text, '\n', absl::SkipEmpty());
}

TEST(RollingLog, SeveralWritersLoseNothingInAFolderOrAFile) {
  const TemporaryFolder folder;
  for (const char* name : {"log/", "log.jsonl"}) {
    const std::string location = folder.path() / name;
    const std::array logs = {Must(RollingLog::Open({location})),
                             Must(RollingLog::Open({location}))};
    Ids lines;
    for (int i = 0; i < 200; ++i) lines.push_back(absl::StrCat(i, std::string(50 * i, '.')));
    ParallelFor(lines.size(), 4, [&](size_t i, int /*thread*/) {
      ASSERT_OK(logs[i % 2]->Append(lines[i] + "\n", i % 5 == 0));
    });
    EXPECT_THAT(LinesAt(location), testing::UnorderedElementsAreArray(lines));
  }
}

TEST(RollingLog, DropsTheHalfLineOfAKilledWriterAndNotThatOfALiveOne) {
  const TemporaryFolder folder;
  const std::string location = folder.path();
  auto first = Must(RollingLog::Open({location}));
  const std::string half(10000, 'h');
  ASSERT_OK(first->Append("whole\n" + half, true));
  ASSERT_OK(RollingLog::Open({location}).status());
  EXPECT_EQ(LinesAt(location), (Ids{"whole", half}));
  first.reset();
  ASSERT_OK(RollingLog::Open({location}).status());
  EXPECT_EQ(LinesAt(location), Ids{"whole"});
}

TEST(RollingLog, StartsAnotherFileIfItsOwnIsDeleted) {
  const TemporaryFolder folder;
  const std::string location = folder.path() / "log/";
  const auto log = Must(RollingLog::Open({location}));
  ASSERT_OK(log->Append("archived\n", true));
  std::filesystem::remove_all(location);
  ASSERT_OK(log->Append("kept\n", true));
  EXPECT_EQ(LinesAt(location), Ids{"kept"});
}

TEST(RollingLog, StartsANewLineInAFileThatEndsMidLine) {
  const TemporaryFolder folder;
  const std::string file = folder.Write("log.jsonl", "old");
  ASSERT_OK(Must(RollingLog::Open({file}))->Append("new\n", true));
  EXPECT_EQ(LinesAt(file), (Ids{"old", "new"}));
}

}  // namespace
}  // namespace spare
