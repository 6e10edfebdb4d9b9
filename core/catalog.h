#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/item.h"
#include "core/item_set.h"

namespace spare {

// The items that a model knows: their ids, byte for byte, and their attributes.
// Safe to read from several threads.
class Catalog {
 public:
  // Stands between an item's several values of one attribute, as in "red|blue".
  static constexpr char kValueSeparator = '|';

  struct Attribute {
    std::string name;
    std::vector<std::string> values;  // By item; empty where the item lacks it.
  };

  size_t size() const { return ids_.size(); }
  const std::string& id(ItemIndex item) const { return ids_[item]; }
  std::optional<ItemIndex> Find(std::string_view id) const;

  void Reserve(size_t items);

  // Returns the index of `id`, giving it the next one if it is new. Call before AddAttribute.
  ItemIndex Intern(std::string_view id);

  // `attribute` must have a value for each item. It replaces any of the same name.
  void AddAttribute(Attribute attribute);
  std::span<const Attribute> attributes() const { return attributes_; }

  // Returns null if there is none of that name, whatever its letter case.
  const Attribute* FindAttribute(std::string_view name) const;

  // Items that are learned from and understood in a session, but never recommended.
  const ItemSet& unavailable() const { return unavailable_; }
  void SetUnavailable(ItemSet items) { unavailable_ = std::move(items); }

  // A catalogue of `items` alone, numbered in that order.
  Catalog Select(std::span<const ItemIndex> items, bool with_attributes = true) const;

 private:
  std::vector<std::string> ids_;
  absl::flat_hash_map<std::string, ItemIndex> indexes_;
  std::vector<Attribute> attributes_;
  ItemSet unavailable_;
};

// The values in an attribute's text, without the spaces around them.
std::vector<std::string_view> SplitValues(std::string_view text);

}  // namespace spare
