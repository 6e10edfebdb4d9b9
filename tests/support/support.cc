#include "tests/support/support.h"

#include <cstdlib>
#include <fstream>

#include "absl/log/absl_check.h"
#include "absl/strings/str_split.h"

namespace spare {

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "spare-test-XXXXXX";
  ABSL_CHECK(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::Write(std::string_view name, std::string_view contents) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

EventLog LogOf(const std::vector<std::string>& sessions) {
  EventLog log;
  for (const std::string& session : sessions) {
    log.Add(std::vector<std::string_view>(absl::StrSplit(session, ' ')));
  }
  return log;
}

EventLog RandomLog(size_t sessions, size_t items, std::mt19937& random) {
  std::vector<std::string> lines(sessions);
  for (std::string& line : lines) {
    for (size_t left = 2 + random() % 8; left > 0; --left) {
      const size_t among = 1 + random() % items;
      absl::StrAppend(&line, line.empty() ? "i" : " i", random() % among);
    }
  }
  return LogOf(lines);
}

Ids IdsOf(const Catalog& catalog, Session session) {
  Ids ids;
  for (const ItemIndex item : session) ids.push_back(catalog.id(item));
  return ids;
}

}  // namespace spare
