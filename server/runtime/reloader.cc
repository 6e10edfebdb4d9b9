#include "server/runtime/reloader.h"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "catalog/snapshot_store.h"
#include "core/status.h"
#include "core/threads.h"

namespace spare {
namespace {

std::string NameOf(const Recommender::Shared& recommender) {
  return recommender == nullptr ? "" : recommender->name();
}

constexpr char kCatalog[] = "catalog";

// The versions to start on, best first. Without pointers, that is any which the gate let through.
absl::StatusOr<std::vector<std::string>> StartingVersions(
    const Store& store, const absl::StatusOr<Pointers>& pointers) {
  std::vector<std::string> versions;
  if (pointers.ok()) {
    versions.assign(pointers->earlier().begin(), pointers->earlier().end());
    if (!pointers->current().empty()) versions.push_back(pointers->current());
  } else if (absl::IsDataLoss(pointers.status())) {
    SPARE_ASSIGN_OR_RETURN(versions, store.List());
    std::erase_if(versions, [&](const std::string& version) {
      const auto manifest = store.ReadManifest(version);
      return !manifest.ok() || !manifest->training().verdict().refusals().empty();
    });
  }
  std::ranges::reverse(versions);
  return versions;
}

}  // namespace

absl::Status Reloader::LoadFirst() {
  absl::StatusOr<Pointers> pointers = store_.ReadPointers();
  absl::Status failure = pointers.status();
  const Store store = absl::IsUnavailable(failure) ? store_.Copies().value_or(store_) : store_;
  if (absl::IsUnavailable(failure)) pointers = store.ReadPointers();
  SPARE_ASSIGN_OR_RETURN(const std::vector<std::string> versions,
                         StartingVersions(store, pointers));
  // Without its catalogue a server would bring sold-out items back, so it does not start.

  SPARE_ASSIGN_OR_RETURN(snapshot_,
                         ReadCurrentSnapshot(store_.IsInBucket() && !store.IsInBucket()
                                                 ? snapshots_.Copies().value_or(snapshots_)
                                                 : snapshots_));
  for (const std::string& version : versions) {
    const absl::StatusOr<Recommender::Shared> loaded = Load(store, version);
    failure.Update(loaded.status());
    // A download that fails says nothing against this version, and the one before may be worse.
    if (store.IsInBucket() && absl::IsUnavailable(loaded.status())) break;
    if (!loaded.ok()) continue;
    if (!failure.ok())
      options_.log(absl::StrCat("Warning: NOT serving the current version, but the last good one, ",
                                version, ": ", failure.message()));
    SPARE_RETURN_IF_ERROR(deployment_.Deploy({*loaded}));
    ReleaseMemory();  // Reading a large item state takes more than serving it.
    options_.on_poll(*deployment_.deployed(), failure.ok());
    if (failure.ok() && !pointers->canary().empty()) Poll();
    return absl::OkStatus();
  }
  return failure;
}

void Reloader::Watch() {
  thread_ = Every(options_.interval, [this] {
    // Requests come first. On Linux this lowers the calling thread alone.
    setpriority(PRIO_PROCESS, 0, 10);
    const absl::Time start = absl::Now();
    const absl::Status status = Catching("reloading", [&] {
      Poll();
      return absl::OkStatus();
    });
    if (!status.ok()) Fail("", status, start);
  });
}

void Reloader::Poll() {
  if (std::exchange(retired_, nullptr) != nullptr) ReleaseMemory();
  const absl::Time start = absl::Now();
  const std::shared_ptr<const Serving> old = deployment_.deployed();
  const absl::StatusOr<Pointers> pointers = store_.PeekAtPointers();
  if (!pointers.ok()) {
    Fail("", pointers.status(), start);
    options_.on_poll(*old, false);
    return;
  }
  std::erase_if(failures_, [&](const auto& failure) {
    return failure.first.empty() ||
           (failure.first != kCatalog && failure.first != pointers->current() &&
            failure.first != pointers->canary());
  });

  // The trainer publishes a snapshot before its version, so this finds the one that the pointers
  // need.
  const bool has_catalog = FollowCatalog();
  Serving wanted = {Get(pointers->current(), *old), Get(pointers->canary(), *old),
                    pointers->canary_percent()};
  if (wanted.current == nullptr) wanted.current = Get(NameOf(old->current), *old);
  if (wanted.current == nullptr || NameOf(wanted.canary) == NameOf(wanted.current))
    wanted.canary = nullptr;
  if (wanted.canary == nullptr) wanted.canary_percent = 0;
  const bool is_swap = NameOf(wanted.current) != NameOf(old->current);
  const bool is_rollout = is_swap || NameOf(wanted.canary) != NameOf(old->canary) ||
                          wanted.canary_percent != old->canary_percent;
  if (is_rollout || wanted.current != old->current || wanted.canary != old->canary) {
    if (const absl::Status status = deployment_.Deploy(wanted); !status.ok()) {
      Fail(pointers->current(), status, start);
    } else {
      retired_ = old;
      if (is_rollout) options_.on_load(true);
      options_.log(absl::StrCat(
          "Now serving version ", wanted.current->name(),
          snapshot_ == nullptr ? "" : " from the catalogue " + snapshot_->name,
          wanted.canary == nullptr ? ""
                                   : absl::StrFormat(", with %g%% going to the canary %s",
                                                     wanted.canary_percent, wanted.canary->name()),
          "."));
    }
  }
  const std::shared_ptr<const Serving> now = deployment_.deployed();
  options_.on_poll(*now, has_catalog && NameOf(now->current) == pointers->current() &&
                             NameOf(now->canary) == pointers->canary());
}

bool Reloader::FollowCatalog() {
  const absl::Time start = absl::Now();
  if (failures_.contains(kCatalog) && start < failures_[kCatalog].retry_at) return false;
  const absl::StatusOr<std::string> name = CurrentSnapshotName(snapshots_);
  absl::Status status = name.status();
  if (name.ok() && !name->empty() && (snapshot_ == nullptr || *name != snapshot_->name)) {
    const absl::StatusOr<CatalogSnapshot::Shared> read = ReadCurrentSnapshot(snapshots_);
    status = read.status();
    if (read.ok() && *read != nullptr) snapshot_ = *read;
  }
  if (status.ok()) failures_.erase(kCatalog);
  if (!status.ok()) Fail(kCatalog, status, start);
  return status.ok();
}

void Reloader::ReleaseMemory() const {
  malloc_trim(0);
  ReleaseDeviceMemory(options_.device);
}

absl::StatusOr<Recommender::Shared> Reloader::Load(const Store& store,
                                                   const std::string& version) const {
  SPARE_ASSIGN_OR_RETURN(
      auto loaded, Recommender::Open(store, version, options_.device, options_.exact, snapshot_));
  SPARE_RETURN_IF_ERROR(WithContext(loaded->WarmUp(), "version " + version));
  ReleaseMemory();
  return loaded;
}

Recommender::Shared Reloader::Get(const std::string& version, const Serving& serving) {
  if (version.empty()) return nullptr;
  if (Recommender::Shared served = serving.Find(version))
    return snapshot_ == nullptr || served->inventory().snapshot() == snapshot_
               ? served
               : served->With(snapshot_);
  const absl::Time start = absl::Now();
  if (failures_.contains(version) && start < failures_[version].retry_at) return nullptr;
  for (const Recommender::Shared& served : {serving.current, serving.canary}) {
    if (served != nullptr) store_.KeepCopy(served->name());
  }
  const absl::StatusOr<Recommender::Shared> loaded = Load(store_, version);
  if (!loaded.ok()) {
    ReleaseMemory();
    Fail(version, loaded.status(), start);
    return nullptr;
  }
  return *loaded;
}

// Retries take at most a tenth of a core, and the same fault is logged once.
void Reloader::Fail(const std::string& subject, const absl::Status& status, absl::Time start) {
  Failure& failure = failures_[subject];
  failure.retry_at = start + 10 * (absl::Now() - start);
  // Time spent waiting for storage that is down is no load.
  if (absl::IsUnavailable(status))
    failure.retry_at = std::min(failure.retry_at, absl::Now() + absl::Seconds(10));
  options_.on_load(false);
  // An outage's message has times in it.
  const std::string_view fault = absl::IsUnavailable(status) ? "outage" : status.message();
  if (std::exchange(failure.message, fault) != fault)
    options_.log(absl::StrCat("Warning: cannot reload, and will try again: ", status.message()));
}

}  // namespace spare
