#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/catalog.h"
#include "graph/links.h"
#include "models/shop/order_log.h"

namespace spare {

// The baselines for the shop's tasks: what a shop could do with a few lines of SQL. Each fills its
// list from the one before it. Safe to call from several threads.
class RulesOfThumb {
 public:
  enum class Kind : uint8_t {
    kPopular,       // In the newest orders.
    kItemKnn,       // By the cosine of sharing an order with the session's items.
    kCartFirst,     // The cart, and then the session's views, newest first.
    kOwnFavourites  // What the customer has ordered most often.
  };

  // They learn from the oldest `sessions` of `log`, whose items `learned` names. Shoppers and lists
  // are in terms of `asked`. The catalogues must outlive this.
  RulesOfThumb(const OrderLog& log, size_t sessions, const Catalog& learned, const Catalog& asked,
               bool needs_links, int threads);

  static std::vector<Kind> For(ShopTask task, bool with_history);
  static std::string_view NameOf(Kind kind);

  // An item that `asked` lacks is -1.
  std::vector<ItemIndex> Recommend(Kind kind, ShopTask task, const Shopper& shopper,
                                   size_t k) const;

 private:
  Ranking Neighbours(ShopperEvents session) const;

  const Catalog& learned_;
  const Catalog& asked_;
  Ranking popular_;
  Rows<Link> links_;
};

}  // namespace spare
