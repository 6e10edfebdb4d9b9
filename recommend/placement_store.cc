#include "recommend/placement_store.h"

#include "core/status.h"
#include "storage/versions/version_folder.h"

namespace spare {
namespace {

constexpr char kComponent[] = "placements";
constexpr size_t kKeptFiles = 20;

absl::Status InPlacements(const absl::Status& status) {
  if (!absl::IsDataLoss(status) && !absl::IsNotFound(status))
    return WithContext(status, "the placements");
  return absl::DataLossError(
      absl::StrCat("the placements are damaged; store them again with `spare placements set` (",
                   status.message().substr(0, status.message().find(';')), ")"));
}

}  // namespace

absl::StatusOr<Placements::Shared> ReadPlacements(const Store& files, std::string_view name) {
  absl::StatusOr<StoredVersion> stored = files.Read(name);
  SPARE_RETURN_IF_ERROR(InPlacements(stored.status()));
  Component& component = stored->components[kComponent];
  Tensor file = component.LoadTensor("file", "json");
  SPARE_RETURN_IF_ERROR(InPlacements(component.status()));
  absl::StatusOr<Placements::Shared> placements =
      Placements::Parse(std::move(file.owned), std::string(name));
  if (placements.ok()) return placements;
  return absl::FailedPreconditionError(
      absl::StrCat("the placements were stored by a newer spare; upgrade (",
                   placements.status().message(), ")"));
}

absl::StatusOr<Placements::Shared> ReadCurrentPlacements(const Store& files,
                                                         const Placements::Shared& known) {
  const absl::StatusOr<std::string> name = files.Current();
  if (absl::IsNotFound(name.status()) && known == nullptr &&
      files.List().value_or(std::vector<std::string>()).empty())
    return nullptr;
  SPARE_RETURN_IF_ERROR(InPlacements(name.status()));
  if (known != nullptr && known->name() == *name) return known;
  return ReadPlacements(files, *name);
}

absl::StatusOr<std::string> WritePlacements(const Store& files, const Placements& placements) {
  if (absl::IsDataLoss(files.PeekAtPointers().status())) {
    SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> names, files.List());
    const auto repair = [&](Pointers& pointers) {
      MakeCurrent(names.empty() ? VersionName(absl::UnixEpoch()) : names.back(), pointers);
      return absl::OkStatus();
    };
    SPARE_RETURN_IF_ERROR(files.ChangePointers(repair, /*repair=*/true).status());
  }
  Components components;
  components[kComponent].PutBytes("file", "json", placements.json());
  SPARE_ASSIGN_OR_RETURN(const Published published, files.Publish({}, components));
  files.Prune(kKeptFiles).IgnoreError();  // The next change tries again.
  return published.version;
}

}  // namespace spare
