#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "models/model.h"
#include "recommend/pins.h"
#include "recommend/rules.h"

namespace spare {

// Fills one reply from a series of rankings, passing over the items that a cap has no room for.
class Selection {
 public:
  // It completes `query` with the session, the shopper and the rules, which it keeps. `listed` are
  // the items of a list to rank.
  Selection(Query query, std::vector<ItemIndex> session, Shopper shopper,
            AttributesOfItem attributes_of, Rules rules, std::vector<ItemIndex> listed,
            std::vector<Pin> pins);
  Selection(const Selection&) = delete;

  bool full() const { return ranking_.size() == k_; }
  const Ranking& ranking() const { return ranking_; }  // Of representatives.
  const Query& query() const { return query_; }
  std::span<const Pin> pins() const { return pins_; }

  // The items to reply with, best first, each with its product's place in ranking().
  std::vector<std::pair<ScoredItem, size_t>> Items() const;

  // Narrows query() to the items that could still be taken, and returns it.
  const Query& NextQuery();

  // Takes what it can of an answer to that query. Returns whether to ask the same source again.
  bool Take(std::span<const ScoredItem> offered);

 private:
  struct Count : Rules::Cap {
    absl::flat_hash_map<uint64_t, int> taken;  // By a value's key.
    std::vector<uint64_t> filled;              // Since the last query.
  };

  // Counts `item` against the caps, if they all have room for it.
  bool Admit(ItemIndex item);

  // The same items, best first with their prices weighed in.
  Ranking ByRevenue(std::span<const ScoredItem> offered) const;

  std::vector<ItemIndex> session_;
  Shopper shopper_;
  AttributesOfItem attributes_of_;
  std::vector<ItemIndex> listed_;
  std::vector<Pin> pins_;
  std::shared_ptr<const RuleSets> sets_;
  const VariantChoice& choice_ = sets_->choice;
  const AttributeColumn* prices_;
  float revenue_weight_;
  SearchCache cache_;
  size_t k_;
  Query query_;
  std::vector<Count> counts_;
  Ranking ranking_;
  size_t excluded_ = 0;  // How much of the ranking the query's mask leaves out.
  size_t rounds_ = 0;
};

}  // namespace spare
