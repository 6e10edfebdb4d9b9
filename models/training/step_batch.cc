#include "models/training/step_batch.h"

#include "absl/container/flat_hash_map.h"

namespace spare {

StepBatch::StepBatch(const History& history, std::span<const Example> examples,
                     const Network& network, std::span<const ItemIndex> sample,
                     const Contrasts& contrasts)
    : sessions(network.events), positives(contrasts.positives) {
  std::vector<ItemIndex> targets;
  for (const Example& example : examples) {
    sessions.Add(example.prefix(history));
    targets.push_back(example.target(history));
    const Session through_target = history[example.session].first(example.position + 1);
    excluded_negatives.Add(
        Newest(through_target, network.has_second_stage ? network.events + 1 : 1));
  }

  absl::flat_hash_map<ItemIndex, int64_t> places;
  places.reserve(sample.size() + sessions.items().size() + targets.size() + contrasts.items.size());
  for (const Session part :
       {sample, sessions.items(), Session(targets), Session(contrasts.items)}) {
    part_sizes.push_back(std::ssize(part));
    for (const ItemIndex item : part) {
      const auto [place, is_new] = places.try_emplace(item, items.size());
      if (is_new) items.push_back(item);
      uses.push_back(place->second);
    }
  }
}

}  // namespace spare
