#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace spare {

inline constexpr char kVersionsFolder[] = "versions";
inline constexpr char kPointersFile[] = "pointers.json";

// Where a store's bytes lie. It knows nothing of their meaning. Its methods may throw as
// std::filesystem does.
class Medium {
 public:
  using InFolder = absl::FunctionRef<absl::Status(const std::filesystem::path&)>;

  // The right to change a store, which one process has at a time. If a change fails or the process
  // dies, readers see all of it or none.
  class Writer {
   public:
    virtual ~Writer() = default;

    // `write` creates the version's folder at the path that it is given.
    virtual absl::Status Add(const std::string& version, InFolder write) = 0;
    virtual absl::Status Remove(const std::string& version) = 0;
    virtual absl::Status WritePointers(const std::string& json) = 0;
  };

  virtual ~Medium() = default;

  // Makes an empty store, if there is none.
  virtual absl::Status Create() const = 0;

  // Waits for any other writer, and clears what a killed one left.
  virtual absl::StatusOr<std::unique_ptr<Writer>> Lock() const = 0;

  // The names of what may be versions, in any order.
  virtual absl::StatusOr<std::vector<std::string>> List() const = 0;

  // Nothing if the store has none yet.
  virtual absl::StatusOr<std::optional<std::string>> ReadPointers() const = 0;

  // Calls `read` with a local folder of the version's files: all, or at least its manifest. If they
  // are `whole`, `read` must verify them. Gives NotFound if there is no such version.
  virtual absl::Status Visit(const std::string& version, bool whole, InFolder read) const = 0;
};

std::unique_ptr<Medium> MakeFolderMedium(std::filesystem::path folder);

// With `keep_copies`, what is read stays in the local folder CopiesOf(url), which is a store too.
std::unique_ptr<Medium> MakeBucketMedium(const std::string& url, bool keep_copies);
std::filesystem::path CopiesOf(const std::string& url);

}  // namespace spare
