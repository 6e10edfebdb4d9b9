#include "server/runtime/placement_follower.h"

#include <ranges>

#include "core/status.h"
#include "core/threads.h"
#include "recommend/placement_store.h"

namespace spare {

absl::Status PlacementFollower::Start() {
  absl::Status status = Follow(files_);
  if (absl::IsUnavailable(status)) {
    SPARE_RETURN_IF_ERROR(Follow(files_.Copies().value_or(files_)));
    // In an outage the version came from a copy too, so this server has never seen any placements.
    if (placements_ == nullptr && store_.PeekAtPointers().ok()) return status;
  } else if (!status.ok()) {
    const std::vector<std::string> names = files_.List().value_or(std::vector<std::string>());
    for (const std::string& name : std::views::reverse(names)) {
      if (placements_ == nullptr) Use(ReadPlacements(files_, name).value_or(nullptr));
    }
    if (placements_ == nullptr) return status;
  }
  Report(status);
  return absl::OkStatus();
}

void PlacementFollower::Watch(absl::Duration interval) {
  thread_ = Every(interval, [this] {
    Report(Catching("reading the placements", [&] { return Follow(files_); }));
  });
}

absl::Status PlacementFollower::Follow(const Store& files) {
  SPARE_ASSIGN_OR_RETURN(Placements::Shared current, ReadCurrentPlacements(files, placements_));
  Use(std::move(current));
  return absl::OkStatus();
}

void PlacementFollower::Use(Placements::Shared placements) {
  if (placements == placements_) return;
  placements_ = std::move(placements);
  on_poll_(placements_.get(), last_.ok());  // So that their metrics exist before their first reply.
  deployment_.SetPlacements(placements_);
  log_(absl::StrCat("Now using the placements ", placements_->name(), "."));
}

void PlacementFollower::Report(const absl::Status& status) {
  if (std::exchange(last_, status).code() != status.code() && !status.ok())
    log_(absl::StrCat("Warning: keeping the last good placements: ", status.message()));
  on_poll_(placements_.get(), status.ok());
}

}  // namespace spare
