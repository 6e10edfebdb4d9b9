#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "catalog/inventory.h"
#include "recommend/request.h"
#include "spare/v1/placements.pb.h"

namespace spare {

struct Placement;

// What a placement asks for, for all of its visitors or for a share of them.
struct Arm {
  const Placement* placement;
  std::string name;  // Empty if the placement has no experiment.
  double share = 100;

  v1::Placement message;  // The placement's fields, replaced by those that the arm names.
  Request request;        // The same, decoded. It points into `message`.
  std::vector<int> own;   // The numbers of the fields that the arm names.
};

struct Placement {
  // The same on every replica and in every release, and independent of other experiments.
  const Arm& ArmFor(std::string_view routing_key) const;

  std::string name;
  std::string experiment;  // Empty if it has none, and then there is one arm.
  std::vector<Arm> arms;   // The control first.
};

// A checked placements file. See docs/placements.md. Immutable.
class Placements {
 public:
  using Shared = std::shared_ptr<const Placements>;
  static constexpr size_t kMaxBytes = size_t{16} << 20;

  // An InvalidArgument names the place in the file. `name` is the file's in the store.
  static absl::StatusOr<Shared> Parse(std::string json, std::string name = "");

  // Gives InvalidArgument, with its place in the file, for a rule that does not fit the items.
  absl::Status CheckAgainst(const Inventory& inventory) const;

  // Null if there is none of that name.
  const Placement* Find(std::string_view name) const;

  const std::string& name() const { return name_; }
  const std::string& json() const { return json_; }
  const v1::PlacementsFile& file() const { return file_; }
  const std::vector<Placement>& all() const { return placements_; }
  const std::shared_ptr<const Inventory::Ids>& blocked() const { return blocked_; }

 private:
  Placements() = default;

  std::string name_;
  std::string json_;
  v1::PlacementsFile file_;
  std::vector<Placement> placements_;
  absl::flat_hash_map<std::string_view, const Placement*> by_name_;
  std::shared_ptr<const Inventory::Ids> blocked_;
};

// Completes a request with what the placement that it names asks for. The request then points into
// `placements`, which may be null. Gives NotFound if there is no such placement or arm.
absl::Status ApplyPlacement(const Placements* placements, std::string_view name,
                            std::string_view arm, Request& request);

}  // namespace spare
