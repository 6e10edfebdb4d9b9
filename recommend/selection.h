#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "models/model.h"
#include "recommend/rules.h"

namespace spare {

// Fills one reply from a series of rankings, passing over the items that a cap has no room for.
class Selection {
 public:
  // It completes `query` with the session and the rules, which it keeps.
  Selection(Query query, std::vector<ItemIndex> session, Rules rules);
  Selection(const Selection&) = delete;

  bool full() const { return ranking_.size() == k_; }
  const Ranking& ranking() const { return ranking_; }
  const Query& query() const { return query_; }

  // Narrows query() to the items that could still be taken, and returns it.
  const Query& NextQuery();

  // Takes what it can of an answer to that query. Returns whether to ask the same source again.
  bool Take(std::span<const ScoredItem> offered);

 private:
  struct Count : Rules::Cap {
    absl::flat_hash_map<std::string_view, int> taken;
    std::vector<std::string_view> filled;  // Since the last query.
  };

  // Counts `item` against the caps, if they all have room for it.
  bool Admit(ItemIndex item);

  std::vector<ItemIndex> session_;
  std::vector<Boost> boosts_;
  SearchCache cache_;
  size_t k_;
  Query query_;
  std::vector<Count> counts_;
  Ranking ranking_;
  size_t excluded_ = 0;  // How much of the ranking the query's mask leaves out.
  size_t rounds_ = 0;
};

}  // namespace spare
