#include "graph/links.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/threads.h"

namespace spare {
namespace {

struct Occurrence {
  uint32_t session;
  uint32_t position;
};

Rows<Occurrence> Occurrences(const History& history) {
  return GroupIntoRows<Occurrence>(history.items(), [&](const auto& emit) {
    for (uint32_t s = 0; s < history.size(); ++s) {
      for (uint32_t i = 0; i < history[s].size(); ++i) emit(history[s][i], Occurrence{s, i});
    }
  });
}

// Walks the pairs that an item is in.
class Pairs {
 public:
  Pairs(const History& history, const LinkOptions& options)
      : history_(history),
        options_(options),
        occurrences_(Occurrences(history)),
        weights_(options.window + 1) {
    for (size_t distance = 1; distance <= options.window; ++distance) {
      weights_[distance] = std::pow(static_cast<float>(distance), -options.distance_power);
    }
  }

  // Calls `visit(other, steps, weight)`, where `steps` is negative if `other` came first.
  template <typename Visit>
  void ForEach(ItemIndex item, const Visit& visit) const {
    const auto window = static_cast<int64_t>(options_.window);
    for (const auto [s, position] : occurrences_[item]) {
      const Session session = history_[s];
      const float age = 1 - static_cast<float>(s + 1) / static_cast<float>(history_.size());
      float weight = std::exp(-options_.recency * age);
      if (options_.size_power > 0)
        weight *= std::pow(static_cast<float>(session.size()), -options_.size_power);
      const int64_t end = std::min<int64_t>(position + window + 1, std::ssize(session));
      for (int64_t i = std::max<int64_t>(position - window, 0); i < end; ++i) {
        const int64_t steps = i - position;
        if (session[i] != item) visit(session[i], steps, weight * weights_[std::abs(steps)]);
      }
    }
  }

 private:
  const History& history_;
  const LinkOptions& options_;
  Rows<Occurrence> occurrences_;
  std::vector<float> weights_;
};

// One thread's memory for summing a row.
struct Scratch {
  std::vector<int32_t> slots;  // By item: its place in `links`, or -1.
  std::vector<Link> links;
  std::vector<double> counts;  // A float would stop growing at 2^24.
};

std::vector<Link> StrongestLinks(ItemIndex item, const Pairs& pairs,
                                 const std::vector<double>& degrees, size_t max_links,
                                 Scratch& scratch) {
  auto& [slots, links, counts] = scratch;
  slots.resize(degrees.size(), -1);
  links.clear();
  counts.clear();
  pairs.ForEach(item, [&](ItemIndex other, int64_t steps, float weight) {
    if (slots[other] < 0) {
      slots[other] = static_cast<int32_t>(links.size());
      links.push_back({.item = other});
      counts.push_back(0);
    }
    Link& link = links[slots[other]];
    counts[slots[other]] += weight;
    link.together += 1;
    link.after += steps == 1 ? 1 : 0;
    link.before += steps == -1 ? 1 : 0;
  });
  for (size_t i = 0; i < links.size(); ++i) {
    Link& link = links[i];
    link.strength = static_cast<float>(counts[i] / std::sqrt(degrees[item] * degrees[link.item]));
    slots[link.item] = -1;
  }
  const auto kept = links.begin() + std::min(max_links, links.size());
  std::ranges::partial_sort(links, kept, [](const Link& a, const Link& b) {
    return BestFirst()({a.item, a.strength}, {b.item, b.strength});
  });
  return {links.begin(), kept};
}

}  // namespace

Rows<Link> CountLinks(const History& history, const LinkOptions& options) {
  const Pairs pairs(history, options);
  std::vector<double> degrees(history.items());
  ParallelFor(degrees.size(), options.threads, [&](size_t item, int /*thread*/) {
    double degree = 0;
    pairs.ForEach(static_cast<ItemIndex>(item),
                  [&](ItemIndex /*other*/, int64_t /*steps*/, float weight) { degree += weight; });
    degrees[item] = degree;
  });

  std::vector<Scratch> scratch(options.threads);
  return BuildRows<Link>(degrees.size(), options.threads, [&](size_t item, int thread) {
    return StrongestLinks(static_cast<ItemIndex>(item), pairs, degrees, options.max_links,
                          scratch[thread]);
  });
}

}  // namespace spare
