#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "spare/store/v1/item_state.pb.h"
#include "storage/versions/store.h"

namespace spare {

using store::v1::ItemState;

// Whether it says nothing, as after the item was deleted.
inline bool IsBlank(const ItemState& state) {
  return !state.has_available() && !state.unlisted() && state.listed_at() == 0 &&
         state.parent_changed_at() == 0 && state.attributes().empty();
}

// What other servers have changed.
struct StateChanges {
  std::vector<ItemState> states;

  // Any item may have changed, or been forgotten. `states` is then empty, and GetAll has them.
  bool is_fresh_start = false;

  std::string warning;  // For the operator, if not empty.
};

// Keeps what live updates have said of each item. It takes one call at a time.
class ItemStore {
 public:
  using Edit = absl::FunctionRef<absl::Status(std::span<ItemState>)>;

  virtual ~ItemStore() = default;

  // Lets `edit` change the states of these distinct items, and stores all of them or none. Returns
  // once that is durable. An item that was never updated has only its id. If another server changes
  // one meanwhile, `edit` is called again.
  virtual absl::Status Change(std::span<const std::string> ids, Edit edit) = 0;

  // For a shared state, it is as of the last call of CatchUp or Change, and needs no connection.
  absl::StatusOr<std::vector<ItemState>> GetAll() const;

  // The quick half of GetAll, for a caller who holds a lock. ParseStates is the other.
  virtual absl::StatusOr<std::vector<std::string>> GetAllUnparsed() const = 0;

  // Whether other servers may change it. If so, it is not known until the first CatchUp succeeds.
  virtual bool IsShared() const { return false; }
  virtual absl::StatusOr<StateChanges> CatchUp() { return StateChanges(); }
};

absl::StatusOr<std::vector<ItemState>> ParseStates(std::vector<std::string> unparsed);

enum class StateAccess : uint8_t {
  kOwn,    // Reads and writes. In a folder, it keeps out all that own or share.
  kShare,  // Reads. In a folder, it keeps out an owner, whose changes it would miss.
  kPeek,   // Reads the state as it is now, beside any owner.
};

struct StateOptions {
  // A folder, redis://[USER[:PASSWORD]@]HOST[:PORT][/DATABASE], or the same with rediss:// for TLS.
  // By default, a folder in the store.
  std::string location;

  std::string password_file;
  std::string ca_file;  // By default, the system's authorities are trusted.
};

// Where there is no state yet, an owner creates it, and others find no items. It does not connect.
absl::StatusOr<std::unique_ptr<ItemStore>> OpenState(const Store& store,
                                                     const StateOptions& options,
                                                     StateAccess access);

}  // namespace spare
