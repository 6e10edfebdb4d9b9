#include "server/telemetry/impression_log.h"

#include <condition_variable>
#include <utility>

#include "absl/strings/str_join.h"
#include "core/json_line.h"

namespace spare {
namespace {

constexpr int kFormat = 1;
constexpr size_t kMaxWaitingBytes = size_t{16} << 20;
constexpr std::chrono::milliseconds kInterval(100);

}  // namespace

ImpressionLog::ImpressionLog(std::unique_ptr<RollingLog> log, bool with_sessions, Metrics& metrics)
    : log_(std::move(log)),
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
          if (!lines.empty() && !log_->Append(absl::StrJoin(lines, ""), /*durable=*/false).ok())
            metrics_.CountUnloggedReplies(lines.size());
        }
      }) {}

std::string ImpressionLog::LineOf(const Call& call) const {
  const Result& result = call.result;
  const Inventory& inventory = call.recommender->inventory();
  Texts items;
  Texts parents;
  for (const ScoredItem& scored : result.items) {
    items.push_back(inventory.id(scored.item));
    if (const std::string_view id = inventory.ParentId(scored.item); !id.empty())
      parents.push_back(id);
  }
  for (const Texts* ids : {&result.unknown_ids, &result.unavailable_ids})
    items.insert(items.end(), ids->begin(), ids->end());
  nlohmann::ordered_json entry = {{"format", kFormat},
                                  {"request_id", result.request_id},
                                  {"model_version", call.recommender->name()},
                                  {"items", items}};
  if (!parents.empty()) entry["parent_ids"] = parents;
  if (const Arm* arm = call.request.arm) {
    entry["placement"] = arm->placement->name;
    entry["routing_key"] = call.request.routing_key;
    if (call.request.is_in_experiment) {
      entry["experiment"] = arm->placement->experiment;
      entry["arm"] = arm->name;
      for (const Arm& each : arm->placement->arms) entry["shares"][each.name] = each.share;
    }
  }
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

}  // namespace spare
