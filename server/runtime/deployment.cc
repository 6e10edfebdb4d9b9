#include "server/runtime/deployment.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/random/random.h"
#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

constexpr size_t kMaxAttributeNames = 1000;

absl::Status CheckNames(const v1::UpdateItemsRequest& request, const Recommender* current) {
  absl::flat_hash_set<std::string> added;
  const size_t known = current == nullptr ? 0 : current->inventory().columns().size();
  for (const v1::ItemUpdate& update : request.items()) {
    for (const auto& [name, value] : update.attributes()) {
      if (current != nullptr && current->inventory().FindColumn(name) != nullptr) continue;
      added.insert(absl::AsciiStrToLower(name));
      if (known + added.size() > kMaxAttributeNames)
        return BadInput("items.attributes would bring the items to over ", kMaxAttributeNames,
                        " different attributes");
    }
  }
  return absl::OkStatus();
}

}  // namespace

Recommender::Shared Serving::Find(std::string_view version) const {
  if (current != nullptr && current->name() == version) return current;
  return canary != nullptr && canary->name() == version ? canary : nullptr;
}

absl::StatusOr<const Recommender*> Serving::Choose(std::string_view version) const {
  if (current == nullptr)
    return absl::UnavailableError(
        "the server has no version to serve yet, or has not read the item state");
  if (version.empty()) return current.get();
  if (const Recommender::Shared found = Find(version)) return found.get();
  return absl::NotFoundError(absl::StrCat("model_version ", Quoted(version),
                                          " is not being served; the current one is ",
                                          current->name()));
}

absl::StatusOr<const Recommender*> Serving::Route(const Request& request) const {
  if (request.arm != nullptr && request.model_version.empty()) {
    if (const Recommender::Shared stored = Find(request.arm->request.model_version))
      return stored.get();
  }
  if (canary == nullptr || !request.model_version.empty()) return Choose(request.model_version);
  thread_local absl::InsecureBitGen random;
  // The same on every replica. With the version in it, each canary gets other shoppers.
  const size_t draw =
      request.routing_key.empty()
          ? random()
          : std::hash<std::string>()(absl::StrCat(canary->name(), request.routing_key));
  constexpr size_t kSteps = 1'000'000;
  return static_cast<double>(draw % kSteps) < canary_percent / 100 * kSteps ? canary.get()
                                                                            : current.get();
}

std::shared_ptr<const Serving> Deployment::serving() const {
  const std::scoped_lock lock(mutex_);
  return serving_;
}

std::shared_ptr<const Serving> Deployment::deployed() const {
  const std::scoped_lock lock(mutex_);
  return deployed_;
}

void Deployment::Publish(Serving serving, std::shared_ptr<const Serving>& slot) {
  std::shared_ptr<const Serving> other = std::make_shared<Serving>(std::move(serving));
  const std::scoped_lock lock(mutex_);
  slot.swap(other);  // The old one is freed after the lock.
}

void Deployment::PutInService(Serving next) {
  for (Recommender::Shared* version : {&next.current, &next.canary}) {
    if (*version == nullptr) continue;
    if ((*version)->placements() != placements_) *version = (*version)->With(placements_);
    if (!trends_.empty() && (*version)->live_trends().empty()) *version = (*version)->With(trends_);
  }
  Publish(std::move(next), serving_);
}

void Deployment::SetPlacements(Placements::Shared placements) {
  const std::scoped_lock writing(writing_);
  placements_ = std::move(placements);
  PutInService(*serving());
}

void Deployment::SetTrends(Trends trends) {
  const std::scoped_lock writing(writing_);
  if (trends.empty() && trends_.empty()) return;
  trends_ = std::move(trends);
  Publish(serving()->With(trends_), serving_);
}

absl::StatusOr<Serving> Deployment::WithState(const Serving& versions) const {
  SPARE_ASSIGN_OR_RETURN(const std::vector<ItemState> states, state_->GetAll());
  return versions.With(states);
}

void Deployment::NoteMissed(std::span<const ItemState> states) {
  if (!missed_) return;
  for (const ItemState& state : states) (*missed_)[state.item_id()] = state;
}

