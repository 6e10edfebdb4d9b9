#include "storage/versions/version_folder.h"

#include <map>
#include <set>
#include <string>

#include "core/status.h"
#include "google/protobuf/json/json.h"
#include "storage/versions/blob_database.h"
#include "storage/versions/files.h"
#include "storage/versions/format1.h"

namespace spare {
namespace {

namespace fs = std::filesystem;

constexpr char kManifest[] = "manifest.json";
constexpr char kNameFormat[] = "%E4Y%m%d-%H%M%S";

// As sha256sum writes it.
std::string HashLine(std::string_view manifest) {
  return absl::StrCat(Sha256(manifest), "  ", kManifest, "\n");
}

// Inside a version, a missing file is damage.
absl::Status MissingIsDamage(const absl::Status& status) {
  return absl::IsNotFound(status) ? absl::DataLossError(status.message()) : status;
}

absl::StatusOr<store::v1::Manifest> ParseManifest(const fs::path& folder) {
  SPARE_ASSIGN_OR_RETURN(const std::string json, ReadFile(folder / kManifest));
  SPARE_ASSIGN_OR_RETURN(const std::string hash, ReadFile(folder / kManifestHashFile));
  store::v1::Manifest manifest;
  if (hash != HashLine(json) ||
      !google::protobuf::json::JsonStringToMessage(json, &manifest, {.ignore_unknown_fields = true})
           .ok()) {
    return absl::DataLossError(absl::StrCat(kManifest, " is not as it was written"));
  }
  return manifest;
}

absl::Status CheckFile(const fs::path& database, const store::v1::File& file) {
  const fs::path path = database / file.name();
  SPARE_ASSIGN_OR_RETURN(const std::string hash, Sha256OfFile(path));
  if (hash == file.sha256()) return absl::OkStatus();
  std::error_code ignored;
  const uintmax_t bytes = fs::file_size(path, ignored);
  return absl::DataLossError(absl::StrCat(
      kDatabaseFolder, "/", file.name(),
      bytes == file.bytes() ? " does not match its hash"
                            : absl::StrCat(" has ", bytes, " bytes, not ", file.bytes())));
}

}  // namespace

std::string VersionName(absl::Time time) {
  return absl::FormatTime(kNameFormat, time, absl::UTCTimeZone());
}

absl::Time VersionTime(std::string_view name) {
  absl::Time time;
  const bool valid = absl::ParseTime(kNameFormat, name, &time, nullptr) &&
                     time != absl::InfiniteFuture() && VersionName(time) == name;
  return valid ? time : absl::InfinitePast();
}

absl::Status WriteVersionFolder(const fs::path& folder, store::v1::Manifest manifest,
                                const Components& components) {
  std::map<std::string, std::string_view> blobs;
  for (const auto& [name, component] : components) {
    store::v1::Component& listed = (*manifest.mutable_components())[name];
    listed.mutable_attributes()->insert(component.attributes.begin(), component.attributes.end());
    for (const auto& [tensor_name, tensor] : component.tensors) {
      store::v1::Tensor& entry = (*listed.mutable_tensors())[tensor_name];
      entry.set_type(tensor.type);
      entry.mutable_shape()->Assign(tensor.shape.begin(), tensor.shape.end());
      entry.set_key(absl::StrCat(name, ".", tensor_name));
      blobs[entry.key()] = tensor.bytes();
    }
  }
  const fs::path database = folder / kDatabaseFolder;
  fs::create_directory(folder);
  SPARE_RETURN_IF_ERROR(WriteBlobDatabase(database, blobs));

  for (const fs::path& path : std::set<fs::path>(fs::directory_iterator(database), {})) {
    // The lock and the unused write-ahead log. Some ways of copying a folder drop empty files.
    if (fs::is_empty(path)) {
      fs::remove(path);
      continue;
    }
    store::v1::File& file = *manifest.add_files();
    file.set_name(path.filename().string());
    file.set_bytes(fs::file_size(path));
    SPARE_ASSIGN_OR_RETURN(*file.mutable_sha256(), Sha256OfFile(path));
  }

  std::string json;
  SPARE_RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(
      manifest, &json, {.add_whitespace = true, .preserve_proto_field_names = true}));
  SPARE_RETURN_IF_ERROR(WriteFileDurably(folder / kManifest, json));
  SPARE_RETURN_IF_ERROR(WriteFileDurably(folder / kManifestHashFile, HashLine(json)));
  SPARE_RETURN_IF_ERROR(SyncFolder(database));
  return SyncFolder(folder);
}

absl::StatusOr<store::v1::Manifest> ReadVersionManifest(const fs::path& folder) {
  auto manifest = ParseManifest(folder);
  if (!manifest.ok()) return MissingIsDamage(manifest.status());
  if (manifest->format() == 1) UpgradeFormat1(*manifest);
  return manifest;
}

absl::Status ReadComponents(const fs::path& folder, const store::v1::Manifest& manifest,
                            absl::FunctionRef<Component*(const std::string&)> target) {
  for (const store::v1::File& file : manifest.files()) {
    SPARE_RETURN_IF_ERROR(MissingIsDamage(CheckFile(folder / kDatabaseFolder, file)));
  }
  SPARE_ASSIGN_OR_RETURN(const ReadBlob read, OpenBlobDatabase(folder / kDatabaseFolder));
  for (const auto& [name, listed] : manifest.components()) {
    Component* const component = target(name);
    if (component == nullptr) continue;
    component->attributes.insert(listed.attributes().begin(), listed.attributes().end());
    for (const auto& [tensor_name, entry] : listed.tensors()) {
      Tensor& tensor = component->tensors[tensor_name];
      tensor = {entry.type(), {entry.shape().begin(), entry.shape().end()}};
      size_t bytes = ElementBytes(tensor.type);
      for (const size_t extent : tensor.shape) bytes *= extent;
      SPARE_ASSIGN_OR_RETURN(tensor.owned, read(entry.key(), bytes));
    }
  }
  return absl::OkStatus();
}

}  // namespace spare
