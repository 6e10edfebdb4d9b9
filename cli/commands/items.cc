#include <iostream>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "cli/client/feed_sender.h"
#include "cli/commands/command.h"
#include "cli/flags/client_flags.h"
#include "cli/flags/feed_flags.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/feed_summary.h"
#include "core/status.h"
#include "core/text.h"
#include "nlohmann/json.hpp"
#include "recommend/version.h"
#include "trainer/publish_snapshot.h"

namespace spare {
namespace {

class Items : public Command {
 public:
  std::vector<Flag> Flags() override {
    return client_.With(
        feed_.With({
            {.names = "FILE",
             .value = &path_,
             .help = "A table or feed of items, or a folder of them",
             .required = true},
            {"--store", &store_, "Publish it as the catalogue of this store"},
            {"--admin-token-file", &client_.token_file, "With --server: holds the server's token"},
            {"--replace", &replace_,
             "With --server: it is a snapshot, so items that are not in it become unavailable"},
            {"--force", &force_, "Take a snapshot even if it drops over half of the items"},
            {"--encoding", &encoding_, "Of text that is not UTF-8, such as windows-1252"},
            JsonFlag(json_),
        }),
        /*required=*/false);
  }

  absl::Status Run() override {
    if (!client_.server.empty()) return Send();
    return store_.empty() ? BadInput("--store or --server is required; see --help") : Publish();
  }

 private:
  absl::Status Publish() const {
    const Store store(store_);
    SPARE_ASSIGN_OR_RETURN(const CatalogSnapshot::Shared previous, SnapshotInForce(store));
    const Catalog trained = ReadVersion(store, store.Current().value_or(""),
                                        [](auto component) { return component == "catalog"; })
                                .value_or(Version())
                                .items;
    ItemFileOptions options = feed_.Options(encoding_);
    options.is_known = [&](std::string_view id) {
      return trained.Find(id) || (previous != nullptr && previous->items.Find(id));
    };
    if (previous != nullptr) options.earlier_files = previous->files;
    SPARE_ASSIGN_OR_RETURN(ItemFeed feed, ReadItemFeed(path_, options));
    std::cerr << SummaryText(feed.snapshot, feed.account) << "\n";

    SPARE_ASSIGN_OR_RETURN(const SnapshotResult result,
                           PublishSnapshot(store, feed.snapshot, previous.get(),
                                           feed.account.withheld, force_, &trained));
    if (result.outcome == SnapshotResult::kRefused)
      return BadInput(Printable(path_), ": ", result.text);
    if (result.outcome == SnapshotResult::kOlder) std::cerr << "Warning: " << result.text << "\n";
    if (json_) {
      Json json = SummaryJson(feed.snapshot, feed.account);
      json["catalog"] = result.name;
      json["published"] = result.outcome == SnapshotResult::kPublished;
      PrintJson(json);
    } else if (result.outcome != SnapshotResult::kOlder) {
      std::cout << result.text << "\n";
    }
    return absl::OkStatus();
  }

  absl::Status Send() const {
    if (client_.token_file.empty()) return BadInput("--admin-token-file is required; see --help");
    SPARE_ASSIGN_OR_RETURN(const auto client, client_.Connect());
    ItemFileOptions options = feed_.Options(encoding_);
    std::optional<absl::flat_hash_set<std::string>> known;  // Few files need it.
    absl::Status listed;
    options.is_known = [&](std::string_view id) {
      if (!known) {
        const auto ids = ListAll(*client, /*available_only=*/false);
        listed = ids.status();
        ids.ok() ? known.emplace(ids->begin(), ids->end()) : known.emplace();
      }
      return known->contains(id);
    };
    const absl::StatusOr<ItemFeed> feed = ReadItemFeed(path_, options);
    SPARE_RETURN_IF_ERROR(listed);
    SPARE_RETURN_IF_ERROR(feed.status());
    std::cerr << SummaryText(feed->snapshot, feed->account) << "\n";
    size_t absent = 0;
    if (replace_) {
      SPARE_ASSIGN_OR_RETURN(absent, SendSnapshot(*feed, *client, force_));
    } else {
      SPARE_RETURN_IF_ERROR(SendUpdates(*feed, *client));
    }

    const Catalog& items = feed->snapshot.items;
    if (json_) {
      PrintJson({{"items", items.size()},
                 {"marked_unavailable", items.unavailable().count()},
                 {"absent", absent}});
    } else {
      std::cout << absl::StreamFormat("Updated %d items, of which %d are marked unavailable.\n",
                                      items.size(), items.unavailable().count());
      if (replace_) std::cout << absent << " others are not in the file, and are unavailable.\n";
    }
    return absl::OkStatus();
  }

  ClientFlags client_;
  FeedFlags feed_;
  std::string path_;
  std::string store_;
  std::string encoding_;
  bool replace_ = false;
  bool force_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeItems() { return std::make_unique<Items>(); }

}  // namespace spare
