// Exact top-k from an int8 scan.
//
// The scan writes an upper bound for every item's score. The items with the best bounds are
// rescored in float, and then any others whose bound reaches the k-th best of those scores.

#include <algorithm>
#include <limits>

#include "search/quantised_table.h"
#include "search/rescore.h"
#include "search/subset_tables.h"

namespace spare {
namespace {

using kernels::kTileQueries;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// A large table is scanned in segments that stay in the cache for all of a batch. A small one is
// not: the more bounds are seen at once, the fewer items are rescored.
constexpr size_t kLargestWhole = 65536;
constexpr size_t kSegment = 4096;

constexpr size_t kLargestCached = size_t{1} << 18;  // Its bounds take 1 MiB for each query.

class Int8Scorer : public Scorer {
 public:
  Int8Scorer(const ItemVectors& vectors, ItemIndex first)
      : vectors_(vectors), first_(first), table_(vectors.size(), vectors.dimensions) {
    for (ItemIndex item = 0; item < vectors.size(); ++item) table_.Set(item, vectors[item]);
  }

  absl::StatusOr<std::vector<Ranking>> TopK(std::span<const ScoreQuery> queries) const override {
    std::vector<Ranking> rankings(queries.size());
    std::vector<std::vector<int8_t>> levels(queries.size());
    std::vector<size_t> scanned;
    std::vector<kernels::QuantisedQuery> prepared;
    for (size_t q = 0; q < queries.size(); ++q) {
      if (queries[q].k == 0 || ScanSubset(queries[q], rankings[q]) ||
          ScoreFew(queries[q], rankings[q]))
        continue;
      if (SearchCache* cache = queries[q].cache; cache != nullptr && !cache->bounds.empty()) {
        thread_local hwy::AlignedVector<float> copy;
        copy.assign(cache->bounds.begin(), cache->bounds.end());
        Select(queries[q], 0, copy, rankings[q]);
        continue;
      }
      scanned.push_back(q);
      prepared.push_back(table_.Prepare(queries[q].vector, levels[q]));
    }

    const size_t segment = table_.size() <= kLargestWhole ? table_.size() : kSegment;
    thread_local hwy::AlignedVector<float> bounds;
    bounds.resize(std::max(bounds.size(), std::min(scanned.size(), kTileQueries) * segment));
    for (size_t i = 0; i < prepared.size(); ++i)
      prepared[i].bounds = bounds.data() + i % kTileQueries * segment;

    for (size_t row = 0; row < table_.size(); row += segment) {
      const size_t rows = std::min(segment, table_.size() - row);
      for (size_t first = 0; first < scanned.size(); first += kTileQueries) {
        const size_t count = std::min(kTileQueries, scanned.size() - first);
        kernels::ScanBounds(table_.Slice(row, rows), std::span(prepared).subspan(first, count));
        for (size_t i = first; i < first + count; ++i) {
          const ScoreQuery& query = queries[scanned[i]];
          const std::span<float> found(prepared[i].bounds, rows);
          // Two queries may share a cache.
          if (query.cache != nullptr && table_.size() <= kLargestCached &&
              query.cache->bounds.size() == row)
            query.cache->bounds.insert(query.cache->bounds.end(), found.begin(), found.end());
          Select(query, row, found, rankings[scanned[i]]);
        }
      }
    }
    return rankings;
  }

 private:
  // Answers from a table of just the items that the mask allows, if there is one.
  bool ScanSubset(const ScoreQuery& query, Ranking& best) const {
    if (query.mask.only() == nullptr || first_ != 0) return false;
    std::vector<ItemIndex> items;
    const std::shared_ptr<const SubsetTable> subset = subsets_.For(*query.mask.only(), items);
    if (subset == nullptr) return false;
    const auto rescore_items = [&] {
      std::erase_if(items, [&](ItemIndex item) { return !query.mask.Allows(item); });
      Rescore(query, vectors_, 0, items, best);
    };
    rescore_items();

    const QuantisedTable& table = subset->table;
    thread_local hwy::AlignedVector<float> scratch;
    scratch.resize(std::max(scratch.size(), table.size()));
    const std::span bounds(scratch.data(), table.size());
    std::vector<int8_t> levels;
    kernels::QuantisedQuery prepared = table.Prepare(query.vector, levels);
    prepared.bounds = bounds.data();
    kernels::ScanBounds(table.Slice(0, table.size()), {&prepared, 1});
    std::ranges::fill(bounds.subspan(subset->items.size()), -kInfinity);
    for (size_t row = 0; !query.boosts.empty() && row < subset->items.size(); ++row)
      bounds[row] = Boosted({subset->items[row], bounds[row]}, query.boosts);

    // The items that the table lacks may score low, and must not set the bar for its own.
    const Ranking others = std::exchange(best, {});
    RescoreBest(bounds, query.k, best, [&](float low, float high) {
      items.clear();
      kernels::FindBetween(bounds, low, high, items);
      for (ItemIndex& row : items) row = subset->items[row];
      rescore_items();
    });
    best.insert(best.end(), others.begin(), others.end());
    if (!others.empty()) kernels::SortBest(query.k, best);
    return true;
  }

  // Answers without a scan if the mask allows so few items that it is quicker.
  bool ScoreFew(const ScoreQuery& query, Ranking& best) const {
    const ItemSet* only = query.mask.only();
    const size_t few = vectors_.size() / 64;
    if (only == nullptr || (first_ == 0 && only->count() > few)) return false;
    std::vector<ItemIndex> rows = only->items(first_, first_ + vectors_.size(), few + 1);
    if (rows.size() > few) return false;
    std::erase_if(rows, [&](ItemIndex item) { return !query.mask.Allows(item); });
    for (ItemIndex& row : rows) row -= first_;
    Rescore(query, vectors_, first_, rows, best);
    return true;
  }

  // Takes into `best` what belongs there of the rows from `row` on, which have these bounds.
  void Select(const ScoreQuery& query, size_t row, std::span<float> bounds, Ranking& best) const {
    const size_t first = first_ + row;
    const size_t items = std::min(bounds.size(), vectors_.size() - row);
    std::ranges::fill(bounds.subspan(items), -kInfinity);
    if (const ItemSet* only = query.mask.only())
      kernels::AddByBit(only->words(first), 0, -kInfinity, bounds);
    for (const ItemIndex item : query.mask.excluded(first, first + items))
      bounds[item - first] = -kInfinity;
    for (const Boost& boost : query.boosts)
      kernels::AddByBit(boost.items->words(first), boost.amount, 0, bounds);

    std::vector<ItemIndex> rows;
    const auto rescore = [&](float low, float high) {
      rows.clear();
      kernels::FindBetween(bounds, low, high, rows);
      for (ItemIndex& place : rows) place += static_cast<ItemIndex>(row);
      Rescore(query, vectors_, first_, rows, best);
    };
    if (best.size() < query.k) rows.reserve(2 * query.k);
    RescoreBest(bounds, query.k, best, rescore);
  }

  const ItemVectors& vectors_;
  ItemIndex first_;
  QuantisedTable table_;
  mutable SubsetTables subsets_{table_, vectors_.size()};
};

}  // namespace

std::unique_ptr<Scorer> MakeInt8Scorer(const ItemVectors& vectors, ItemIndex first) {
  return std::make_unique<Int8Scorer>(vectors, first);
}

}  // namespace spare
