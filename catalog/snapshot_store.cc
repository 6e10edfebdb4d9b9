#include "catalog/snapshot_store.h"

#include "catalog/snapshot_io.h"
#include "core/status.h"

namespace spare {
namespace {

constexpr char kComponent[] = "snapshot";

absl::Status InCatalogue(const absl::Status& status) {
  if (!absl::IsDataLoss(status)) return WithContext(status, "the catalogue");
  return absl::DataLossError(absl::StrCat(
      "the catalogue is damaged; delete the store's folder catalog/, and publish it again with "
      "`spare items FILE --store` (",
      status.message().substr(0, status.message().find(';')), ")"));
}

}  // namespace

absl::StatusOr<std::string> CurrentSnapshotName(const Store& snapshots) {
  const absl::StatusOr<std::string> name = snapshots.Current();
  if (absl::IsNotFound(name.status())) return "";
  SPARE_RETURN_IF_ERROR(InCatalogue(name.status()));
  return *name;
}

absl::StatusOr<CatalogSnapshot::Shared> ReadCurrentSnapshot(const Store& snapshots) {
  SPARE_ASSIGN_OR_RETURN(const std::string name, CurrentSnapshotName(snapshots));
  if (name.empty()) return nullptr;
  absl::StatusOr<StoredVersion> stored = snapshots.Read(name);
  SPARE_RETURN_IF_ERROR(InCatalogue(absl::IsNotFound(stored.status())
                                        ? absl::DataLossError(stored.status().message())
                                        : stored.status()));
  auto snapshot = std::make_shared<CatalogSnapshot>(CatalogSnapshot{.name = name});
  Component& component = stored->components[kComponent];
  Load(component, *snapshot);
  SPARE_RETURN_IF_ERROR(InCatalogue(component.status()));
  return snapshot;
}

absl::StatusOr<std::string> WriteSnapshot(const Store& snapshots, const CatalogSnapshot& snapshot) {
  Components components;
  Save(snapshot, components[kComponent]);
  if (components[kComponent].tensors["items"].bytes().empty())
    return BadInput("the catalogue is over 2 GiB; load less with --items-columns");
  const absl::StatusOr<Published> published = snapshots.Publish({}, components);
  SPARE_RETURN_IF_ERROR(InCatalogue(published.status()));
  snapshots.Prune(2).IgnoreError();  // The next snapshot tries again.
  return published->version;
}

}  // namespace spare
