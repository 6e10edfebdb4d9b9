// Approximate top-k: a best-first search through the items' neighbour lists.

#include <algorithm>
#include <cmath>

#include "core/prefetch.h"
#include "core/status.h"
#include "search/neighbour_lists.h"
#include "search/rescore.h"

namespace spare {
namespace {

// Results are settled this many at a time, so that none depends on how many more are wanted.
constexpr size_t kPage = 100;

// The least share of the lists' items that must be in the running, or the search is exact. A
// narrower filter reaches items that are too far for the lists to find reliably.
constexpr double kLeastShare = 0.4;

// The starts' own lists count as a width of about this much when rules multiply the width.
constexpr double kWidthOfStarts = 3;

// So few items are scored sooner than they are searched for.
constexpr size_t kFewItems = 512;

// Scoring an item from a list costs about as much as scanning this many.
constexpr size_t kScannedForOne = 16;

// An item that an earlier page missed comes after that page, so it must not score above it.
void Append(std::span<const ScoredItem> further, Ranking& ranking) {
  const size_t first = ranking.size();
  ranking.insert(ranking.end(), further.begin(), further.end());
  for (size_t i = first; i > 0 && i < ranking.size() && BestFirst()(ranking[i], ranking[i - 1]);
       ++i)
    ranking[i].score = std::nextafter(ranking[i - 1].score, -HUGE_VALF);
}

// One query's search. A thread may have only one at a time.
class ListSearch {
 public:
  ListSearch(const ScoreQuery& query, const ItemVectors& vectors, const NeighbourLists& lists)
      : query_(query), vectors_(vectors), lists_(lists) {
    query_.k = (query.k + kPage - 1) / kPage * kPage;
    is_seen_.resize(std::max(is_seen_.size(), vectors.size() / 64 + 1));
    seen_.clear();
  }
  ListSearch(const ListSearch&) = delete;
  ~ListSearch() {
    for (const ItemIndex item : seen_) is_seen_[item / 64] = 0;
  }

  // Returns whole pages, which are too few if the rest is for the exact scan to find.
  Ranking Run(size_t least_width) {
    Ranking found;
    const double share = Start();
    if (share < kLeastShare) return found;
    const auto width = static_cast<size_t>(
        std::lround((static_cast<double>(least_width) + kWidthOfStarts) / share - kWidthOfStarts));
    for (size_t page = 0; query_.k > 0; ++page) {
      // The starts' own lists hold little of a later page.
      if (!Widen(page == 0 ? std::min(width, kPage) : kPage)) break;
      Append(std::span(best_).first(kPage), found);
      best_.erase(best_.begin(), best_.begin() + kPage);
      query_.k -= kPage;
    }
    return found;
  }

 private:
  // Takes in the starts' lists. Returns the share of nearby items that the rules leave in the
  // running, where a boost of f for some items counts as a filter that leaves 1 / f of them.
  double Start() {
    for (const ItemIndex start : query_.starts) Prefetch(lists_[start]);
    See(query_.mask.excluded(0, vectors_.size()));
    filtered_ = seen_.size();
    const size_t excluded = seen_.size();
    for (const ItemIndex start : query_.starts) Read(start);
    if (seen_.size() == excluded) return 0;
    Filter();
    double share =
        static_cast<double>(fresh_.size()) / static_cast<double>(seen_.size() - excluded);
    See(query_.starts);
    for (const Boost& boost : query_.boosts) {
      // Scoring all of a boost's items may be quicker than searching more widely, or scanning.
      const double left = share * std::exp(-std::abs(boost.amount));
      const size_t few = std::max(kFewItems, left < kLeastShare ? vectors_.size() / 64 : 0);
      if (boost.amount > 0 && boost.items->count() <= few) {
        See(boost.items->items(0, vectors_.size()));
      } else {
        share = left;
      }
    }
    return share;
  }

  // Reads lists until those of the best `width` results have been read, and there is a page of
  // results. Returns false if there is none, or if that would cost more than the exact scan.
  bool Widen(size_t width) {
    for (size_t lists_read = SIZE_MAX; lists_read != read_.size();) {
      Filter();
      work_ += fresh_.size();
      if (work_ > std::max(vectors_.size() / kScannedForOne, 16 * kPage)) return false;
      Rescore(query_, vectors_, 0, fresh_, best_);
      fresh_.clear();
      lists_read = read_.size();
      const auto next = std::span(best_).first(best_.size() < kPage ? best_.size() : width);
      for (const ScoredItem& scored : next) Prefetch(lists_[scored.item]);
      for (const ScoredItem& scored : next) Read(scored.item);
    }
    return best_.size() >= kPage;
  }

