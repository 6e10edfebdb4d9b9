#include "storage/versions/store.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "core/text.h"
#include "google/protobuf/json/json.h"
#include "storage/objects/objects.h"
#include "storage/versions/medium.h"
#include "storage/versions/version_folder.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

absl::Status InVersion(const absl::Status& status, std::string_view version) {
  return WithContext(
      status, absl::StrCat("version ", version, absl::IsDataLoss(status) ? " is damaged" : ""));
}

absl::Status InNewerFormat(std::string_view what, uint32_t format, uint32_t newest) {
  return absl::FailedPreconditionError(absl::StrCat(what, " is in format ", format,
                                                    ", and this program reads up to format ",
                                                    newest, "; upgrade spare"));
}

absl::Status WritePointers(Pointers pointers, Medium::Writer& writer) {
  pointers.set_format(Store::kPointersFormat);
  std::string json;
  SPARE_RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(
      pointers, &json, {.add_whitespace = true, .preserve_proto_field_names = true}));
  return writer.WritePointers(json);
}

absl::StatusOr<store::v1::Manifest> ManifestIn(const fs::path& folder, std::string_view version) {
  SPARE_ASSIGN_OR_RETURN(store::v1::Manifest manifest, ReadVersionManifest(folder));
  if (manifest.format() > Store::kVersionFormat)
    return InNewerFormat(absl::StrCat("version ", version), manifest.format(),
                         Store::kVersionFormat);
  if (manifest.version() != version)
    return absl::DataLossError("its manifest belongs to " + manifest.version());
  return manifest;
}

}  // namespace

Store::Store(std::string location, bool keep_copies)
    : location_(std::move(location)),
      keep_copies_(keep_copies),
      medium_(IsInBucket() ? MakeBucketMedium(location_, keep_copies)
                           : MakeFolderMedium(location_)) {}

bool Store::IsInBucket() const { return objects::IsUrl(location_); }

Store Store::Within(std::string_view folder) const {
  return Store(absl::StrCat(absl::StripSuffix(location_, "/"), "/", folder), keep_copies_);
}

std::optional<Store> Store::Copies() const {
  if (!IsInBucket()) return std::nullopt;
  return Store(CopiesOf(location_));
}

void Store::KeepCopy(std::string_view version) const {
  std::error_code there_is_none;
  if (IsInBucket())
    std::filesystem::last_write_time(CopiesOf(location_) / kVersionsFolder / version,
                                     std::filesystem::file_time_type::clock::now(), there_is_none);
}

absl::Status Store::Prepare() const {
  SPARE_RETURN_IF_ERROR(Catching("cannot prepare the store", [&] { return medium_->Create(); }));
  return PeekAtPointers().status();
}

absl::StatusOr<Published> Store::Publish(const store::v1::Training& training,
                                         const Components& components, bool promote) const {
  SPARE_RETURN_IF_ERROR(Prepare());
  return Catching("cannot publish", [&]() -> absl::StatusOr<Published> {
    SPARE_ASSIGN_OR_RETURN(const auto writer, medium_->Lock());
    SPARE_ASSIGN_OR_RETURN(Pointers pointers, ReadPointers());

    // Names sort in the order of publishing, even within a second or after the clock steps back.
    SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> versions, List());
    const absl::Time newest = VersionTime(versions.empty() ? "" : versions.back());
    const std::string name = VersionName(std::max(absl::Now(), newest + absl::Seconds(1)));

    store::v1::Manifest manifest;
    manifest.set_format(kVersionFormat);
    manifest.set_version(name);
    *manifest.mutable_training() = training;
    SPARE_RETURN_IF_ERROR(writer->Add(name, [&](const fs::path& folder) {
      SPARE_RETURN_IF_ERROR(WriteVersionFolder(folder, manifest, components));
      SPARE_ASSIGN_OR_RETURN(const auto written, ReadVersionManifest(folder));
      Component scratch;  // One at a time, so as not to hold the version twice.
      return ReadComponents(folder, written, [&](auto&) { return &(scratch = {}); });
    }));
    if (!promote || pointers.held()) return Published{name, false};
    MakeCurrent(name, pointers);
    SPARE_RETURN_IF_ERROR(WritePointers(pointers, *writer));
    return Published{name, true};
  });
}

absl::StatusOr<Pointers> Store::ChangePointers(absl::FunctionRef<absl::Status(Pointers&)> change,
                                               bool repair) const {
  SPARE_RETURN_IF_ERROR(List().status());
  return Catching("cannot change the store", [&]() -> absl::StatusOr<Pointers> {
    SPARE_ASSIGN_OR_RETURN(const auto writer, medium_->Lock());
    absl::StatusOr<Pointers> pointers = ReadPointers();
    if (repair && absl::IsDataLoss(pointers.status())) pointers = Pointers();
    SPARE_RETURN_IF_ERROR(pointers.status());
    SPARE_RETURN_IF_ERROR(change(*pointers));
    SPARE_RETURN_IF_ERROR(WritePointers(*pointers, *writer));
    return pointers;
  });
}

