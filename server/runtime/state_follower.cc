#include "server/runtime/state_follower.h"

#include "core/status.h"
#include "core/threads.h"

namespace spare {

absl::Status StateFollower::Start() {
  absl::Status status = CatchUp();
  if (!status.ok() && !absl::IsUnavailable(status)) return status;
  Report(status);
  return absl::OkStatus();
}

void StateFollower::Watch() {
  if (deployment_.is_state_shared())
    thread_ = Every(absl::Milliseconds(100), [this] { Report(CatchUp()); });
}

absl::Status StateFollower::CatchUp() {
  SPARE_ASSIGN_OR_RETURN(const std::string warning,
                         Catching("reading the item state", [&] { return deployment_.CatchUp(); }));
  if (!warning.empty()) log_("Warning: " + warning + ".");
  return absl::OkStatus();
}

// An outage is logged once, whatever forms it takes.
void StateFollower::Report(const absl::Status& status) {
  if (std::exchange(last_, status).code() != status.code()) {
    log_(status.ok() ? "In step with the item state again."
                     : absl::StrCat("Warning: cannot follow updates, and will try again: ",
                                    status.message()));
  }
  on_poll_(status.ok());
}

}  // namespace spare
