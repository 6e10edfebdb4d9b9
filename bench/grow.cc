// Grows a store of the default model into one with a large catalogue, and indexes it as the trainer
// does.
//
// Usage: grow STORE ITEMS noisy|shuffled NEW_STORE. Copy C of the item ID is ID~C. Each copy of the
// catalogue has the same graph, and each training session moves to some copy. Noisy copies lie near
// their originals. Shuffled ones have their dimensions in another order, and so are unrelated.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "absl/log/absl_check.h"
#include "graph/item_graph.h"
#include "models/registry.h"
#include "recommend/version.h"
#include "trainer/job.h"

namespace spare {
namespace {

constexpr float kNoise = 0.5F;  // Its length, beside a vector's 1.

template <typename T>
Rows<T> Repeat(const Rows<T>& rows, size_t copies) {
  Rows<T> grown;
  grown.Reserve(rows.size() * copies, rows.values().size() * copies);
  for (size_t row = 0; row < rows.size() * copies; ++row) {
    std::vector<T> edges(rows[row % rows.size()].begin(), rows[row % rows.size()].end());
    for (T& edge : edges) edge.item += static_cast<ItemIndex>(row - row % rows.size());
    grown.Add(edges);
  }
  return grown;
}

ItemVectors GrowVectors(const ItemVectors& vectors, size_t copies, bool shuffled) {
  ItemVectors grown = vectors;
  grown.values.reserve(copies * vectors.values.size());
  std::mt19937 random(1);
  std::normal_distribution<float> noise(0,
                                        kNoise / std::sqrt(static_cast<float>(vectors.dimensions)));
  std::vector<size_t> order(vectors.dimensions);
  std::iota(order.begin(), order.end(), 0);
  while (grown.size() < copies * vectors.size()) {
    const auto item = static_cast<ItemIndex>(grown.size() % vectors.size());
    if (shuffled && item == 0) std::ranges::shuffle(order, random);
    for (const size_t d : order)
      grown.values.push_back(vectors[item][d] + (shuffled ? 0 : noise(random)));
    const std::span row = std::span(grown.values).last(vectors.dimensions);
    const float norm = std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0F));
    for (float& value : row) value /= norm;
  }
  return grown;
}

// Hands over what it was given, in place of learning.
class Grown : public Learner {
 public:
  static inline Artifacts artifacts;

  absl::StatusOr<Artifacts> Learn(const History& /*history*/, Progress& /*progress*/) override {
    return std::move(artifacts);
  }
};

void Grow(const Store& from, size_t items, bool shuffled, const Store& to) {
  Version version = ReadVersion(from, from.Current().value()).value();
  const Catalog& catalog = version.items;
  const size_t copies = (items + catalog.size() - 1) / catalog.size();
  EventLog log;
  for (size_t item = 0; item < copies * catalog.size(); ++item)
    log.catalog.Intern(absl::StrCat(catalog.id(static_cast<ItemIndex>(item % catalog.size())), "~",
                                    item / catalog.size()));
  log.sessions.Add({std::vector<ItemIndex>{0, static_cast<ItemIndex>(log.catalog.size() - 1)}});
  const Sessions& sessions = version.sessions;
  for (size_t s = 0; s < sessions.size(); ++s) {
    std::vector<ItemIndex> session(sessions[s].begin(), sessions[s].end());
    for (ItemIndex& item : session) item += static_cast<ItemIndex>(s % copies * catalog.size());
    log.sessions.Add({session});
  }

  Grown::artifacts = std::move(version.artifacts);
  auto& retriever = Grown::artifacts.retriever;
  auto& graph = Grown::artifacts.graph;
  auto& ranker = Grown::artifacts.ranker;
  ABSL_CHECK(retriever && graph && ranker);
  retriever->vectors = GrowVectors(retriever->vectors, copies, shuffled);
  graph = ItemGraph(Repeat(graph->links(), copies), Repeat(graph->neighbours(), copies));
  std::vector<ItemStatistics>& statistics = ranker->item_statistics;
  for (size_t item = catalog.size(); item < log.catalog.size(); ++item)
    statistics.push_back(statistics[item % catalog.size()]);
  Grown::artifacts.popular.clear();

  Architecture architecture = Architectures().front();
  architecture.make_learner = [](const LearnerOptions& /*options*/) -> std::unique_ptr<Learner> {
    return std::make_unique<Grown>();
  };
  Progress silent;
  ABSL_CHECK_OK(TrainAndPublish(log, architecture, {.threads = AvailableThreads()}, to, silent,
                                {.validation_sessions = 0}));
}

}  // namespace
}  // namespace spare

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  spare::Grow(spare::Store(argv[1]), std::stoul(argv[2]), std::string_view(argv[3]) == "shuffled",
              spare::Store(argv[4]));
}
