#include "data/logs/bots.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <random>

#include "core/threads.h"

namespace spare {
namespace {

constexpr std::string_view kTooLong = "a bot's session, longer than any shopper's";
constexpr std::string_view kUnrelated = "a crawler's session, of unrelated items";

constexpr size_t kLongestVisit = 1000;
constexpr size_t kLongestSession = 10000;
constexpr size_t kMostItems = 1000;  // Of a session, that are looked at.

// How many of a session's steps lead to a related item, and how many of a shopper's would.
struct Steps {
  double related = 0;
  double expected = 0;
  double distinct_share = 0;
};

// Knows which items belong together from the sessions that are too short to be suspected: those
// that share a session more than twice as often as chance would have it.
class Relations {
 public:
  Relations(const Sessions& sessions, size_t items) {
    double events = 0;
    double pairs = 0;
    std::vector<uint32_t> ordinary;
    for (uint32_t s = 0; s < sessions.size(); ++s) {
      const auto length = static_cast<double>(sessions[s].size());
      if (length < 2 || length >= kLeastBotEvents) continue;
      ordinary.push_back(s);
      events += length;
      pairs += length * (length - 1);
    }
    chance_ = ordinary.empty() ? 0 : pairs / events / events;
    sessions_of_ = GroupIntoRows<uint32_t>(items, [&](const auto& emit) {
      for (const uint32_t s : ordinary) {
        const Session session = sessions[s];
        for (auto item = session.begin(); item != session.end(); ++item) {
          if (std::find(session.begin(), item, *item) == item) emit(*item, s);
        }
      }
    });

    // A rare item is seldom seen with another, related or not, so each rarity has its own rate.
    constexpr size_t kSample = 5000;
    for (size_t i = 0; i < ordinary.size(); i += 1 + ordinary.size() / kSample) {
      ForEachStep(sessions[ordinary[i]], /*own=*/1, [&](int rarity, bool is_related) {
        rates_[rarity].related += is_related ? 1 : 0;
        rates_[rarity].steps += 1;
      });
    }
  }

  Steps Count(Session session) const {
    const Session read = Newest(session, kMostItems);
    Steps steps = {.distinct_share =
                       static_cast<double>(DistinctNewestFirst(read, kMostItems).size()) /
                       static_cast<double>(read.size())};
    ForEachStep(session, /*own=*/0, [&](int rarity, bool is_related) {
      steps.related += is_related ? 1 : 0;
      steps.expected += rates_[rarity].related / (rates_[rarity].steps + 5);
    });
    return steps;
  }

  // Where a random walk has many related steps too, as among the orders of a small range, a session
  // with few of them is not a crawler's but merely unusual.
  bool TellsWalksApart() const {
    std::mt19937 random(1);
    std::vector<ItemIndex> walk(kMostItems);
    for (ItemIndex& item : walk) item = static_cast<ItemIndex>(random() % sessions_of_.size());
    const Steps steps = Count(walk);
    return steps.related < steps.expected / 5;
  }

 private:
  struct Rate {
    double related = 0;
    double steps = 0;
  };

  // Visits the steps between the session's distinct items that other sessions have too. `own` is 1
  // if the session is among those that were counted.
  void ForEachStep(Session session, size_t own, const auto& visit) const {
    std::vector<ItemIndex> known = DistinctNewestFirst(session, kMostItems);
    std::erase_if(known, [&](ItemIndex item) { return sessions_of_[item].size() <= own; });
    for (size_t i = 1; i < known.size(); ++i) {
      std::span<const uint32_t> rarer = sessions_of_[known[i - 1]];
      std::span<const uint32_t> other = sessions_of_[known[i]];
      if (rarer.size() > other.size()) std::swap(rarer, other);
      // For two best-sellers, a sample is enough.
      const size_t stride = 1 + rarer.size() / 1000;
      const double by_chance =
          chance_ * static_cast<double>((rarer.size() - own) * (other.size() - own));
      const auto enough = static_cast<size_t>(static_cast<double>(own) + 2 * by_chance) + 1;
      size_t shared = 0;
      for (size_t r = 0; r < rarer.size() && shared < enough; r += stride) {
        // It gallops, since the next is usually near.
        size_t step = 1;
        for (; step < other.size() && other[step] < rarer[r]; step *= 2)
          other = other.subspan(step);
        const auto near = other.first(std::min(step + 1, other.size()));
        other = other.subspan(std::ranges::lower_bound(near, rarer[r]) - near.begin());
        shared += !other.empty() && other.front() == rarer[r] ? stride : 0;
      }
      visit(std::bit_width(rarer.size() - own), shared >= enough);
    }
  }

