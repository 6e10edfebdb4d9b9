#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <string>
#include <vector>

#include "data/generated_shop.h"
#include "models/registry.h"
#include "recommend/pipeline.h"
#include "recommend/recommender.h"
#include "recommend/reply.h"
#include "tests/support/support.h"
#include "trainer/job.h"

namespace spare {

struct TestTraining {
  std::string model = "spare";
  std::vector<std::string> settings;
  uint32_t seed = 1;
  int threads = 1;
  Device device = Device::kCpu;
  JobOptions job;
};

// A model that has gone through the trainer and a real store.
struct TrainedModel {
  explicit TrainedModel(EventLog given, const TestTraining& how = {}) : log(std::move(given)) {
    const Architecture& architecture = *Must(FindArchitecture(how.model));
    const Settings settings = Must(Settings::Parse(architecture.settings, how.settings));
    Progress silent;
    trained = Must(TrainAndPublish(log, architecture, {settings, how.seed, how.threads, how.device},
                                   store, silent, how.job));
    recommender = Must(Recommender::Open(store, trained.version, how.device));
  }

  v1::RecommendResponse Ask(const v1::RecommendRequest& request) const {
    return Must(SystemOf(recommender).AskOne(request));
  }

  Version Stored() const { return Must(ReadVersion(store, trained.version)); }

  Ids SessionIds(size_t session) const { return IdsOf(log.catalog, log.sessions[session]); }

  EventLog log;
  TemporaryFolder folder;
  Store store{folder.path()};
  Trained trained;
  std::shared_ptr<const Recommender> recommender;
};

// The default model on a small generated shop, trained once for all of a program's tests.
inline const TrainedModel& Shop() {
  static const TrainedModel kShop(GenerateShop({.sessions = 2500}));
  return kShop;
}

inline v1::RecommendRequest RequestFor(const Ids& session, int k = 20,
                                       bool include_session_items = false) {
  v1::RecommendRequest request;
  for (const std::string& id : session) request.mutable_session()->add_events()->set_item_id(id);
  request.set_k(k);
  request.set_include_session_items(include_session_items);
  return request;
}

// Applies live updates in memory, as a server does.
struct LiveShop {
  void Update(const v1::ItemUpdate& update, absl::Time now = absl::Now()) {
    const std::string& id = update.item_id();
    ItemState& state = states[id];
    state.set_item_id(id);
    ApplyUpdate(update, now, recommender->inventory().Knows(id), state);
    recommender = recommender->With({&state, 1});
  }

  void Load(const TrainedModel& model) {
    std::vector<ItemState> all;
    all.reserve(states.size());
    for (const auto& [id, state] : states) all.push_back(state);
    recommender = model.recommender->With(all);
  }

  v1::RecommendResponse Ask(const v1::RecommendRequest& request) const {
    return Must(SystemOf(recommender).AskOne(request));
  }

  v1::RecommendResponse Rank(const Ids& session, const Ids& ids) const {
    v1::RankRequest request;
    *request.mutable_session() = RequestFor(session).session();
    request.mutable_item_ids()->Assign(ids.begin(), ids.end());
    Call call(Decode(request), recommender.get());
    Answer(PointersTo({&call, 1}));
    v1::RecommendResponse ranked;
    v1::RankResponse rest;
    const auto take = [&](const v1::RecommendedItem& item) {
      *ranked.add_items() = item;
      return absl::OkStatus();
    };
    EXPECT_EQ(Encode(call, take, rest), absl::OkStatus());
    return ranked;
  }

  Recommender::Shared recommender;
  std::map<std::string, ItemState> states;
};

inline Ids IdsOf(const v1::RecommendResponse& reply) {
  Ids ids;
  for (const v1::RecommendedItem& item : reply.items()) ids.push_back(item.item_id());
  return ids;
}

// The same scores place by place, and so the same items but for near-ties.
inline void ExpectSameItems(const v1::RecommendResponse& actual,
                            const v1::RecommendResponse& expected) {
  constexpr float kTolerance = 1e-3F;
  ASSERT_EQ(actual.items().size(), expected.items().size());
  for (int i = 0; i < actual.items().size(); ++i) {
    const v1::RecommendedItem& item = actual.items(i);
    EXPECT_NEAR(item.score(), expected.items(i).score(), kTolerance);
    const auto same =
        std::ranges::find(expected.items(), item.item_id(), &v1::RecommendedItem::item_id);
    const float there =
        (same == expected.items().end() ? *expected.items().rbegin() : *same).score();
    EXPECT_NEAR(item.score(), there, kTolerance) << item.item_id();
  }
}

}  // namespace spare
