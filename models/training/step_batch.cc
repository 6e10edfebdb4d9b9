#include "models/training/step_batch.h"

#include "absl/container/flat_hash_map.h"

namespace spare {
namespace {

std::vector<Session> PrefixesOf(const History& history, std::span<const Example> examples,
                                size_t events) {
  std::vector<Session> prefixes;
  prefixes.reserve(examples.size());
  for (const Example& example : examples)
    prefixes.push_back(Newest(example.prefix(history), events));
  return prefixes;
}

}  // namespace

StepBatch::StepBatch(const History& history, std::span<const Example> examples,
                     const FirstStageOptions& options, std::span<const ItemIndex> sample,
                     const Contrasts& contrasts)
    : sessions(PrefixesOf(history, examples, options.events)), positives(contrasts.positives) {
  std::vector<ItemIndex> targets;
  for (const Example& example : examples) {
    targets.push_back(example.target(history));
    const Session through_target = history[example.session].first(example.position + 1);
    excluded_negatives.Add(
        Newest(through_target, options.excludes_session_from_negatives ? options.events + 1 : 1));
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