  void Read(ItemIndex owner) {
    if (std::ranges::count(read_, owner) > 0) return;
    read_.push_back(owner);
    See(lists_[owner]);
  }

  void See(std::span<const ItemIndex> items) {
    size_t count = seen_.size();
    seen_.resize(count + items.size());
    for (const ItemIndex item : items) {
      uint64_t& word = is_seen_[static_cast<uint32_t>(item) / 64];
      const uint64_t bit = uint64_t{1} << static_cast<uint32_t>(item) % 64;
      seen_[count] = item;
      count += static_cast<size_t>((word & bit) == 0);
      word |= bit;
    }
    seen_.resize(count);
  }

  // Adds to fresh_ what the mask allows of the items seen since the last call.
  void Filter() {
    const ItemSet* only = query_.mask.only();
    size_t count = fresh_.size();
    fresh_.resize(count + seen_.size() - filtered_);
    for (; filtered_ < seen_.size(); ++filtered_) {
      fresh_[count] = seen_[filtered_];
      count += static_cast<size_t>(only == nullptr || only->Contains(seen_[filtered_]));
    }
    fresh_.resize(count);
  }

  struct Scratch {
    std::vector<uint64_t> is_seen;  // A bit for each item. All are zero between searches.
    std::vector<ItemIndex> seen;
  };
  static Scratch& OwnScratch() {
    thread_local Scratch scratch;
    return scratch;
  }

  ScoreQuery query_;  // Its k is that of the pages still to come.
  const ItemVectors& vectors_;
  const NeighbourLists& lists_;
  std::vector<uint64_t>& is_seen_ = OwnScratch().is_seen;
  std::vector<ItemIndex>& seen_ = OwnScratch().seen;
  size_t filtered_ = 0;           // How many of seen_ have been filtered.
  std::vector<ItemIndex> fresh_;  // Allowed, and not yet scored.
  std::vector<ItemIndex> read_;   // The owners of the lists that have been read.
  size_t work_ = 0;
  Ranking best_;
};

class ListScorer : public Scorer {
 public:
  ListScorer(const ItemVectors& vectors, const NeighbourLists& lists)
      : vectors_(vectors), lists_(lists) {}

  absl::StatusOr<std::vector<Ranking>> TopK(std::span<const ScoreQuery> queries) const override {
    std::vector<Ranking> rankings(queries.size());
    std::vector<ScoreQuery> scans;
    std::vector<Ranking*> unfinished;
    for (size_t q = 0; q < queries.size(); ++q) {
      Ranking& ranking = rankings[q];
      const ItemSet* only = queries[q].mask.only();
      if (lists_.width && (only == nullptr || only->count() > kFewItems))
        ranking = ListSearch(queries[q], vectors_, lists_).Run(*lists_.width);
      ranking.resize(std::min(ranking.size(), queries[q].k));
      if (ranking.size() == queries[q].k) continue;
      std::vector<ItemIndex> found(ranking.size());
      std::ranges::transform(ranking, found.begin(), &ScoredItem::item);
      ScoreQuery& scan = scans.emplace_back(queries[q]);
      scan.k -= found.size();
      scan.mask.Exclude(found);
      unfinished.push_back(&ranking);
    }
    if (scans.empty()) return rankings;
    SPARE_ASSIGN_OR_RETURN(const std::vector<Ranking> rests, exact_->TopK(scans));
    for (size_t i = 0; i < rests.size(); ++i) Append(rests[i], *unfinished[i]);
    return rankings;
  }

 private:
  const ItemVectors& vectors_;
  const NeighbourLists& lists_;
  std::unique_ptr<Scorer> exact_ = MakeInt8Scorer(vectors_);
};

}  // namespace

std::unique_ptr<Scorer> MakeListScorer(const ItemVectors& vectors, const NeighbourLists& lists) {
  return std::make_unique<ListScorer>(vectors, lists);
}

}  // namespace spare
