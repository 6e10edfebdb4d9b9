#include "cli/client/feed_sender.h"

#include <map>

#include "core/status.h"
#include "core/text.h"
#include "core/timestamps.h"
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

// An item needs several updates if its facts have several dates, or it has very many.
absl::Status AddItem(const ItemFeed& feed, ItemIndex row, bool is_snapshot, Batches& batches) {
  const CatalogSnapshot& snapshot = feed.snapshot;
  std::map<int64_t, std::vector<v1::ItemUpdate>> by_time;
  const auto update_for = [&](size_t fact) -> v1::ItemUpdate& {
    const int64_t time = is_snapshot ? snapshot.StatedAt(row, fact) : 0;
    std::vector<v1::ItemUpdate>& updates = by_time[time];
    if (updates.empty() || updates.back().attributes().size() == kMaxAttributes) {
      updates.emplace_back().set_item_id(snapshot.items.id(row));
      if (is_snapshot)
        *updates.back().mutable_snapshot_time() = ToTimestamp(absl::FromUnixNanos(time));
    }
    return updates.back();
  };
  if (is_snapshot) update_for(CatalogSnapshot::kListed).set_listed(true);
  if (const ItemIndex parent = snapshot.ParentOf(row); parent != kNoParent)
    update_for(CatalogSnapshot::kListed).set_parent_id(snapshot.items.id(parent));
  if (snapshot.StatedAt(row, CatalogSnapshot::kStock) != 0) {
    update_for(CatalogSnapshot::kStock).set_available(snapshot.in_stock.Contains(row));
  } else if (feed.shown.Contains(row)) {
    update_for(CatalogSnapshot::kListed).set_available(true);
  }
  for (size_t fact = CatalogSnapshot::kFirstAttribute;
       const auto& [name, values] : snapshot.items.attributes()) {
    if (!values[row].empty() || (is_snapshot && snapshot.StatedAt(row, fact) != 0)) {
      (*update_for(fact).mutable_attributes())[name] = values[row];
      for (const auto& [well_known, own] : snapshot.aliases) {
        if (own == name) (*update_for(fact).mutable_attributes())[well_known] = values[row];
      }
    }
    ++fact;
  }
  for (auto& [time, updates] : by_time) {
    for (v1::ItemUpdate& update : updates) SPARE_RETURN_IF_ERROR(batches.Add(std::move(update)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ListAll(const Client& client, bool available_only) {
  std::vector<std::string> ids;
  v1::ListItemsRequest request;
  request.set_available_only(available_only);
  do {
    SPARE_ASSIGN_OR_RETURN(const v1::ListItemsResponse page, client.ListItems(request));
    ids.insert(ids.end(), page.item_ids().begin(), page.item_ids().end());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return ids;
}

absl::Status SendUpdates(const ItemFeed& feed, const Client& client) {
  Batches batches;
  for (ItemIndex row = 0; row < feed.snapshot.items.size(); ++row)
    SPARE_RETURN_IF_ERROR(AddItem(feed, row, false, batches));
  return batches.Send(client);
}

absl::StatusOr<size_t> SendSnapshot(const ItemFeed& feed, const Client& client, bool force) {
  const Catalog& items = feed.snapshot.items;
  const auto is_in_file = [&](const std::string& id) { return items.Find(id).has_value(); };
  SPARE_ASSIGN_OR_RETURN(std::vector<std::string> absent, ListAll(client, false));
  if (std::erase_if(absent, is_in_file) == 0)
    return BadInput("the server knows none of the ids in the column ",
                    Quoted(feed.account.id_column), ", such as ", Quoted(items.id(0)),
                    ", so --replace would hide all that it has");
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> available, ListAll(client, true));
  const size_t dropped = available.size() - std::ranges::count_if(available, is_in_file);
  if (2 * dropped > available.size() && !force)
    return BadInput("the file lacks ", dropped, " of the ", available.size(),
                    " items that are on sale; is it cut off? If it is right, use --force");

  Batches batches;
  for (ItemIndex row = 0; row < items.size(); ++row)
    SPARE_RETURN_IF_ERROR(AddItem(feed, row, true, batches));
  for (const std::string& id : absent) {
    v1::ItemUpdate update;
    update.set_item_id(id);
    update.set_listed(false);
    *update.mutable_snapshot_time() = ToTimestamp(absl::FromUnixNanos(feed.snapshot.oldest()));
    SPARE_RETURN_IF_ERROR(batches.Add(std::move(update)));
  }
  SPARE_RETURN_IF_ERROR(batches.Send(client));
  return absent.size();
}

}  // namespace spare
