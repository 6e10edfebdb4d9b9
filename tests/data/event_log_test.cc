#include "data/logs/event_log.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tests/data/reading.h"

namespace spare {
namespace {

using testing::ElementsAre;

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
           "sep=;\nInvoiceNo;StockCode;InvoiceDate\ns;b;01.02.2020 9:00\ns;a;13.01.2020 9:00\n",
           "session,item,time\ns,b,2/1/20 1:00 PM\ns,a,1/13/20 1:00 PM\n",
           "session,item,date,time\ns,b,2020-01-02,09:00\ns,a,2020-01-01,23:00\n",
           "session_id:token\titem_id:token\ttimestamp:float\ns\tb\t2.0\ns\ta\t1.0\n",
           R"({"session":7,"item":"b","ts":2}

              {"ts":"1","item":"a","session":"7"})",
           R"({"events":[{"aid":"b","ts":2,"tags":[1,2]},{"aid":"a","ts":1}],"session":0})",
           "time,note,item,session\n2020-01-01 10:00,\"x\ny\",a,s\n2020-01-01T10:01Z,,b,s\n",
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
      {header + "s,a,1\n\n \ns,b,01/02/2020\n",
       "line 5); say how times are written with --time-format"},
      {header + "s,a,13/01/2020\ns,b,01/13/2020\n", "put day and month in different orders"},
      {header + "s,a,1.6E+09\n", "line 2: '1.6E+09'"},
      {header + "s,2.10381E+18,1\n", "a spreadsheet has rounded"},
      {header + "s,\"a,1\ns,\"c,3\n", "is a quote not closed?"},
      {"[\n {\"session\": 1}]", "save it as JSON Lines"},
      {"{\n\"session\": 1\n}\n", "not JSON Lines"},
      {"{\"a\":" + std::string(1 << 20, '['), "line 1: values are nested more than 32 deep"},
      {"{\"a\":\"" + std::string(17 << 20, 'x'), "line 1: the line is longer than 16 MiB"},
      {"PAR1 and no more", "cannot read"},
      {header + "s,a,1\n,\ns,b\n", "line 4: 2 where the header has 3"},
      {header + "s,a,1\ns,b,\"2\ns,c,3\n", "line 3: a quote is not closed"},
      {header + "s,\"a,1\ns,b,2\ns,\"c,3\n",
       "line 2: a quoted value holds what looks like another row"},
      {header + "s,\xc4pfel,1\n",
       "line 2: '\\xc4pfel,1\\x0a' is not UTF-8; name the file's --encoding"},
      {header + "s," + std::string(1025, 'x') + ",1\n", "longer than 1024 bytes"},
      {header + "s,\"" + std::string(17 << 20, 'x'), "line 2: the row is longer than 16 MiB"},
      {std::string("\xff\xfes\0e\0", 6), "--encoding"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(Read(text), IsBadInput(message));
  EXPECT_THAT(ReadFiles({folder_.path() / "absent.csv"}), IsBadInput("No such file"));
  EXPECT_THAT(ReadFiles({folder_.path()}), IsBadInput("log.csv"));
  EXPECT_THAT(ReadFiles({folder_.path(), folder_.path() / "./log.csv"}), IsBadInput("given twice"));
}

TEST_F(Reading, LinesAreCountedAcrossBlocks) {
  std::string text = "session,item,time\r\n";
  for (int i = 0; i < 150000; ++i)
    absl::StrAppend(&text, i % 1000 == 0 ? " " : "s,item,1234", "\r\n");
  options_.max_bad_share = 0;
  EXPECT_THAT(Read(text + "s,item,never\r\n"), IsBadInput("line 150002:"));
  EXPECT_THAT(Read(text + "s,\xff,1\r\n"), IsBadInput("line 150002:"));
}

TEST_F(Reading, OtherEncodingsAreReadWhenNamed) {
  options_.encoding = "windows-1252";
  EXPECT_THAT(Must(Read("session,item,time\ns,\xc4pfel,1\ns,\x80,2\n")),
              ElementsAre(Ids{"Äpfel", "€"}));
  options_.encoding = "utf-16";
  std::string wide = "\xff\xfe";
  for (const char c : std::string_view("session\titem\ttime\r\ns\t\xc4\t1\r\ns\tb\t2\r\n"))
    wide += {c, '\0'};
  EXPECT_THAT(Must(Read(wide)), ElementsAre(Ids{"Ä", "b"}));
  EXPECT_THAT(Read(wide + "s"), IsBadInput("line 4: 's' is not in this --encoding"));
}

TEST_F(Reading, CharactersSurviveTheEndsOfBlocks) {
  std::string text = kHeader;
  for (int i = 0; i < 150000; ++i) absl::StrAppend(&text, "s,€€€€€€€€,", i, "\n");
  EXPECT_THAT(Must(Read(text)), ElementsAre(Ids(150000, "€€€€€€€€")));
}

TEST_F(Reading, JsonNumbersAreIdsAsWritten) {
  const Ids ids = {"7", "9223372036854775809", "123456789012345678901234", "1e5", "1.50"};
  std::string text;
  for (int i = 0; const std::string& id : ids)
    absl::StrAppend(&text, R"({"session":1,"sku":)", id, R"(,"ts":)", ++i, "}\n");
  EXPECT_THAT(Must(Read(text)), ElementsAre(ids));
}

TEST_F(Reading, AJsonKeyThatFirstAppearsLateIsStillRead) {
  std::string text;
  for (int i = 0; i < 1500; ++i)
    absl::StrAppend(&text, R"({"session":1,"sku":"a","user":{"name":"Private"},"ts":)", i, "}\n");
  ASSERT_OK(Read(text + R"({"session":1,"sku":"b","ts":1,"quantity":-1})"));
  EXPECT_EQ(log_.catalog.size(), 1);
  EXPECT_EQ(log_.catalog.FindAttribute("name"), nullptr);
}

TEST_F(Reading, AFolderOfDaysIsOneLog) {
  folder_.Write("log/day=1/part.csv", "session,item,time\ns,a,12/01/2020 23:59\n");
  folder_.Write("log/day=2/part.jsonl", R"({"session":"s","item":"b","time":"13/01/2020 00:01"})");
  folder_.Write("log/_SUCCESS", "");
  folder_.Write("log/.hidden/part.csv", "");
  EXPECT_THAT(Must(ReadFiles({folder_.path() / "log"})), ElementsAre(Ids{"a", "b"}));
  EXPECT_EQ(log_.account.time_range.value_or(std::pair<absl::Time, absl::Time>()).first,
            absl::FromUnixSeconds(1578873540));
}

TEST_F(Reading, AFewUnreadableRowsAreCountedAndMoreStopTheRun) {
  std::string text = kHeader;
  for (int i = 0; i < 99; ++i) absl::StrAppend(&text, "s,a,", i, "\n");
  ASSERT_OK(Read(text + "s,a\n"));
  EXPECT_THAT(log_.account.dropped.at("the wrong number of values").examples,
              ElementsAre(testing::HasSubstr("log.csv, line 101")));
  EXPECT_THAT(Read(text + "s,a\ns,a,x\n"), IsBadInput("2 of 101 rows are unreadable"));
  options_.max_bad_rows = 2;
  ASSERT_OK(Read(text + "s,a\ns,a,x\n"));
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
  options_.max_bad_share = 1;
  for (int round = 0; round < 1000; ++round) {
    std::string text = "session,item,time\ns,a,1\ns,\"b\",2\nt,c,2020-01-01 10:00\nt,d,4\n";
    if (round % 2 == 0)
      text = R"({"session":1,"e":[{"aid":2,"ts":3,"x":[[1],2]},{"aid":"b","ts":4}]})";
    for (int i = 0; i <= round % 3; ++i)
      text[random() % text.size()] = "\",;\r\n \xff-9{}[]:"[random() % 14];
    const absl::Status status = Read(text).status();
    EXPECT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << text;
  }
}

}  // namespace
}  // namespace spare
