#include "trainer/publish_snapshot.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "catalog/snapshot_io.h"
#include "catalog/snapshot_store.h"
#include "core/status.h"
#include "core/text.h"
#include "recommend/version.h"

namespace spare {
namespace {

constexpr absl::Duration kRemembered = absl::Hours(24 * 90);
constexpr size_t kMostFormerAttributes = 200;

CatalogSnapshot::Shared OwnSnapshot(const Store& store, const std::string& version) {
  const absl::StatusOr<Version> read = ReadVersion(store, version, IsOfItems);
  return read.ok() ? read->snapshot : nullptr;
}

bool IsSame(const CatalogSnapshot& one, const CatalogSnapshot& other) {
  if (!std::ranges::equal(one.files, other.files, {}, &CatalogSnapshot::File::digest,
                          &CatalogSnapshot::File::digest))
    return false;
  Component first;
  Component second;
  Save(one, first);
  Save(other, second);
  return std::ranges::all_of(first.tensors, [&](const auto& tensor) {
    return tensor.second.bytes() == second.tensors[tensor.first].bytes();
  });
}

// Returns a fault, or nothing.
std::string Remember(const CatalogSnapshot& previous, std::span<const std::string> withheld,
                     CatalogSnapshot& snapshot) {
  const auto drop = [&](const std::string& id, int64_t time) {
    if (snapshot.items.Find(id) || absl::FromUnixNanos(time) + kRemembered < absl::Now()) return;
    snapshot.dropped.Intern(id);
    snapshot.dropped_at.resize(snapshot.dropped.size(), time);
  };
  for (ItemIndex row = 0; row < previous.dropped.size(); ++row)
    drop(previous.dropped.id(row), previous.dropped_at[row]);
  const int64_t now = absl::ToUnixNanos(absl::Now());
  for (ItemIndex row = 0; row < previous.items.size(); ++row) drop(previous.items.id(row), now);

  const auto is_missing = [&](const std::string& name) {
    return snapshot.items.FindAttribute(snapshot.OwnName(name)) == nullptr &&
           std::ranges::none_of(
               withheld, [&](const auto& each) { return absl::EqualsIgnoreCase(each, name); });
  };
  std::string fault;
  std::vector<std::string> names;
  for (const auto& [name, values] : previous.items.attributes()) {
    names.push_back(name);
    // A feed without fixed columns lacks a rare attribute whenever no item has it.
    if (is_missing(name) && 2 * std::ranges::count(values, "") < values.size())
      fault = absl::StrCat("The attribute ", Quoted(name),
                           " has gone, and requests that name it would match nothing.");
  }
  for (const auto& [well_known, own] : previous.aliases) names.push_back(well_known);
  names.insert(names.end(), previous.former_attributes.begin(), previous.former_attributes.end());
  std::ranges::copy_if(names, std::back_inserter(snapshot.former_attributes), is_missing);
  snapshot.former_attributes.resize(
      std::min(snapshot.former_attributes.size(), kMostFormerAttributes));
  return fault;
}

// Items that were unavailable already are not missed.
std::string FaultOfSize(const Catalog& before, const CatalogSnapshot& snapshot) {
  size_t all = 0;
  std::vector<ItemIndex> missing;
  for (ItemIndex item = 0; item < before.size(); ++item) {
    if (before.unavailable().Contains(item)) continue;
    ++all;
    if (!snapshot.items.Find(before.id(item))) missing.push_back(item);
  }
  if (2 * missing.size() <= all) return "";
  return absl::StrCat(
      "The item file lacks ", missing.size(), " of the ", all, " items that are on sale, such as ",
      Quoted(before.id(missing.front())),
      missing.size() == all ? "; are its ids of another kind?" : "; is it cut off?");
}

}  // namespace

absl::StatusOr<CatalogSnapshot::Shared> SnapshotInForce(const Store& store) {
  SPARE_ASSIGN_OR_RETURN(CatalogSnapshot::Shared snapshot, ReadCurrentSnapshot(store.Snapshots()));
  return snapshot != nullptr ? snapshot : OwnSnapshot(store, store.Current().value_or(""));
}

absl::Status AdoptSnapshot(const Store& store, std::span<const std::string> versions) {
  SPARE_ASSIGN_OR_RETURN(const std::string name, CurrentSnapshotName(store.Snapshots()));
  if (!name.empty()) return absl::OkStatus();
  CatalogSnapshot::Shared newest;
  for (const std::string& version : versions) {
    const CatalogSnapshot::Shared own = OwnSnapshot(store, version);
    if (own != nullptr && (newest == nullptr || own->newest() > newest->newest())) newest = own;
  }
  return newest == nullptr ? absl::OkStatus() : WriteSnapshot(store.Snapshots(), *newest).status();
}

absl::StatusOr<SnapshotResult> PublishSnapshot(const Store& store, CatalogSnapshot& snapshot,
                                               const CatalogSnapshot* previous,
                                               std::span<const std::string> withheld, bool force,
                                               const Catalog* trained) {
  std::string fault;
  const std::string name = previous == nullptr ? "" : previous->name;
  if (previous != nullptr) {
    fault = Remember(*previous, withheld, snapshot);
    if (!name.empty() && IsSame(snapshot, *previous))
      return SnapshotResult{SnapshotResult::kUnchanged, name,
                            "The item file is the same as the catalogue."};
    if (snapshot.newest() < previous->newest() && !force)
      return SnapshotResult{
          SnapshotResult::kOlder, name,
          absl::StrCat("The item file is from ", TimeText(absl::FromUnixNanos(snapshot.newest())),
                       " and the catalogue from ",
                       TimeText(absl::FromUnixNanos(previous->newest())),
                       ", so the catalogue stays. --force replaces it.")};
    if (std::string size = FaultOfSize(previous->items, snapshot); !size.empty())
      fault = std::move(size);
  } else if (trained != nullptr) {
    fault = FaultOfSize(*trained, snapshot);
  }
  if (snapshot.Available().count() == 0) fault = "None of the item file's items is available.";
  if (!fault.empty() && !force)
    return SnapshotResult{
        SnapshotResult::kRefused, name,
        fault + " The catalogue stays as it was; if the file is right, use --force."};
  SPARE_RETURN_IF_ERROR(store.Prepare());
  SPARE_ASSIGN_OR_RETURN(snapshot.name, WriteSnapshot(store.Snapshots(), snapshot));
  return SnapshotResult{
      SnapshotResult::kPublished, snapshot.name,
      absl::StrCat("Published the catalogue ", snapshot.name, ": ", snapshot.items.size(),
                   " items, of which ", snapshot.Available().count(), " are available.")};
}

}  // namespace spare
