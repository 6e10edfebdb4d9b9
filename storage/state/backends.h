#pragma once

#include <filesystem>

#include "core/status.h"
#include "core/text.h"
#include "storage/state/item_store.h"
#include "storage/state/redis.h"

// The kinds of ItemStore, and the format that they have in common.
namespace spare {

inline constexpr char kStateFormat[] = "1";

inline absl::Status CheckStateFormat(std::string_view format) {
  if (format == kStateFormat) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat("it is in format ", Quoted(format),
                                                    ", and this program reads format ",
                                                    kStateFormat, "; upgrade spare"));
}

inline absl::Status ParseState(std::string_view bytes, ItemState& state) {
  return state.ParseFromString(bytes) ? absl::OkStatus()
                                      : absl::DataLossError("an item's state does not parse");
}

// A RocksDB database in `folder`. With an empty path, a state that has no items and takes none.
absl::StatusOr<std::unique_ptr<ItemStore>> OpenEmbeddedState(const std::filesystem::path& folder,
                                                             StateAccess access);

std::unique_ptr<ItemStore> MakeSharedState(RedisAddress address, StateAccess access);

}  // namespace spare
