#pragma once

#include <array>
#include <optional>

#include "absl/status/statusor.h"
#include "core/sessions.h"
#include "core/settings.h"
#include "graph/item_graph.h"
#include "models/training/layers/term.h"

namespace spare {

inline constexpr std::array kGraphSettings = {
    Choice("graph", "normalised paper none", "the cost of the graph that item vectors go through"),
    Setting{"shortest_paths", 1, 0, 1, true, "whether that graph has paths, or direct links only"},
    Setting{"layers", 1, 1, 8, true, "convolutions over it; several are averaged"},
    Setting{"neighbours", 8, 1, 64, true, "with graph=normalised: neighbours for each item"},
    Setting{"window", 2, 1, 50, true, "with graph=normalised: steps within which items are linked"},
    Setting{"mu", 0, 0, 1e9, true,
            "with graph=paper: the most that a path may cost; 0 keeps every edge"},
};

struct GraphOptions {
  enum class Kind : uint8_t {
    kNormalised,
    kPaper,
    kNone
  };  // In the order of the setting's choices.

  explicit GraphOptions(const Settings& settings)
      : kind(static_cast<Kind>(settings.Count("graph"))),
        shortest_paths(settings.Count("shortest_paths") != 0),
        layers(settings.Count("layers")),
        neighbours(settings.Count("neighbours")),
        window(settings.Count("window")),
        mu(settings.Count("mu")) {}

  Kind kind;
  bool shortest_paths;
  size_t layers;
  size_t neighbours;
  size_t window;
  uint32_t mu;
};

// What turns item embeddings into item vectors.
struct Convolution {
  static absl::StatusOr<Convolution> Build(const History& history, const GraphOptions& options,
                                           int threads);

  Rows<Term> matrix;  // Square.
  std::optional<ItemGraph> graph;
};

}  // namespace spare
