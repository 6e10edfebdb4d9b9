#include <array>
#include <atomic>

#include "core/rows.h"
#include "core/settings.h"
#include "core/text.h"
#include "core/threads.h"
#include "tests/support/support.h"

namespace spare {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::array kKnown = {Setting{"epochs", 3, 1, 10, true, "passes"},
                               Setting{"rate", 0.5, 0, 1, false, "speed"},
                               Choice("loss", "soft hard", "kind")};

TEST(Settings, AssignmentsOverrideInitialValues) {
  const Settings settings = Must(Settings::Parse(kKnown, Ids{"epochs=7"}));
  EXPECT_EQ(settings.Count("epochs"), 7);
  EXPECT_EQ(settings.Number("rate"), 0.5);
}

TEST(Settings, APresetChangesInitialValuesAndCanStillBeOverridden) {
  const std::vector<Setting> preset = Preset({kKnown}, Ids{"loss=hard", "epochs=2"});
  const Settings settings = Must(Settings::Parse(preset, Ids{"epochs=4"}));
  EXPECT_TRUE(settings.Is("loss", "hard"));
  EXPECT_THAT(settings.Texts(), ElementsAre(std::pair("epochs", "4"), std::pair("loss", "hard"),
                                            std::pair("rate", "0.5")));
  EXPECT_THAT(Settings::Parse(preset, Ids{"loss=1"}), IsBadInput("one of soft, hard"));
}

TEST(Settings, BadAssignmentsSayWhatIsValid) {
  EXPECT_THAT(Settings::Parse(kKnown, Ids{"epoch=2"}), IsBadInput("rate=0.5"));
  for (const char* bad : {"epochs=11", "epochs=1.5", "epochs=nan", "epochs", "epochs=x"}) {
    EXPECT_THAT(Settings::Parse(kKnown, Ids{bad}), IsBadInput("a whole number from 1 to 10"));
  }
}

TEST(Text, PrintableEscapesWhatATerminalWouldActOn) {
  EXPECT_EQ(Printable("Äpfel €"), "Äpfel €");
  EXPECT_EQ(Printable("a\x1b[2J\nb"), "a\\x1b[2J\\x0ab");
  EXPECT_EQ(Printable("\xc2\x9b"
                      "2J"),
            "\\u009b2J");
  EXPECT_EQ(Printable("\xc4pfel \xc2"), "\\xc4pfel \\xc2");
}

TEST(Rows, GroupingKeepsOrderAndEmptyRows) {
  const Rows<int> rows = GroupIntoRows<int>(4, [](const auto& emit) {
    for (const int value : {12, 30, 10, 11}) emit(value / 10, value);
  });
  EXPECT_THAT(rows[0], IsEmpty());
  EXPECT_THAT(rows[1], ElementsAre(12, 10, 11));
  EXPECT_THAT(rows[2], IsEmpty());
  EXPECT_THAT(rows[3], ElementsAre(30));
}

TEST(Threads, ParallelForDoesEachIndexOnce) {
  std::vector<std::atomic<int>> visits(10007);
  ParallelFor(visits.size(), 3, [&](size_t i, int thread) { visits[i] += thread < 3 ? 1 : 100; });
  EXPECT_TRUE(std::ranges::all_of(visits, [](const auto& count) { return count == 1; }));
}

TEST(Threads, QuotasOfBothCgroupVersionsRoundUp) {
  const TemporaryFolder folder;
  folder.Write("two/cpu.max", "150000 100000\n");
  folder.Write("unlimited/cpu.max", "max 100000\n");
  folder.Write("one/cpu/cpu.cfs_quota_us", "50000\n");
  folder.Write("one/cpu/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(CgroupQuota(folder.path() / "two"), 2);
  EXPECT_EQ(CgroupQuota(folder.path() / "one"), 1);
  EXPECT_EQ(CgroupQuota(folder.path() / "unlimited"), std::nullopt);
  EXPECT_EQ(CgroupQuota(folder.path() / "absent"), std::nullopt);
}

}  // namespace
}  // namespace spare
