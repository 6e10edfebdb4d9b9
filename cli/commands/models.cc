#include <filesystem>
#include <iostream>
#include <map>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "catalog/snapshot_store.h"
#include "cli/commands/command.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/output.h"
#include "core/status.h"
#include "core/text.h"
#include "core/timestamps.h"
#include "models/nn/network_io.h"
#include "nlohmann/json.hpp"
#include "recommend/recommender.h"
#include "storage/versions/files.h"
#include "trainer/gate.h"

namespace spare {
namespace {

using Table = std::vector<std::vector<std::string>>;

std::string Percent(const google::protobuf::Map<uint32_t, double>& by_cutoff) {
  const auto found = by_cutoff.find(20);
  return found == by_cutoff.end() ? "-" : absl::StrFormat("%.2f", 100 * found->second);
}

std::string RoleOf(const std::string& version, const Pointers& pointers) {
  if (version == pointers.current()) return pointers.held() ? "current, held" : "current";
  if (version == pointers.canary())
    return absl::StrFormat("canary, %g%%", pointers.canary_percent());
  return !pointers.earlier().empty() && version == *pointers.earlier().rbegin() ? "previous" : "";
}

class List : public Command {
 public:
  std::vector<Flag> Flags() override { return {StoreFlag(store_), JsonFlag(json_)}; }

  absl::Status Run() override {
    const Store store(store_);
    SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> versions, store.List());
    const absl::StatusOr<Pointers> read = store.ReadPointers();
    if (!read.ok()) std::cerr << "Warning: " << read.status().message() << ".\n";
    const Pointers pointers = read.value_or(Pointers());

    Json json = ProtoJson(pointers);
    json["versions"] = Json::array();
    Table table = {{"", "version", "model", "sessions", "items", "hit rate@20", "discovery@20"}};
    for (const std::string& version : versions) {
      const std::string mark = RoleOf(version, pointers);
      const auto manifest = store.ReadManifest(version);
      if (!manifest.ok()) {
        std::cerr << "Warning: " << manifest.status().message() << ".\n";
        json["versions"].push_back({{"version", version}, {"error", manifest.status().message()}});
        table.push_back({mark, version, "unreadable"});
        continue;
      }
      const store::v1::Training& training = manifest->training();
      const v1::HeldOut held_out =
          training.held_out().empty() ? v1::HeldOut() : training.held_out(0);
      json["versions"].push_back({{"version", version},
                                  {"model", training.model()},
                                  {"trained_at", ProtoJson(training.trained_at())},
                                  {"sessions", training.sessions()},
                                  {"items", training.items()},
                                  {"refused", IsRefused(training)}});
      table.push_back({mark.empty() && IsRefused(training) ? "refused" : mark, version,
                       training.model(), absl::StrCat(training.sessions()),
                       absl::StrCat(training.items()), Percent(held_out.overall().hit_rate()),
                       Percent(held_out.discovery().hit_rate())});
    }
    json_ ? PrintJson(json) : PrintColumns(table);
    return absl::OkStatus();
  }

 private:
  std::string store_;
  bool json_ = false;
};

class Show : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {
        {"VERSION", &version_, "By default, the current one"}, StoreFlag(store_), JsonFlag(json_)};
  }

  absl::Status Run() override {
    const Store store(store_);
    SPARE_ASSIGN_OR_RETURN(const std::string version, VersionOrCurrent(store, version_));
    SPARE_ASSIGN_OR_RETURN(const store::v1::Manifest manifest, store.ReadManifest(version));
    if (json_) {
      PrintJson(ProtoJson(manifest));
      return absl::OkStatus();
    }
    const store::v1::Training& training = manifest.training();
    const std::map<std::string, std::string> settings(training.settings().begin(),
                                                      training.settings().end());
    double bytes = 0;
    for (const store::v1::File& file : manifest.files()) bytes += static_cast<double>(file.bytes());
    PrintColumns(Table{
        {"version", version},
        {"model", training.model()},
        {"settings", absl::StrJoin(settings, " ", absl::PairFormatter("="))},
        {"trained", absl::StrFormat("%s, in %.1f s (%s, %d threads, seed %d)",
                                    TimeText(ToTime(training.trained_at())), training.seconds(),
                                    training.device(), training.threads(), training.seed())},
        {"log", absl::StrFormat("%d sessions, %d events, %d items", training.sessions(),
                                training.events(), training.items())},
        {"last event", training.has_last_event_at() ? TimeText(ToTime(training.last_event_at()))
                                                    : "the log had no times"},
        {"index", IndexText(training)},
        {"size", absl::StrFormat("%.1f MB", bytes / 1e6)},
    });
    std::cout << "\n" << VerdictText(training.verdict()) << FallbacksText(training);
    if (training.held_out().empty()) return absl::OkStatus();

    Table table = {{}, {"held out, %", "hit rate@20", "MRR@20", "discovery hit rate@20"}};
    for (const v1::HeldOut& held_out : training.held_out()) {
      table.push_back({held_out.model(), Percent(held_out.overall().hit_rate()),
                       Percent(held_out.overall().mrr()),
                       Percent(held_out.discovery().hit_rate())});
    }
    PrintColumns(table);
    return absl::OkStatus();
  }

 private:
  std::string version_;
  std::string store_;
  bool json_ = false;
};

