#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/new_items.h"
#include "core/catalog.h"
#include "core/item_mask.h"
#include "core/progress.h"
#include "core/sessions.h"
#include "core/settings.h"
#include "models/artifacts.h"
#include "models/shopper.h"
#include "search/device.h"

namespace spare {

// A request in a model's terms. It owns nothing large, so it is cheap to copy.
struct Query {
  Session session;  // Never empty when a model gets it.
  size_t k = 0;
  ItemMask mask;
  std::span<const Boost> boosts;

  // If there are any, the session may hold them, and the mask may allow them.
  const NewItems* new_items = nullptr;
  const AttributesOfItem* attributes_of = nullptr;  // Set with them.

  // The mask allows just k items, which the caller wants in order.
  bool is_list = false;

  // If the same session may be asked about again, as under a cap: where to keep work for then.
  SearchCache* cache = nullptr;

  // All that is known of the shopper, with types and times. Null stands for the session's ids
  // alone.
  const Shopper* shopper = nullptr;
};

// How a session led to an item that is not in it.
struct Explanation {
  ItemIndex session_item;
  std::vector<Link> path;  // Through the stored graph. Empty if the two are merely alike.
  OrderKind counted_in = OrderKind::kSessions;  // What the path's counts are of.
};

// A trained model, ready to serve. Safe to call from several threads.
class Model {
 public:
  virtual ~Model() = default;

  // For each query, up to k items that its mask allows, scored by their boosted log-odds. A ranking
  // depends on its own query only.
  virtual absl::StatusOr<std::vector<Ranking>> Recommend(std::span<const Query> queries) const = 0;

  // `item` was recommended for the query's session, and is not in it.
  virtual Explanation Explain(const Query& query, ItemIndex item) const = 0;
};

struct LearnerOptions {
  Settings settings;
  uint32_t seed = 0;
  int threads = 1;
  Device device = Device::kCpu;
  const Catalog* catalog = nullptr;  // The log's, for its attributes. It outlives the learner.
};

// A model in training.
class Learner {
 public:
  virtual ~Learner() = default;

  // Learns from `history`, whose sessions each have at least two events. May be called again with a
  // longer history of the same log, to take in what is new.
  virtual absl::StatusOr<Artifacts> Learn(const History& history, Progress& progress) = 0;
};

// All that the rest of the program knows about a kind of model.
struct Architecture {
  std::string_view name;
  bool is_baseline;  // If so, every validation trains it too, without LearnerOptions::catalog.
  std::vector<Setting> settings;
  std::unique_ptr<Learner> (*make_learner)(const LearnerOptions& options);

  // The artifacts must outlive the model.
  absl::StatusOr<std::unique_ptr<Model>> (*make_model)(const Artifacts& artifacts, Device device);
};

// For make_model, when a version lacks a component that its model needs.
inline absl::Status MissingComponent() {
  return absl::DataLossError("it lacks a component that its model needs");
}

}  // namespace spare