absl::StatusOr<std::vector<std::string>> Store::Prune(size_t keep) const {
  SPARE_RETURN_IF_ERROR(List().status());
  return Catching("cannot prune", [&]() -> absl::StatusOr<std::vector<std::string>> {
    SPARE_ASSIGN_OR_RETURN(const auto writer, medium_->Lock());
    SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> versions, List());
    SPARE_ASSIGN_OR_RETURN(const Pointers pointers, ReadPointers());
    std::vector<std::string> names = Dispensable(versions, keep, pointers);
    for (const std::string& name : names) SPARE_RETURN_IF_ERROR(writer->Remove(name));
    return names;
  });
}

absl::StatusOr<std::vector<std::string>> Store::List() const {
  SPARE_ASSIGN_OR_RETURN(std::vector<std::string> versions, medium_->List());
  std::erase_if(versions, std::not_fn(IsVersionName));
  std::ranges::sort(versions);
  return versions;
}

absl::StatusOr<std::string> Store::Current() const {
  SPARE_ASSIGN_OR_RETURN(const Pointers pointers, PeekAtPointers());
  if (!pointers.current().empty()) return pointers.current();
  return absl::NotFoundError(absl::StrCat("the store ", Printable(location_),
                                          " has no current version; `spare train` publishes one"));
}

absl::StatusOr<Pointers> Store::PeekAtPointers() const {
  const auto json = Catching("cannot read the store", [&] { return medium_->ReadPointers(); });
  if (!absl::IsDataLoss(json.status())) SPARE_RETURN_IF_ERROR(json.status());
  Pointers pointers;
  if (json.ok() && !json->has_value()) return pointers;
  const std::string path = Printable((fs::path(location_) / kPointersFile).string());
  const bool parsed =
      json.ok() && google::protobuf::json::JsonStringToMessage(json->value_or(""), &pointers,
                                                               {.ignore_unknown_fields = true})
                       .ok();
  if (parsed && pointers.format() > kPointersFormat)
    return InNewerFormat(path, pointers.format(), kPointersFormat);
  if (parsed && IsVersionName(pointers.current())) return pointers;
  return absl::DataLossError(
      absl::StrCat(path, " is damaged; `spare models promote VERSION` writes it anew"));
}

absl::StatusOr<Pointers> Store::ReadPointers() const {
  SPARE_ASSIGN_OR_RETURN(Pointers pointers, PeekAtPointers());
  auto& earlier = *pointers.mutable_earlier();
  if (earlier.empty()) return pointers;
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> versions, List());
  const auto is_gone = [&](const std::string& name) {
    return !std::ranges::binary_search(versions, name);
  };
  earlier.erase(std::ranges::remove_if(earlier, is_gone).begin(), earlier.end());
  return pointers;
}

absl::Status Store::Visit(std::string_view version, bool whole,
                          absl::FunctionRef<absl::Status(const fs::path&)> read) const {
  const absl::Status status = Catching("cannot read it", [&] {
    return IsVersionName(version) ? medium_->Visit(std::string(version), whole, read)
                                  : absl::NotFoundError("");
  });
  if (absl::IsNotFound(status))
    return absl::NotFoundError(
        absl::StrCat("the store ", Printable(location_), " has no version ", Quoted(version)));
  return absl::IsFailedPrecondition(status) ? status : InVersion(status, version);
}

absl::StatusOr<store::v1::Manifest> Store::ReadManifest(std::string_view version) const {
  store::v1::Manifest manifest;
  SPARE_RETURN_IF_ERROR(Visit(version, /*whole=*/false, [&](const fs::path& folder) {
    SPARE_ASSIGN_OR_RETURN(manifest, ManifestIn(folder, version));
    return absl::OkStatus();
  }));
  return manifest;
}

absl::StatusOr<StoredVersion> Store::Read(std::string_view version,
                                          absl::FunctionRef<bool(std::string_view)> wanted) const {
  StoredVersion read;
  SPARE_RETURN_IF_ERROR(Visit(version, /*whole=*/true, [&](const fs::path& folder) {
    SPARE_ASSIGN_OR_RETURN(read.manifest, ManifestIn(folder, version));
    return ReadComponents(folder, read.manifest, [&](const std::string& name) {
      return wanted(name) ? &read.components[name] : nullptr;
    });
  }));
  return read;
}

}  // namespace spare
