#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "catalog/new_items.h"
#include "core/item.h"
#include "graph/item_graph.h"
#include "models/item_statistics.h"
#include "models/shopper.h"

namespace spare {

// The names of what the ranker knows about a candidate. To add one, name it in features.cc and
// compute it there: versions that were trained without it still load.
std::span<const std::string_view> FeatureNames();

// The places of those that a log can give a value. The others are always 0.
std::vector<int64_t> UsableFeatures(bool has_types_or_times, bool has_content);

// The graph is searched from this many of a session's newest distinct items.
inline constexpr size_t kGraphSources = 10;

// What one session and the graph around it say about items, and the features made of that.
class FeatureExtractor {
 public:
  // `session` is not empty. The arguments must outlive this.
  FeatureExtractor(Session session, const ItemGraph& graph,
                   std::span<const ItemStatistics> statistics);

  // The session's distinct items, newest first.
  std::span<const ItemIndex> distinct() const { return distinct_; }

  // The other items that the graph leads to, unordered, scored by how strongly.
  Ranking ReachedBesides(std::span<const ItemIndex> items) const;

  // Appends a row of features for each of `items`. `best` is the first stage's ranking of the items
  // outside the session.
  void Describe(std::span<const ItemIndex> items, std::span<const float> session_vector,
                std::span<const ScoredItem> best, const AllVectors& vectors,
                std::vector<float>& features) const;

  // Adds what the events' types and times say to the rows that Describe has made for `items`.
  static void DescribeEvents(ShopperEvents events, std::span<const ItemIndex> items,
                             std::span<float> rows);

 private:
  class Features;

  // Sums over the session's items of what the graph says about one item.
  struct Trace {
    const Link* from_last = nullptr;
    float path_from_last = 0;
    float link_to_previous = 0;
    float links = 0;
    float paths = 0;
    float chance_after = 0;
    float chance_together = 0;
    float strongest = 0;
    float together = 0;
    float linked = 0;
  };

  const ItemStatistics& StatisticsOf(ItemIndex item) const;
  std::span<const ItemIndex> sources() const;
  void DescribeContext(Features features) const;
  static void DescribeItem(const ItemStatistics& statistics, Features features);
  void DescribeViews(ItemIndex item, Features features) const;
  void DescribeTrace(const Trace& trace, Features features) const;
  void DescribeCosines(std::span<const ItemIndex> items, const AllVectors& vectors,
                       std::span<float> rows) const;

  Session session_;
  std::span<const ItemStatistics> statistics_;
  std::vector<ItemIndex> distinct_;
  absl::flat_hash_map<ItemIndex, uint32_t> places_;  // In traces_.
  std::vector<ItemIndex> traced_;
  std::vector<Trace> traces_;
};

}  // namespace spare
