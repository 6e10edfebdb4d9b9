#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "spare/store/v1/item_state.pb.h"
#include "store/store.h"

namespace spare {

using store::v1::ItemState;

// Keeps what live updates have said of each item. It takes one call at a time.
class ItemStore {
 public:
  virtual ~ItemStore() = default;

  // An item that was never updated has only its id.
  virtual absl::StatusOr<ItemState> Get(std::string_view id) const = 0;

  virtual absl::StatusOr<std::vector<ItemState>> GetAll() const = 0;

  // Replaces the states of all of these items or of none, and returns once that is durable.
  virtual absl::Status Put(std::span<const ItemState> states) = 0;
};

enum class StateAccess : uint8_t {
  kOwn,    // Reads and writes, and keeps out all that own or share.
  kShare,  // Reads, and keeps out an owner, whose changes it would miss.
  kPeek,   // Reads the state as it is now, beside any owner.
};

// An embedded RocksDB in the folder `location`, or by default in the store. If there is none, an
// owner creates it, and others find no items.
absl::StatusOr<std::unique_ptr<ItemStore>> OpenState(const Store& store,
                                                     const std::string& location,
                                                     StateAccess access);

}  // namespace spare