absl::StatusOr<Serving> Deployment::Prepare(const Serving& versions,
                                            std::unique_lock<std::mutex>& writing) {
  if (versions.current == nullptr && versions.canary == nullptr) return versions;
  SPARE_ASSIGN_OR_RETURN(std::vector<std::string> unparsed, state_->GetAllUnparsed());
  missed_.emplace();
  writing.unlock();
  Serving prepared;
  {
    SPARE_ASSIGN_OR_RETURN(const std::vector<ItemState> all, ParseStates(std::move(unparsed)));
    prepared = versions.With(all);
  }
  writing.lock();
  auto missed = std::exchange(missed_, std::nullopt);
  if (!missed) return WithState(versions);
  std::vector<ItemState> states;
  for (auto& [id, state] : *missed) states.push_back(std::move(state));
  return prepared.With(states);
}

absl::Status Deployment::Deploy(Serving wanted) {
  const std::scoped_lock deploying(deploying_);
  const std::shared_ptr<const Serving> old = serving();  // To be freed after the next lock.
  std::unique_lock writing(writing_);
  if (is_state_known_) {
    // A version that is in service with the same snapshot has the state already.
    constexpr std::array kSlots = {&Serving::current, &Serving::canary};
    const auto in_service = [&](auto slot) {
      const Recommender::Shared found =
          wanted.*slot == nullptr ? nullptr : serving()->Find((wanted.*slot)->name());
      return found != nullptr &&
                     found->inventory().snapshot() == (wanted.*slot)->inventory().snapshot()
                 ? found
                 : nullptr;
    };
    Serving others = wanted;
    for (const auto slot : kSlots) {
      if (in_service(slot) != nullptr) others.*slot = nullptr;
    }
    SPARE_ASSIGN_OR_RETURN(Serving next, Prepare(others, writing));
    for (const auto slot : kSlots) {
      if (next.*slot == nullptr) next.*slot = in_service(slot);
    }
    if (is_state_known_) PutInService(std::move(next));
  }
  Publish(std::move(wanted), deployed_);
  return absl::OkStatus();
}

absl::StatusOr<std::string> Deployment::CatchUp() {
  const std::scoped_lock writing(writing_);
  SPARE_ASSIGN_OR_RETURN(const StateChanges changes, state_->CatchUp());
  // If what follows fails, the next call starts afresh.
  if (!std::exchange(is_state_known_, false) || changes.is_fresh_start) {
    missed_.reset();
    SPARE_ASSIGN_OR_RETURN(Serving next, WithState(*deployed()));
    PutInService(std::move(next));
  } else if (!changes.states.empty()) {
    Publish(serving()->With(changes.states), serving_);
    NoteMissed(changes.states);
  }
  is_state_known_ = true;
  return changes.warning;
}

// Updates that arrive during a write share the next one, and so one wait for the disk.
absl::Status Deployment::Update(const v1::UpdateItemsRequest& request) {
  SPARE_RETURN_IF_ERROR(CheckNames(request, serving()->current.get()));
  Waiting own = {&request};
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(&own);
  }
  const std::scoped_lock writing(writing_);
  if (own.done) return own.status;
  std::vector<Waiting*> updates;
  {
    const std::scoped_lock lock(mutex_);
    updates.swap(waiting_);
  }
  const absl::Status status = Catching("updating items", [&] { return Commit(updates); });
  for (Waiting* update : updates) *update = {update->request, true, status};
  return own.status;
}

absl::Status Deployment::Commit(std::span<Waiting* const> updates) {
  std::vector<std::string> ids;
  absl::flat_hash_map<std::string_view, size_t> places;
  for (const Waiting* waiting : updates) {
    for (const v1::ItemUpdate& update : waiting->request->items()) {
      if (places.try_emplace(update.item_id(), ids.size()).second) ids.push_back(update.item_id());
    }
  }
  const Recommender::Shared current = deployed()->current;
  Serving next;
  std::vector<ItemState> changed;
  SPARE_RETURN_IF_ERROR(state_->Change(ids, [&](std::span<ItemState> states) {
    const absl::Time now = absl::Now();
    for (const Waiting* waiting : updates) {
      for (const v1::ItemUpdate& update : waiting->request->items()) {
        const bool is_known = current == nullptr || current->inventory().Knows(update.item_id());
        ApplyUpdate(update, now, is_known, states[places[update.item_id()]]);
      }
    }
    next = serving()->With(states);  // Before the write, which must not succeed if this cannot.
    if (missed_) changed.assign(states.begin(), states.end());
    return absl::OkStatus();
  }));
  Publish(std::move(next), serving_);
  NoteMissed(changed);
  return absl::OkStatus();
}

}  // namespace spare
