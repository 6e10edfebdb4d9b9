#pragma once

#include "core/status.h"
#include "data/logs/event_log.h"
#include "tests/support/support.h"

namespace spare {

inline constexpr char kHeader[] = "session,item,time\n";

// Reads logs from text, and checks that each one's account adds up.
class Reading : public testing::Test {
 protected:
  absl::StatusOr<std::vector<Ids>> Read(std::string_view text, std::string_view name = "log.csv") {
    return ReadFiles({folder_.Write(name, text)});
  }

  absl::StatusOr<std::vector<Ids>> ReadFiles(const Ids& paths) {
    SPARE_ASSIGN_OR_RETURN(log_, ReadEventLog(paths, options_));
    size_t rows = log_.sessions.events().size();
    for (const auto& [reason, dropped] : log_.account.dropped) rows += dropped.rows;
    EXPECT_EQ(rows, log_.account.rows);
    std::vector<Ids> sessions;
    sessions.reserve(log_.sessions.size());
    for (size_t s = 0; s < log_.sessions.size(); ++s)
      sessions.push_back(IdsOf(log_.catalog, log_.sessions[s]));
    return sessions;
  }

  TemporaryFolder folder_;
  LogOptions options_;
  EventLog log_;
};

}  // namespace spare
