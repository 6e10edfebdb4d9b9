// The item state in Valkey or Redis. Each change of an item has a revision, so a server catches up
// by asking for those past the last that it has seen.

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/random/random.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "storage/state/backends.h"

namespace spare {
namespace {

constexpr char kScript[] =
#include "storage/state/shared_state.lua.inc"
    ;

using StatesById = absl::flat_hash_map<std::string, std::string>;

struct Reply {
  std::string epoch;
  uint64_t revision = 0;
  std::vector<std::string> values;
};

int64_t LastChange(const std::string& bytes) {
  ItemState state;
  state.ParseFromString(bytes);
  int64_t last = std::max({state.available_changed_at(), state.listed_at(),
                           state.parent_changed_at(), state.deleted_at()});
  for (const ItemState::Attribute& attribute : state.attributes())
    last = std::max(last, attribute.changed_at());
  return last;
}

class SharedState : public ItemStore {
 public:
  SharedState(RedisAddress address, bool may_write)
      : address_(std::move(address)), may_write_(may_write) {}

  bool IsShared() const override { return true; }

  absl::Status Change(std::span<const std::string> ids, Edit edit) override {
    if (!may_write_)
      return absl::FailedPreconditionError("the item state is open for reading only");
    const std::string caller = NewCaller();
    const absl::Time deadline = absl::Now() + absl::Seconds(5);
    for (int attempt = 0; attempt < 3 || absl::Now() < deadline; ++attempt) {
      absl::SleepFor(absl::Milliseconds(absl::Uniform(random_, 0.0, std::min(attempt, 20) * 1.0)));
      // Without a claim, a large change would never get in between another server's small ones.
      SPARE_ASSIGN_OR_RETURN(const bool done,
                             TryChange(attempt < 2 ? "get" : "claim", caller, ids, edit));
      if (done) return absl::OkStatus();
    }
    return absl::AbortedError("other servers kept changing these items; send the update again");
  }

  absl::StatusOr<std::vector<std::string>> GetAllUnparsed() const override {
    if (!is_known_) return absl::UnavailableError(Name() + " has not been read yet");
    std::vector<std::string> states;
    states.reserve(mirror_.size());
    for (const auto& [id, bytes] : mirror_) states.push_back(bytes);
    return states;
  }

  absl::StatusOr<StateChanges> CatchUp() override {
    // A new connection may lead to another server, which can have lost some revisions and
    // reused them.
    StateChanges changes = {.is_fresh_start = !is_in_step_};
    SPARE_ASSIGN_OR_RETURN(const Reply first, Run("get", NewCaller(), {}));
    changes.is_fresh_start |= first.epoch != epoch_ || first.revision < revision_;
    is_in_step_ = false;
    uint64_t revision = changes.is_fresh_start ? 0 : revision_;
    StatesById changed;
    for (uint64_t last = first.revision; revision < last;) {
      SPARE_ASSIGN_OR_RETURN(Reply page,
                             Run("since", NewCaller(), {absl::StrCat(revision), "2000"}));
      if (page.epoch != first.epoch || page.values.empty())
        return absl::UnavailableError(Name() + " has lost some of its keys");
      for (size_t i = 0; i + 1 < page.values.size(); i += 2) {
        ItemState state;
        SPARE_RETURN_IF_ERROR(ParseState(page.values[i + 1], state));
        if (!absl::SimpleAtoi(page.values[i], &revision))
          return absl::DataLossError(Name() + " is damaged");
        changed[state.item_id()] = std::move(page.values[i + 1]);
      }
      last = page.revision;
    }
    if (changes.is_fresh_start) {
      if (HasLost(first, changed))
        changes.warning = Name() + " has lost updates; send the stock again with `spare items`";
      changes.is_fresh_start = !is_known_ || changed != mirror_;
      mirror_ = std::move(changed);
    } else {
      for (auto& [id, bytes] : changed) {
        if (std::exchange(mirror_[id], bytes) != bytes)
          changes.states.emplace_back().ParseFromString(bytes);
      }
    }
    epoch_ = first.epoch;
    revision_ = revision;
    is_in_step_ = true;
    if (!std::exchange(is_known_, true) && IsForgetful())
      changes.warning =
          Name() +
          " can lose updates in a crash or restart; set appendonly yes and appendfsync always";
    return changes;
  }

