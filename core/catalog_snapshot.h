#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/catalog.h"

namespace spare {

inline constexpr ItemIndex kNoParent = -1;

// All that the shop sells, as one item file or folder of them says. Times are nanoseconds since
// 1970. Safe to read from several threads.
struct CatalogSnapshot {
  using Shared = std::shared_ptr<const CatalogSnapshot>;

  // What a file can say of an item. The attribute at place A is kFirstAttribute + A.
  enum Fact : uint8_t { kListed, kStock, kFirstAttribute };

  struct File {
    std::string digest;  // Of its rows.
    int64_t saved_at;
  };

  // When a fact was stated, or 0 if no file states it.
  int64_t StatedAt(ItemIndex row, size_t fact) const;

  // The date of the oldest file, which is as far back as an item's absence is known; and of the
  // newest.
  int64_t oldest() const;
  int64_t newest() const;

  ItemIndex ParentOf(ItemIndex row) const { return parents.empty() ? kNoParent : parents[row]; }

  // The id of the item's parent, or else `id` itself.
  std::string_view ProductOf(std::string_view id) const;

  // The file's own name for a well-known attribute, or else `attribute` itself.
  std::string_view OwnName(std::string_view attribute) const;

  // The rows that can be bought: those not marked unavailable, under no hidden parent. A parent is
  // among them if any of its variants is.
  ItemSet Available() const;

  // Gives the items of `catalog` their attributes here, over any that they have, and makes those
  // unavailable that cannot be bought.
  void Describe(Catalog& catalog) const;

  std::string name;  // In the store. Empty if it was not read from the store's catalogue.

  // For a parent, unavailable means hidden with all its variants.
  Catalog items;
  ItemSet in_stock;                // Said to be so outright.
  std::vector<ItemIndex> parents;  // By row, or empty if no item has one. No parent has a parent.
  std::map<std::string, std::string> aliases;  // From well-known names to the file's own.

  std::vector<File> files;  // At least one.

  // For each fact and then each row, 1 + the place of the file that states it, or 0. Empty if the
  // one file states everything.
  std::vector<uint32_t> sources;

  // What earlier snapshots had and this one lacks, so that it is not taken for something new.
  Catalog dropped;
  std::vector<int64_t> dropped_at;
  std::vector<std::string> former_attributes;
};

}  // namespace spare
