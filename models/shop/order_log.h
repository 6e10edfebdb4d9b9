#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "core/sessions.h"
#include "models/shop_artifacts.h"
#include "models/shopper.h"

namespace spare {

// A question about a logged session. Rankers learn from these, and are measured on them.
enum class ShopTask : uint8_t {
  kPurchase,     // From a start of the session, before its checkout: what it bought.
  kNewPurchase,  // The same, without what it had already seen.
  kCart,         // From its order less one item: that item.
  kPartOfCart,   // From some of its order: the rest.
  kOneItem,      // From one item of its order: the others.
  kNextOrder,    // From the customer's earlier sessions: its order.
  kCompared,     // From one of its views: the next other item that it viewed.
  kTrending,     // From nothing: its items.
};

struct ShopExample {
  Shopper shopper;
  std::vector<ItemIndex> targets;  // Ascending, and never empty.
  int64_t time = 0;                // The moment asked about, if the log has times.
};

// A log's sessions, seen as orders and customers. The sessions must outlive it.
class OrderLog {
 public:
  explicit OrderLog(const Sessions& sessions) : OrderLog(sessions, KindOf(sessions)) {}
  OrderLog(const Sessions& sessions, OrderKind kind);

  static OrderKind KindOf(const Sessions& sessions);

  const Sessions& sessions() const { return sessions_; }
  OrderKind kind() const { return kind_; }
  bool has_only_orders() const { return has_only_orders_; }

  // A session's distinct ordered items, ascending. Most sessions of a click log have none.
  Session order(size_t session) const { return orders_[session]; }

  // The sessions that have an order, ascending.
  std::span<const uint32_t> ordering() const { return ordering_; }

  // The orders among the oldest `sessions`, as sessions of their own.
  Sessions OrdersBefore(size_t sessions) const;

  // Nothing if the session cannot pose the task.
  std::optional<ShopExample> Example(ShopTask task, size_t session, std::mt19937& random) const;

  // The newest events of the same user's earlier sessions, with ages that count back from `now`.
  std::vector<ShopperEvent> HistoryOf(size_t session, int64_t now) const;

 private:
  static constexpr uint32_t kFirstVisit = UINT32_MAX;

  bool IsOrdered(const SessionView& session, size_t event) const;

  // Each fills in the example but for its history, and leaves the targets empty if it cannot.
  void AskFromStart(bool only_new, size_t session, std::mt19937& random,
                    ShopExample& example) const;
  void AskFromOrder(ShopTask task, size_t session, std::mt19937& random,
                    ShopExample& example) const;
  void AskFromView(size_t session, std::mt19937& random, ShopExample& example) const;

  const Sessions& sessions_;
  OrderKind kind_;
  bool has_only_orders_;
  Rows<ItemIndex> orders_;
  std::vector<uint32_t> ordering_;
  std::vector<uint32_t> previous_;  // By session: the same user's one before it.
};

}  // namespace spare