 private:
  std::string Name() const {
    return absl::StrCat("the item state at ", Printable(address_.host), ":", address_.port);
  }

  std::string NewCaller() { return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random_))); }

  absl::StatusOr<bool> TryChange(const char* read, const std::string& caller,
                                 std::span<const std::string> ids, Edit edit) {
    SPARE_ASSIGN_OR_RETURN(const Reply old, Run(read, caller, {ids.begin(), ids.end()}));
    std::vector<ItemState> states(ids.size());
    for (size_t i = 0; i < ids.size(); ++i) {
      SPARE_RETURN_IF_ERROR(ParseState(old.values.at(i), states[i]));
      states[i].set_item_id(ids[i]);
    }
    SPARE_RETURN_IF_ERROR(edit(states));
    std::vector<std::string> arguments;
    for (size_t i = 0; i < ids.size(); ++i)
      arguments.insert(arguments.end(), {ids[i], old.values[i], states[i].SerializeAsString()});
    SPARE_ASSIGN_OR_RETURN(const Reply put, Run("put", caller, std::move(arguments)));
    if (put.values.at(0) != "done") return false;
    for (size_t i = 0; i < ids.size(); ++i) mirror_[ids[i]] = states[i].SerializeAsString();
    return true;
  }

  // The revision alone cannot tell: later writes may have taken it past the last one seen.
  bool HasLost(const Reply& now, const StatesById& all) const {
    if (now.epoch == epoch_ && now.revision < revision_) return true;
    return std::ranges::any_of(mirror_, [&](const auto& known) {
      const auto found = all.find(known.first);
      return found == all.end() || (found->second != known.second &&
                                    LastChange(found->second) < LastChange(known.second));
    });
  }

  bool IsForgetful() {
    const auto settings = redis_->Call("CONFIG", std::vector<std::string>{"GET", "append*"});
    if (!settings.ok()) {  // A managed server may refuse the example.
      Disconnect();
      return false;
    }
    const std::string text = absl::StrJoin(*settings, " ");
    return !absl::StrContains(text, "appendonly yes") ||
           !absl::StrContains(text, "appendfsync always");
  }

  void Disconnect() {
    redis_ = nullptr;
    is_in_step_ = false;
  }

  absl::StatusOr<Reply> Run(const char* action, const std::string& caller,
                            std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {kScript, "4", "{spare}:about", "{spare}:items", "{spare}:revisions",
                      "{spare}:turn", action, kStateFormat, caller});
    auto texts = Catching("cannot connect", [&] {
      if (redis_ == nullptr) redis_ = std::make_unique<Redis>(address_);
      return redis_->Call("EVAL", arguments);
    });
    if (!texts.ok()) {
      Disconnect();
      return WithContext(texts.status(), Name());
    }
    Reply reply;
    if (texts->size() < 3 || !absl::SimpleAtoi((*texts)[2], &reply.revision))
      return absl::DataLossError(Name() + " is damaged");
    SPARE_RETURN_IF_ERROR(WithContext(CheckStateFormat(texts->front()), Name()));
    reply.epoch = (*texts)[1];
    reply.values.assign(std::move_iterator(texts->begin() + 3), std::move_iterator(texts->end()));
    return reply;
  }

  const RedisAddress address_;
  const bool may_write_;
  absl::BitGen random_;
  std::unique_ptr<Redis> redis_;

  // All items' states, so that a new version can be served during an outage.
  StatesById mirror_;
  bool is_known_ = false;
  bool is_in_step_ = false;  // No call has failed since the mirror was read whole.
  std::string epoch_;
  uint64_t revision_ = 0;
};

}  // namespace

std::unique_ptr<ItemStore> MakeSharedState(RedisAddress address, StateAccess access) {
  return std::make_unique<SharedState>(std::move(address), access == StateAccess::kOwn);
}

}  // namespace spare
