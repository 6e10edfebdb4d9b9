#include "models/item_statistics.h"

#include <cmath>

#include "models/popularity.h"

namespace spare {
namespace {

struct Counts {
  size_t events = 0;
  size_t stays = 0;
  size_t entries = 0;
  size_t exits = 0;
  size_t first_session = 0;
  size_t last_session = 0;
};

std::vector<Counts> Count(const History& history) {
  std::vector<Counts> counts(history.items());
  for (size_t s = 0; s < history.size(); ++s) {
    const Session session = history[s];
    for (size_t i = 0; i < session.size(); ++i) {
      Counts& item = counts[session[i]];
      if (item.events++ == 0) item.first_session = s;
      if (i > 0 && session[i - 1] == session[i]) ++item.stays;
      item.last_session = s;
    }
    ++counts[session.front()].entries;
    ++counts[session.back()].exits;
  }
  return counts;
}

}  // namespace

std::vector<ItemStatistics> MeasureItems(const History& history) {
  const std::vector<Counts> counts = Count(history);
  const std::vector<float> sessions = Popularity(history, 0);
  const std::vector<float> season = Popularity(history, 5);
  const std::vector<float> recent = Popularity(history, 20);
  const std::vector<float> latest = Popularity(history, 100);

  std::vector<ItemStatistics> statistics;
  statistics.reserve(counts.size());
  for (size_t item = 0; item < counts.size(); ++item) {
    const Counts& count = counts[item];
    const auto events = static_cast<float>(count.events);
    const auto rate = [&](auto times) { return static_cast<float>(times) / (events + 3); };
    statistics.push_back({.events = events,
                          .log_events = std::log1p(events),
                          .log_sessions = std::log1p(sessions[item]),
                          .log_season_sessions = std::log1p(season[item]),
                          .log_recent_sessions = std::log1p(2 * recent[item]),
                          .log_latest_sessions = std::log1p(4 * latest[item]),
                          .return_rate = rate(events - sessions[item]),
                          .stay_rate = rate(count.stays),
                          .entry_rate = rate(count.entries),
                          .exit_rate = rate(count.exits),
                          .first_seen = std::sqrt(SessionAge(history, count.first_session)),
                          .last_seen = std::sqrt(SessionAge(history, count.last_session))});
  }
  return statistics;
}

}  // namespace spare
