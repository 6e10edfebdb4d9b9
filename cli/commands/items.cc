#include <iostream>

#include "absl/strings/str_format.h"
#include "cli/commands/command.h"
#include "cli/flags/client_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/output.h"
#include "core/status.h"
#include "core/text.h"
#include "data/feeds/item_file.h"
#include "nlohmann/json.hpp"
#include "recommend/limits.h"

namespace spare {
namespace {

// Updates, cut into calls that are within the server's limits.
class Batches {
 public:
  absl::Status Add(v1::ItemUpdate update) {
    constexpr size_t kMostBytes = kMaxUpdateBytes / 2;  // Leaves room for the largest item.
    v1::UpdateItemsRequest alone;
    *alone.add_items() = update;
    SPARE_RETURN_IF_ERROR(WithContext(CheckLimits(alone), "the item " + Quoted(update.item_id())));
    if (calls_.empty() || calls_.back().items().size() == kMaxIds || bytes_ > kMostBytes ||
        values_ + kMaxAttributes > kMaxUpdatedValues) {
      calls_.emplace_back();
      bytes_ = values_ = 0;
    }
    values_ += update.attributes().size();
    bytes_ += update.ByteSizeLong();
    *calls_.back().add_items() = std::move(update);
    return absl::OkStatus();
  }

  absl::Status Send(const Client& client) const {
    for (size_t sent = 0; const v1::UpdateItemsRequest& call : calls_) {
      const absl::Status status = client.UpdateItems(call);
      if (!status.ok())
        return sent == 0
                   ? status
                   : WithContext(status, absl::StrCat("after ", sent, " items; run this again"));
      sent += call.items().size();
    }
    return absl::OkStatus();
  }

 private:
  std::vector<v1::UpdateItemsRequest> calls_;
  size_t bytes_ = 0;  // These two are of the last call.
  size_t values_ = 0;
};

class Items : public Command {
 public:
  std::vector<Flag> Flags() override {
    return client_.With({
        {.names = "FILE",
         .value = &path_,
         .help = "A table of items: an id column, and any attributes",
         .required = true},
        {.names = "--admin-token-file",
         .value = &client_.token_file,
         .help = "Holds the server's token",
         .required = true},
        {"--replace", &replace_, "It is a snapshot: items that are not in it become unavailable"},
        {"--items-id-column", &options_.id_column, "The column of ids"},
        {"--encoding", &options_.encoding, "Of text that is not UTF-8, such as windows-1252"},
        JsonFlag(json_),
    });
  }

  absl::Status Run() override {
    SPARE_ASSIGN_OR_RETURN(const ItemFeed table, ReadItemFeed(path_, options_));
    if (table.items.size() == 0) return BadInput(Printable(path_), " has no items");
    SPARE_ASSIGN_OR_RETURN(const auto client, client_.Connect());
    Batches batches;
    for (ItemIndex item = 0; item < table.items.size(); ++item)
      SPARE_RETURN_IF_ERROR(batches.Add(UpdateOf(table, item)));
    size_t absent = 0;
    if (replace_) {
      SPARE_ASSIGN_OR_RETURN(absent, UnlistOthers(table, *client, batches));
    }
    SPARE_RETURN_IF_ERROR(batches.Send(*client));

    const size_t unavailable = table.items.unavailable().count();
    if (json_) {
      PrintJson(
          {{"items", table.items.size()}, {"marked_unavailable", unavailable}, {"absent", absent}});
    } else {
      std::cout << absl::StreamFormat("Updated %d items, of which %d are marked unavailable.\n",
                                      table.items.size(), unavailable);
      if (replace_) std::cout << absent << " others are not in the file, and are unavailable.\n";
    }
    return absl::OkStatus();
  }

 private:
  // An empty cell changes nothing.
  v1::ItemUpdate UpdateOf(const ItemFeed& table, ItemIndex item) const {
    v1::ItemUpdate update;
    update.set_item_id(table.items.id(item));
    if (table.marked_available.Contains(item)) update.set_available(true);
    if (table.items.unavailable().Contains(item)) update.set_available(false);
    if (replace_) update.set_listed(true);
    for (const auto& [name, values] : table.items.attributes()) {
      if (!values[item].empty()) (*update.mutable_attributes())[name] = values[item];
    }
    return update;
  }

  // Returns how many of the server's items the table lacks.
  absl::StatusOr<size_t> UnlistOthers(const ItemFeed& table, const Client& client,
                                      Batches& batches) const {
    size_t known = 0;
    size_t absent = 0;
    v1::ListItemsResponse page;
    do {
      SPARE_ASSIGN_OR_RETURN(page, client.ListItems(page.next_page_token()));
      for (const std::string& id : page.item_ids()) {
        ++known;
        if (table.items.Find(id)) continue;
        ++absent;
        v1::ItemUpdate update;
        update.set_item_id(id);
        update.set_listed(false);
        SPARE_RETURN_IF_ERROR(batches.Add(std::move(update)));
      }
    } while (!page.next_page_token().empty());
    if (absent < known) return absent;
    return BadInput("the server knows none of the ids in the column ", Quoted(table.id_column),
                    ", such as ", Quoted(table.items.id(0)),
                    ", so --replace would hide all that it has");
  }

  ClientFlags client_;
  std::string path_;
  ItemFileOptions options_;
  bool replace_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeItems() { return std::make_unique<Items>(); }

}  // namespace spare
