#include "models/trending.h"

#include <cmath>

#include "models/popularity.h"

namespace spare {

float AgeInDays(const History& history, size_t session) {
  const std::span<const int64_t> times = history.view(session).times;
  if (times.empty()) return 365 * SessionAge(history, session);
  const auto end = static_cast<double>(history.view(history.size() - 1).times.back());
  return static_cast<float>((end - static_cast<double>(times.back())) / 86400e9);
}

Ranking RankByTrend(const History& history, size_t items) {
  std::vector<double> sums(items);
  std::vector<std::pair<size_t, int>> counted(items, {history.size(), 0});  // Session and weight.
  for (size_t s = 0; s < history.size(); ++s) {
    const double days = AgeInDays(history, s);
    const double freshness = std::exp2(-days / 3) + 0.02 * std::exp2(-days / 14);
    const SessionView session = history.view(s);
    for (size_t i = 0; i < session.items.size(); ++i) {
      const ItemIndex item = session.items[i];
      if (item >= items) continue;
      const EventType type = session.types.empty() ? EventType::kView : session.types[i];
      const int weight = TrendWeight(type);
      const int before = counted[item].first == s ? counted[item].second : 0;
      if (weight <= before) continue;
      sums[item] += (weight - before) * freshness;
      counted[item] = {s, weight};
    }
  }
  Ranking ranking;
  for (ItemIndex item = 0; item < items; ++item)
    ranking.push_back({item, static_cast<float>(sums[item])});
  KeepBest(ranking.size(), ranking);
  return ranking;
}

}  // namespace spare
