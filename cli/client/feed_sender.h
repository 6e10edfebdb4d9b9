#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cli/client/client.h"
#include "data/feeds/item_file.h"

// Sends an item file to a server as live updates.
namespace spare {

absl::StatusOr<std::vector<std::string>> ListAll(const Client& client, bool available_only);

// All of it is checked before any is sent. An empty cell changes nothing.
absl::Status SendUpdates(const ItemFeed& feed, const Client& client);

// The same as a snapshot: its statements have its files' dates, an empty cell clears a value, and
// the server's other items are unlisted. Returns how many those are. Without `force`, it refuses to
// unlist over half of the available items.
absl::StatusOr<size_t> SendSnapshot(const ItemFeed& feed, const Client& client, bool force);

}  // namespace spare
