#include "models/training/layers/convolution.h"

#include <cmath>
#include <vector>

#include "core/status.h"
#include "graph/count_graph.h"

namespace spare {
namespace {

// A row for each item: its loop, then its neighbours, each entry times the scales of both ends.
Rows<Term> MatrixOf(const std::optional<ItemGraph>& graph, std::span<const float> loops,
                    std::span<const float> scales) {
  return GroupIntoRows<Term>(loops.size(), [&](const auto& emit) {
    for (ItemIndex item = 0; item < loops.size(); ++item) {
      emit(item, Term{item, loops[item] * scales[item] * scales[item]});
      if (!graph) continue;
      for (const Neighbour& next : graph->neighbours()[item]) {
        emit(item, Term{next.item, next.strength * scales[item] * scales[next.item]});
      }
    }
  });
}

// Eq. 4, with degrees as the sums of rows.
std::vector<float> InverseRootDegrees(const CountGraph& counts) {
  std::vector<float> scales = counts.loops;
  for (size_t item = 0; item < scales.size(); ++item) {
    for (const Neighbour& next : counts.graph.neighbours()[item]) scales[item] += next.strength;
    scales[item] = 1 / std::sqrt(scales[item]);
  }
  return scales;
}

}  // namespace

absl::StatusOr<Convolution> Convolution::Build(const History& history, const GraphOptions& options,
                                               int threads) {
  Convolution built;
  std::vector<float> loops(history.items(), 1);
  std::vector<float> scales = loops;
  if (options.kind == GraphOptions::Kind::kPaper) {
    SPARE_ASSIGN_OR_RETURN(CountGraph counts, CountGraph::Build(history, {options.shortest_paths,
                                                                          options.mu, threads}));
    scales = InverseRootDegrees(counts);
    loops = std::move(counts.loops);
    built.graph = std::move(counts.graph);
  } else if (options.kind == GraphOptions::Kind::kNormalised) {
    const LinkOptions links = {
        .window = options.window, .max_links = options.neighbours, .threads = threads};
    built.graph = options.shortest_paths ? ItemGraph::Build(history, links, links.max_links)
                                         : ItemGraph::OfDirectLinks(CountLinks(history, links));
  }
  built.matrix = MatrixOf(built.graph, loops, scales);
  return built;
}

}  // namespace spare