class Verify : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {{"VERSION", &versions_, "By default, all of them, the pointers and the catalogue"},
            StoreFlag(store_),
            JsonFlag(json_)};
  }

  absl::Status Run() override {
    const Store store(store_);
    if (versions_.empty()) {
      SPARE_RETURN_IF_ERROR(ReadCurrentSnapshot(store.Snapshots()).status());
      SPARE_ASSIGN_OR_RETURN(const Pointers pointers, store.ReadPointers());
      SPARE_ASSIGN_OR_RETURN(versions_, store.List());
      for (const std::string& served : {pointers.current(), pointers.canary()}) {
        if (!served.empty() && std::ranges::count(versions_, served) == 0)
          versions_.push_back(served);
      }
    }
    Json json = {{"versions", Json::array()}};
    Table table;
    absl::Status first_failure;
    for (const std::string& version : versions_) {
      const absl::Status status = Recommender::Open(store, version, Device::kCpu).status();
      first_failure.Update(status);
      json["versions"].push_back(
          {{"version", version}, {"ok", status.ok()}, {"error", status.message()}});
      table.push_back({version, status.ok() ? "ok" : std::string(status.message())});
    }
    json["ok"] = first_failure.ok();
    json_ ? PrintJson(json) : PrintColumns(table);
    return first_failure;
  }

 private:
  std::vector<std::string> versions_;
  std::string store_;
  bool json_ = false;
};

// What `models export` writes, by name.
std::map<std::string, std::string> FilesOf(const Version& version) {
  std::map<std::string, std::string> files;
  const auto add_network = [&](const std::string& name, const Network& network) {
    files[name + ".pt"] = ToTorchScript(network);
    files[name + ".safetensors"] = ToSafetensors(network);
  };
  if (const auto& retriever = version.artifacts.retriever) {
    add_network("encoder", retriever->encoder);
    for (const auto& [name, vectors] : {std::pair("item_vectors.f32", &retriever->vectors),
                                        std::pair("side_vectors.f32", &retriever->side_vectors)}) {
      if (vectors->size() > 0)
        files[name].assign(reinterpret_cast<const char*>(vectors->values.data()),
                           vectors->values.size() * sizeof(float));
    }
  }
  if (const auto& ranker = version.artifacts.ranker) {
    add_network("ranker", ranker->network);
    files["ranker_features.json"] = Json(ranker->features).dump();
  }
  Json ids = Json::array();
  for (ItemIndex item = 0; item < version.items.size(); ++item)
    ids.push_back(version.items.id(item));
  files["item_ids.json"] = ids.dump();
  return files;
}

class Export : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {{"VERSION", &version_, "By default, the current one"},
            StoreFlag(store_),
            {.names = "--out", .value = &out_, .help = "The folder to write to", .required = true},
            JsonFlag(json_)};
  }

  absl::Status Run() override {
    const Store store(store_);
    SPARE_ASSIGN_OR_RETURN(const std::string version, VersionOrCurrent(store, version_));
    SPARE_ASSIGN_OR_RETURN(
        const Version stored, ReadVersion(store, version, [](std::string_view component) {
          return component == "catalog" || component == "retriever" || component == "ranker";
        }));

    std::error_code reported_by_the_first_write;
    std::filesystem::create_directories(out_, reported_by_the_first_write);
    std::vector<std::string> files;
    for (const auto& [name, bytes] : FilesOf(stored)) {
      files.push_back(std::filesystem::path(out_) / name);
      SPARE_RETURN_IF_ERROR(WriteFileDurably(files.back(), bytes));
      if (!json_) std::cout << Printable(files.back()) << "\n";
    }
    if (json_) PrintJson({{"version", version}, {"files", files}});
    return absl::OkStatus();
  }

 private:
  std::string version_;
  std::string store_;
  std::string out_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeModelsList() { return std::make_unique<List>(); }
std::unique_ptr<Command> MakeModelsShow() { return std::make_unique<Show>(); }
std::unique_ptr<Command> MakeModelsVerify() { return std::make_unique<Verify>(); }
std::unique_ptr<Command> MakeModelsExport() { return std::make_unique<Export>(); }

}  // namespace spare
