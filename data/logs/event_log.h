#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/catalog_snapshot.h"
#include "core/sessions.h"
#include "data/logs/account.h"
#include "data/logs/log_options.h"

namespace spare {

// Sessions of at least two events, in the order in which they ended. A single event has no next
// item to learn or to predict. Items are numbered in order of first appearance.
struct EventLog {
  // An order of one item, with no other event. It has no next item, but tells what sells.
  struct LonePurchase {
    size_t next_session;
    ItemIndex item;
    int64_t time;
    UserHash user;
  };

  // The ids of sessions and users. See LogOptions::as_shoppers.
  struct Names {
    std::vector<uint64_t> session_hashes;                 // By session.
    absl::flat_hash_map<uint64_t, std::string> sessions;  // By hash.
    absl::flat_hash_map<UserHash, std::string> users;

    // With LogOptions::keep_other_ids, by a session's hash: the hashes of ids that its events lack.
    // A tracker's session id is mixed with the browser's, and a customer's replaces that.
    struct OtherIds {
      uint64_t session;
      uint64_t browser;
    };
    absl::flat_hash_map<uint64_t, OtherIds> other_ids;
  };

  Catalog catalog;
  Sessions sessions;
  std::vector<LonePurchase> lone_purchases;  // In order, and only of the catalogue's items.
  Names names;

  bool repeats_collapsed = false;
  Account account;

  // These are set if a snapshot has described `catalog`: its items as the log alone describes them,
  // and how many of the log's own ids are available, counting each variant.
  CatalogSnapshot::Shared snapshot;
  Catalog as_logged;
  size_t available_ids = 0;

  // Appends a session, with all of its events at any `time`. Call before the items get attributes.
  void Add(std::span<const std::string_view> item_ids, std::optional<absl::Time> time = {});

  // Gives each item the id that `id_of` names. Items that get the same id become one, with the
  // first's attributes.
  void Rename(absl::FunctionRef<std::string_view(ItemIndex)> id_of);

  // The sessions with each lone purchase among them as a session, or nothing if there are none.
  std::optional<Sessions> WithLonePurchases() const;

  // Drops all but the newest `count` sessions, and the items that only the others had.
  void KeepNewest(size_t count);
};

// Reads `.sessions` files, or tables of events whose sessions may span files; a path may be a
// folder of them, or "-". A log without a session of two events is an error.
absl::StatusOr<EventLog> ReadEventLog(std::span<const std::string> paths,
                                      const LogOptions& options);

}  // namespace spare
