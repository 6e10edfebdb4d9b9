#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "data/feeds/item_file.h"
#include "data/feeds/stock.h"

namespace spare {

// Gathers what a feed's rows say into a snapshot. `file` is a place among the snapshot's files.
class FeedBuilder {
 public:
  static constexpr size_t kWithheld = SIZE_MAX;

  // `feed` has its files. The arguments must outlive this.
  FeedBuilder(const ItemFileOptions& options, ItemFeed& feed) : options_(options), feed_(feed) {}

  // Makes room for about this many items.
  void Reserve(size_t items);

  absl::StatusOr<ItemIndex> AddItem(std::string_view id, uint32_t file);
  void SetParent(ItemIndex item, ItemIndex parent);
  void AddStock(ItemIndex item, const Stock& stock, uint32_t file);

  // The attribute's place, or kWithheld. It may also be wanted by its `well_known` name.
  absl::StatusOr<size_t> AddAttribute(std::string_view name, std::string_view well_known = "");

  // Whether an attribute that was added is withheld for its name.
  bool IsConfidential(std::string_view name) const;

  // An item may have several rows. Their values add up, except that it has one name and one price:
  // a second is an error if `is_strict`, and is otherwise ignored.
  absl::Status AddValue(ItemIndex item, size_t attribute, std::string_view text, uint32_t file,
                        bool is_strict);

  absl::Status Finish();

 private:
  struct Item {
    ItemIndex parent = kNoParent;
    Stock stock;
  };

  // Notes that `file` states a fact. Of several files, the newest dates it.
  void NoteSource(ItemIndex item, size_t fact, uint32_t file);

  void NoteUnreadPrices(const Catalog::Attribute& attribute);
  void FinishParents();
  void FinishStock();

  const ItemFileOptions& options_;
  ItemFeed& feed_;
  std::vector<Item> items_;
  std::deque<Catalog::Attribute> attributes_;
  absl::flat_hash_map<std::string, size_t> places_;  // Of those, by name in lower case.
  std::vector<std::vector<uint32_t>> sources_;  // By fact and item, if there are several files.
};

}  // namespace spare