  Rows<uint32_t> sessions_of_;  // By item, ascending.
  double chance_ = 0;           // Times two items' sessions, it gives those shared by chance.
  std::array<Rate, 33> rates_{};
};

// Some real shoppers wander, with no related step where twenty were expected.
bool IsUnrelatedAlone(const Steps& steps) { return steps.related <= steps.expected / 4 - 7; }

// Shoppers also go back to what they have seen, and crawlers seldom do.
bool IsSuspect(const Steps& steps) {
  return steps.related <= steps.expected / 8 && steps.distinct_share >= 0.85;
}

// A crawler's short walks prove little one by one. But only a few real sessions wander, so where
// most of those with some amount of evidence do, an amount near that of the walks is enough.
double EvidenceNeeded(std::span<const Steps> all) {
  constexpr size_t kLeastWalks = 10;
  for (const double least : {4, 8, 16}) {
    size_t judged = 0;
    std::vector<double> walks;
    for (const Steps& steps : all) {
      if (steps.expected < least) continue;
      ++judged;
      if (IsSuspect(steps)) walks.push_back(steps.expected);
    }
    if (walks.size() < kLeastWalks || 2 * walks.size() <= judged) continue;
    std::ranges::sort(walks);
    return std::max(least, walks[walks.size() / 4] / 2);
  }
  return HUGE_VAL;
}

// 19 in 20 sessions are no longer.
size_t UsualLength(const Sessions& sessions) {
  std::vector<size_t> lengths;
  for (size_t s = 0; s < sessions.size(); ++s) {
    if (sessions[s].size() >= 2) lengths.push_back(sessions[s].size());
  }
  const auto usual = lengths.begin() + (lengths.size() - 1) * 19 / 20;
  std::ranges::nth_element(lengths, usual);
  return *usual;
}

}  // namespace

std::vector<Bot> FindBots(const Sessions& sessions, std::span<const SessionTraits> traits,
                          size_t items, int threads) {
  std::vector<size_t> candidates;
  for (size_t s = 0; s < sessions.size(); ++s) {
    const bool is_order = !traits.empty() && traits[s].is_order;
    if (sessions[s].size() >= (is_order ? kLongestSession : kLeastBotEvents))
      candidates.push_back(s);
  }
  if (candidates.empty()) return {};

  const Relations relations(sessions, items);
  std::vector<Steps> steps(candidates.size());
  if (relations.TellsWalksApart()) {
    ParallelFor(candidates.size(), threads, [&](size_t c, int /*thread*/) {
      steps[c] = relations.Count(sessions[candidates[c]]);
    });
  }
  const double needed = EvidenceNeeded(steps);

  // Where long sessions are the rule, as with whole histories of customers, length says nothing.
  const size_t unusual = 20 * UsualLength(sessions);
  std::vector<Bot> bots;
  for (size_t c = 0; c < candidates.size(); ++c) {
    const size_t s = candidates[c];
    const size_t length = sessions[s].size();
    const size_t visit = traits.empty() ? length : traits[s].longest_visit;
    if (length >= unusual && (visit >= kLongestVisit || length >= kLongestSession)) {
      bots.push_back({s, kTooLong});
    } else if (IsUnrelatedAlone(steps[c]) || (steps[c].expected >= needed && IsSuspect(steps[c]))) {
      bots.push_back({s, kUnrelated});
    }
  }
  return bots;
}

}  // namespace spare
