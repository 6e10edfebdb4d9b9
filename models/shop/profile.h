#pragma once

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "models/artifacts.h"
#include "models/shopper.h"

namespace spare {

// What one shopper has done with each item, summed up for an objective.
struct Profile {
  struct Item {
    ItemIndex item;

    // In this session.
    int views = 0;
    int events_since = -1;  // Since its last, or -1 if it has none.
    float dwell = 0;        // In seconds.
    bool in_cart = false;
    bool carted = false;
    bool removed = false;
    bool wished = false;
    bool bought = false;

    // In earlier orders. Days are negative where they are not known.
    int orders = 0;
    int orders_since = 0;
    float days_since = -1;
    float days_since_first = -1;
    float recent_orders = 0;  // Each order counts 0.6 times the next newer,
    float usual_orders = 0;   // or 0.9 times,
    float season_orders = 0;  // or half as much after 45 days.
    float with_subject = 0;   // Each counts by its likeness to the subject.

    // In earlier visits, without a purchase. Older events count less.
    float earlier_views = 0;
    float earlier_carts = 0;
  };

  // `tables` say which events make an order.
  Profile(Objective objective, const Shopper& shopper, const ShopTables& tables);

  // Null if the shopper has done nothing with it.
  const Item* Find(ItemIndex item) const {
    const auto place = places.find(item);
    return place == places.end() ? nullptr : &items[place->second];
  }

  // How much the earlier visits speak for an item: about its chance of being in the next order.
  float Habit(const Item& item) const;

  std::vector<Item> items;
  absl::flat_hash_map<ItemIndex, uint32_t> places;

  // The items to go from, with weights that add up to 1: those that the question is about, and
  // those that the shopper usually buys.
  Ranking subject;
  Ranking habits;

  size_t events = 0;
  size_t cart_size = 0;
  size_t orders = 0;
  size_t ordered_items = 0;
  float days_since_order = -1;

  // What an item that is in every order has.
  float recent_orders = 0;
  float usual_orders = 0;
  float season_orders = 0;

 private:
  Item& Of(ItemIndex item);
  void ReadSession(ShopperEvents session);
  void ReadHistory(ShopperEvents history, const ShopTables& tables);
  void AddOrder(std::span<const uint32_t> order, float age);
};

}  // namespace spare
