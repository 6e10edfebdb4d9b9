#include "server/deployment.h"

#include <utility>

#include "absl/container/flat_hash_map.h"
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
  if (current == nullptr) return absl::UnavailableError("the server has no version to serve yet");
  if (version.empty()) return current.get();
  if (const Recommender::Shared found = Find(version)) return found.get();
  return absl::NotFoundError(absl::StrCat("model_version ", Quoted(version),
                                          " is not being served; the current one is ",
                                          current->name()));
}

absl::StatusOr<const Recommender*> Serving::Route(const v1::RecommendRequest& request) const {
  if (canary == nullptr || !request.model_version().empty()) return Choose(request.model_version());
  thread_local absl::InsecureBitGen random;
  // The same on every replica. With the version in it, each canary gets other shoppers.
  const size_t draw = request.routing_key().empty()
                          ? random()
                          : std::hash<std::string>()(canary->name() + request.routing_key());
  constexpr size_t kSteps = 1'000'000;
  return static_cast<double>(draw % kSteps) < canary_percent / 100 * kSteps ? canary.get()
                                                                            : current.get();
}

std::shared_ptr<const Serving> Deployment::serving() const {
  const std::scoped_lock lock(mutex_);
  return serving_;
}

void Deployment::Publish(Serving serving) {
  std::shared_ptr<const Serving> other = std::make_shared<Serving>(std::move(serving));
  const std::scoped_lock lock(mutex_);
  serving_.swap(other);  // The old one is freed after the lock.
}

absl::Status Deployment::Deploy(Serving wanted) {
  const std::scoped_lock writing(writing_);
  const std::shared_ptr<const Serving> old = serving();
  for (Recommender::Shared* slot : {&wanted.current, &wanted.canary}) {
    if (*slot == nullptr) continue;
    if (Recommender::Shared same = old->Find((*slot)->name())) {
      *slot = std::move(same);
    } else {
      SPARE_ASSIGN_OR_RETURN(const std::vector<ItemState> states, state_->GetAll());
      *slot = (*slot)->With(states);
    }
  }
  Publish(std::move(wanted));
  return absl::OkStatus();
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
  Serving next = *serving();
  const absl::Time now = absl::Now();
  std::vector<ItemState> states;
  absl::flat_hash_map<std::string_view, size_t> places;
  for (const Waiting* waiting : updates) {
    for (const v1::ItemUpdate& update : waiting->request->items()) {
      const std::string& id = update.item_id();
      const auto [place, is_first] = places.try_emplace(id, states.size());
      if (is_first) {
        SPARE_ASSIGN_OR_RETURN(states.emplace_back(), state_->Get(id));
      }
      const bool is_known = next.current == nullptr || next.current->version().catalog.Find(id) ||
                            next.current->version().listing.Find(id);
      ApplyUpdate(update, now, is_known, states[place->second]);
    }
  }
  for (Recommender::Shared* slot : {&next.current, &next.canary}) {
    if (*slot != nullptr) *slot = (*slot)->With(states);
  }
  SPARE_RETURN_IF_ERROR(state_->Put(states));
  Publish(std::move(next));
  return absl::OkStatus();
}

}  // namespace spare
