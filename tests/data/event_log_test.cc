#include "data/event_log.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/status.h"
#include "tests/support/support.h"

namespace spare {
namespace {

using testing::ElementsAre;

class Reading : public testing::Test {
 protected:
  absl::StatusOr<std::vector<Ids>> Read(std::string_view text,
                                        std::string_view name = "log.csv") const {
    return ReadFiles({folder_.Write(name, text)});
  }

  absl::StatusOr<std::vector<Ids>> ReadFiles(const Ids& paths) const {
    SPARE_ASSIGN_OR_RETURN(const EventLog log, ReadEventLog(paths, options_));
    std::vector<Ids> sessions;
    for (size_t s = 0; s < log.sessions.size(); ++s)
      sessions.push_back(IdsOf(log.catalog, log.sessions[s]));
    return sessions;
  }

  TemporaryFolder folder_;
  LogOptions options_;
};

constexpr char kHeader[] = "session,item,time\n";

TEST_F(Reading, SessionsGoByTheirEndsAndEventsByTime) {
  EXPECT_THAT(Must(Read("session,item,time\ns,b,9\nt,c,2\ns,a,1\nlone,x,3\nt,d,4\n")),
              ElementsAre(Ids{"c", "d"}, Ids{"a", "b"}));
}

TEST_F(Reading, IdsStayAsWritten) {
  const Ids ids = {"007", "7", "1e5", "NA", "Äpfel", "9223372036854775809", "7.0", "äpfel"};
  std::string text = kHeader;
  for (int i = 0; const std::string& id : ids) absl::StrAppend(&text, "s,", id, ",", ++i, "\n");
  EXPECT_THAT(Must(Read(text)), ElementsAre(ids));
}

TEST_F(Reading, FilesAsPeopleSaveThemGiveTheSameSessions) {
  for (const char* text : {
           "session_id,item_id,time\ns,a,1600000000\ns,b,1600000001",
           "SessionId\tItemId\tTime\r\ns\ta\t1600000000.25\r\ns\tb\t1600000000.5\r\n",
           "\xef\xbb\xbfSESSION ID;PRODUCT ID;TIMESTAMP\rs;a;1600000000,25\rs;b;1600000000,5\r",
           "session|sku|ts\ns|b|1600000000001\ns|a|1600000000000\n",
           "\"session\", \"item\", \"time\"\n\"s\", \"a\", \"1\"\n\"s\", \"b\", \"2\"\n",
           "Clicks, June\n\n,,\nsession,item,time\n\ns, a ,1\n,,\n  \n,\ns,b,2\n\n\n",
           "session,item,time\ns,a,1\nsession,item,time\ns,b,2\n",
           "time,note,item,session\n2020-01-01 10:00:00 "
           "UTC,\"two\nlines\",a,s\n2020-01-01T10:01Z,,b,s\n",
           "session;item;timeframe;eventdate\ns;b;20;2016-05-09\ns;a;3;2016-05-09\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(Must(Read(text)), ElementsAre(Ids{"a", "b"}));
  }
}

TEST_F(Reading, FlagsNameColumnsAndTheTimeFormat) {
  options_ = {.session_column = "visit",
              .item_column = "Thing",
              .time_column = "when",
              .time_format = "%d/%m/%Y"};
  EXPECT_THAT(Must(Read("visit,thing,when\ns,b,01/02/2020\ns,a,02/01/2020\n")),
              ElementsAre(Ids{"a", "b"}));
}

TEST_F(Reading, BadFilesGetAMessageThatNamesTheCause) {
  const std::string header = kHeader;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "log.csv: the file is empty"},
      {header, "no session has two events"},
      {"who,item,time\ns,a,1\n",
       "no session column among 'who', 'item', 'time'; name it with --session-column"},
      {"session,sku,item_id,time\n", "both 'sku' and 'item_id' could be the item column"},
      {header + "s,a,1\n\n \ns,b,01/02/2020\n", "line 5: cannot read the time '01/02/2020'"},
      {header + "s,a,1.6E+09\n", "line 2: cannot read the time"},
      {header + "s,a,1\n,\ns,b\n", "line 4: the row has 2 values, but the header has 3"},
      {header + "s,a,1\ns,b,\"2\ns,c,3\n", "line 3: a quote is not closed"},
      {header + "s,\"a,1\ns,b,2\ns,\"c,3\n",
       "line 2: a quoted value holds what looks like another row"},
      {header + "s,\xc4pfel,1\n", "line 2: the id '\\xc4pfel' is not UTF-8"},
      {header + "s," + std::string(1025, 'x') + ",1\n", "longer than 1024 bytes"},
      {header + "s,\"" + std::string(17 << 20, 'x'), "line 2: the row is longer than 16 MiB"},
      {std::string("\xff\xfes\0e\0", 6), "not UTF-8 text"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(Read(text), IsBadInput(message));
  EXPECT_THAT(ReadFiles({folder_.path() / "absent.csv"}), IsBadInput("No such file"));
  EXPECT_THAT(ReadFiles({folder_.path()}), IsBadInput("Is a directory"));
}

TEST_F(Reading, LinesAreCountedAcrossBlocks) {
  std::string text = "session,item,time\r\n";
  for (int i = 0; i < 150000; ++i)
    absl::StrAppend(&text, i % 1000 == 0 ? " " : "s,item,1234", "\r\n");
  EXPECT_THAT(Read(text + "s,item,never\r\n"), IsBadInput("line 150002:"));
}

TEST_F(Reading, SessionsFilesDecodePercentEscapes) {
  EXPECT_THAT(Must(Read("a%20b  50%25\r\n\nlone\nc\td", "log.sessions")),
              ElementsAre(Ids{"a b", "50%"}, Ids{"c", "d"}));
  EXPECT_THAT(Read("a b\n50% c\n", "log.sessions"),
              IsBadInput("line 2: the id '50%' has a bare %"));
  EXPECT_THAT(Read("a %ff\n", "log.sessions"), IsBadInput("not UTF-8"));
}

// Ids full of separators and quotes, in shuffled rows over two files, a millisecond apart.
TEST_F(Reading, RandomLogsSurviveBeingWrittenAndRead) {
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const std::string separator(1, ",\t;|"[seed % 4]);
    const std::string end = seed % 3 == 0 ? "\r\n" : "\n";
    const Ids pieces = {"a", "7", "0", ",", ";", "\t", "|", "\"", " ", "é", "%"};
    std::vector<Ids> sessions(1 + random() % 20);
    Ids rows;
    for (size_t s = 0; s < sessions.size(); ++s) {
      sessions[s].resize(2 + random() % 5);
      for (std::string& id : sessions[s]) {
        for (size_t left = 1 + random() % 4; left > 0; --left)
          id += pieces[random() % pieces.size()];
        rows.push_back(absl::StrFormat("s%d%s\"%s\"%s1700000000.%03d", s, separator,
                                       absl::StrReplaceAll(id, {{"\"", "\"\""}}), separator,
                                       rows.size()));
      }
    }
    std::ranges::shuffle(rows, random);
    const auto middle = rows.begin() + random() % rows.size();
    const std::string header = absl::StrJoin({"session", "item", "time"}, separator) + end;
    EXPECT_EQ(
        Must(ReadFiles({folder_.Write("1.csv", header + absl::StrJoin(rows.begin(), middle, end)),
                        folder_.Write("2.csv", header + absl::StrJoin(middle, rows.end(), end))})),
        sessions)
        << "seed " << seed;
  }
}

TEST_F(Reading, GarbledFilesAreReadOrRefused) {
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string text = "session,item,time\ns,a,1\ns,\"b\",2\nt,c,2020-01-01 10:00\nt,d,4\n";
    for (int i = 0; i < 3; ++i) text[random() % text.size()] = "\",;\r\n \xff-9"[random() % 9];
    const absl::Status status = Read(text).status();
    EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << text;
  }
}

}  // namespace
}  // namespace spare
