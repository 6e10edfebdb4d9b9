#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/rows.h"
#include "graph/item_graph.h"
#include "models/content_table.h"
#include "models/item_statistics.h"
#include "models/shop_artifacts.h"
#include "search/item_vectors.h"
#include "search/neighbour_lists.h"

// What learners make and models are served from. Only recommend/version_io.cc turns these into
// bytes.
namespace spare {

class Script;

// A trained network. A native implementation reads its weights, and LibTorch runs its module.
struct Network {
  struct Weights {
    std::vector<int64_t> shape;
    std::vector<float> values;
  };

  std::map<std::string, Weights> weights;
  std::vector<std::string> switches;  // Those that are on.

  // The module itself if it has just been trained, and otherwise its stored bytes.
  std::shared_ptr<const Script> module;
  std::string torchscript;
};

struct RetrieverArtifacts {
  Network encoder;
  size_t events = 0;  // The encoder reads this many of a session's newest.
  ItemVectors vectors;
  ItemVectors side_vectors;  // If there are any, the encoder gets each after the item's vector.
  std::optional<NeighbourLists> lists;
};

struct RankerArtifacts {
  Network network;
  std::vector<std::string> features;  // The names of its inputs, in order.
  std::vector<ItemStatistics> item_statistics;
};

struct ItemKnnArtifacts {
  std::vector<float> priors;
  float decay = 0;
};

struct SessionKnnArtifacts {
  // An item's last appearance in a past session.
  struct Appearance {
    int32_t session;
    int32_t position;
    float weight;
  };

  Rows<Appearance> appearances;  // By item.
  Rows<ItemIndex> past;
  size_t neighbours = 0;
  float decay = 0;
  float closeness = 0;
};

// What the shop's rankers predict.
enum class Objective : uint8_t { kPurchase, kBoughtTogether, kBuyAgain };
inline constexpr size_t kObjectives = 3;

struct ShopArtifacts {
  std::optional<ShopTables> tables;
  std::array<std::optional<RankerArtifacts>, kObjectives> rankers;  // Without item statistics.
};

// Each kind of model has some of these.
struct Artifacts {
  // The items' vectors, or null for a model without any.
  const ItemVectors* vectors() const { return retriever ? &retriever->vectors : nullptr; }

  std::optional<RetrieverArtifacts> retriever;
  std::optional<ItemGraph> graph;
  std::optional<RankerArtifacts> ranker;
  std::optional<ContentTable> content;
  std::optional<ItemKnnArtifacts> item_knn;
  std::optional<SessionKnnArtifacts> session_knn;

  // All items by recent popularity, which fill a reply where the model offers too few. A learner
  // may leave it empty, for the default.
  Ranking popular;

  // The trainer adds these to any model. The first is empty for a log without times.
  Ranking trending;
  ShopArtifacts shop;
};

}  // namespace spare
