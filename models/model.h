#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "catalog/new_items.h"
#include "core/blobs.h"
#include "core/catalog.h"
#include "core/item.h"
#include "core/item_mask.h"
#include "core/progress.h"
#include "core/sessions.h"
#include "core/settings.h"
#include "graph/links.h"
#include "search/device.h"

namespace spare {

struct Query {
  std::vector<ItemIndex> session;  // Never empty.
  size_t k = 0;
  ItemMask mask;
  std::vector<Boost> boosts;

  // If there are any, the session may hold them, and the mask may allow them.
  const NewItems* new_items = nullptr;

  // The mask allows just k items, which the caller wants in order.
  bool is_list = false;

  size_t probes = 0;  // As in ScoreQuery.
};

// How a session led to an item that is not in it.
struct Explanation {
  ItemIndex session_item;
  std::vector<Link> path;  // Through the stored graph. Empty if the two are merely alike.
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

  // The trained items' vectors, if the model has any.
  virtual const ItemVectors* vectors() const { return nullptr; }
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

  // Learns from `history`, whose sessions each have at least two events, and returns the model's
  // blobs. May be called again with a longer history of the same log, to take in what is new.
  virtual absl::StatusOr<Blobs> Learn(const History& history, Progress& progress) = 0;
};

// All that the rest of the program knows about a kind of model.
struct Architecture {
  std::string_view name;
  bool is_baseline;
  std::vector<Setting> settings;
  std::unique_ptr<Learner> (*make_learner)(const LearnerOptions& options);

  // Takes its blobs out of `blobs`.
  absl::StatusOr<std::unique_ptr<Model>> (*load)(Blobs& blobs, Device device);
};

}  // namespace spare
