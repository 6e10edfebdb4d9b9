#include "server/telemetry/impression_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/json_line.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

constexpr size_t kMaxWaitingBytes = size_t{16} << 20;
constexpr std::chrono::milliseconds kInterval(100);

int OpenToAppend(const std::string& path) {
  return open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0640);
}

}  // namespace

absl::StatusOr<std::unique_ptr<ImpressionLog>> ImpressionLog::Open(std::string path,
                                                                   bool with_sessions,
                                                                   Metrics& metrics) {
  const int file = OpenToAppend(path);
  if (file < 0)
    return BadInput("cannot write --shown-log ", Printable(path), ": ",
                    std::generic_category().message(errno));
  close(file);
  return std::unique_ptr<ImpressionLog>(new ImpressionLog(std::move(path), with_sessions, metrics));
}

ImpressionLog::ImpressionLog(std::string path, bool with_sessions, Metrics& metrics)
    : path_(std::move(path)),
      with_sessions_(with_sessions),
      metrics_(metrics),
      writer_([this](const std::stop_token& stop) {
        std::condition_variable_any never;
        for (bool last = false; !last;) {
          std::unique_lock lock(mutex_);
          last = never.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); });
          const std::vector<std::string> lines = std::exchange(lines_, {});
          bytes_ = 0;
          lock.unlock();
          if (!lines.empty()) metrics_.CountUnloggedReplies(Append(lines));
        }
      }) {}

std::string ImpressionLog::LineOf(const Call& call) const {
  const Result& result = call.result;
  Texts items;
  for (const ScoredItem& scored : result.items)
    items.push_back(call.recommender->inventory().id(scored.item));
  for (const Texts* ids : {&result.unknown_ids, &result.unavailable_ids})
    items.insert(items.end(), ids->begin(), ids->end());
  nlohmann::ordered_json entry = {{"request_id", result.request_id},
                                  {"model_version", call.recommender->name()},
                                  {"items", items}};
  if (with_sessions_) {
    entry["session"] = nlohmann::ordered_json::array();
    for (const Request::Event& event : call.request.session)
      entry["session"].push_back(event.item_id);
  }
  return JsonLine(entry);
}

void ImpressionLog::Add(std::vector<std::string> lines) {
  const std::scoped_lock lock(mutex_);
  for (std::string& line : lines) {
    if (line.empty()) continue;
    if (bytes_ > kMaxWaitingBytes) {
      metrics_.CountUnloggedReplies(1);
    } else {
      bytes_ += line.size();
      lines_.push_back(std::move(line));
    }
  }
}

size_t ImpressionLog::Append(const std::vector<std::string>& lines) const {
  const int file = OpenToAppend(path_);
  if (file < 0) return lines.size();
  const std::string text = absl::StrJoin(lines, "");
  const size_t written =
      std::max<ssize_t>(TEMP_FAILURE_RETRY(write(file, text.data(), text.size())), 0);
  // On a full disk, the start of a line must not be left to spoil the next.
  const size_t whole = std::string_view(text).substr(0, written).rfind('\n') + 1;
  if (whole < written)
    std::ignore = ftruncate(file, lseek(file, 0, SEEK_CUR) - static_cast<off_t>(written - whole));
  close(file);
  return std::count(text.begin() + whole, text.end(), '\n');
}

}  // namespace spare
