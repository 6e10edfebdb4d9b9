#include "models/training/losses/miner.h"

#include <algorithm>

namespace spare {

ContrastiveOptions::ContrastiveOptions(const Settings& settings)
    : supervised(settings.Is("contrastive", "supervised")),
      similarity(settings.Is("similarity", "cosine")        ? CosineSimilarity
                 : settings.Is("similarity", "jaccard")     ? JaccardSimilarity
                 : settings.Is("similarity", "levenshtein") ? EditSimilarity
                                                            : nullptr),
      beta(settings.Number("beta")),
      k(settings.Count("k")),
      tau(settings.Number("tau")) {}

Miner::Miner(const History& history, const ContrastiveOptions& options, size_t events,
             uint64_t seed)
    : history_(history),
      events_(events),
      options_(options),
      random_(seed),
      all_(Examples(history, 0, history.size())) {
  by_target_ = GroupIntoRows<Example>(history.items(), [&](const auto& emit) {
    for (const Example example : all_) emit(example.target(history), example);
  });
  by_last_item_ = GroupIntoRows<Example>(history.items(), [&](const auto& emit) {
    for (const Example example : all_) emit(Prefix(example).back(), example);
  });
}

Contrasts Miner::Mine(std::span<const Example> examples) {
  Contrasts contrasts = {
      .positives = static_cast<int64_t>(options_.supervised ? options_.k + 1 : options_.k)};
  for (size_t i = 0; i < examples.size(); ++i) {
    contrasts.items.push_back(Prefix(examples[i]).back());
    options_.supervised ? AddSupervised(examples[i], contrasts.items)
                        : AddSelfSupervised(examples, i, contrasts.items);
  }
  return contrasts;
}

void Miner::AddSupervised(Example example, std::vector<ItemIndex>& items) {
  const ItemIndex target = example.target(history_);
  const std::span<const Example> same_target = by_target_[target];
  std::vector<Session> references = {Prefix(example)};
  items.push_back(target);
  for (size_t i = 0; i < options_.k; ++i) {
    references.push_back(Prefix(same_target[Below(same_target.size())]));
    items.push_back(references.back().back());
  }
  for (const Example negative : HardNegatives(target, references)) {
    items.insert(items.end(), {Prefix(negative).back(), negative.target(history_)});
  }
}

// No target is read. A positive is the session with each event masked at even odds, and a negative
// is another of the batch.
void Miner::AddSelfSupervised(std::span<const Example> batch, size_t place,
                              std::vector<ItemIndex>& items) {
  const Session session = Prefix(batch[place]);
  for (size_t i = 0; i < options_.k; ++i) {
    size_t last = session.size() - 1;
    while (last > 0 && Below(2) == 0) --last;
    items.push_back(session[last]);
  }
  for (size_t i = 0; i < options_.k; ++i) {
    const size_t ahead = 1 + Below(std::max<size_t>(batch.size() - 1, 1));
    items.push_back(Prefix(batch[(place + ahead) % batch.size()]).back());
  }
}

std::vector<Example> Miner::HardNegatives(ItemIndex target, std::span<const Session> references) {
  std::vector<Example> negatives = Candidates(target, references);
  if (negatives.size() > options_.k) {
    if (options_.similarity == nullptr) bleu_.SetReferences(references);
    Ranking ranked;
    for (const Example candidate : negatives) {
      const Session prefix = Prefix(candidate);
      ranked.push_back({static_cast<ItemIndex>(ranked.size()),
                        options_.similarity == nullptr
                            ? bleu_.Score(prefix)
                            : options_.similarity(references.front(), prefix)});
    }
    KeepBest(options_.k, ranked);
    std::vector<Example> best;
    for (const ScoredItem& place : ranked) best.push_back(negatives[place.item]);
    return best;
  }
  while (negatives.size() < options_.k) negatives.push_back(all_[Below(all_.size())]);
  return negatives;
}

// Draws up to 2k examples that share an item with the session and have another target, and keeps
// those that differ from it in a way that can be learned from.
std::vector<Example> Miner::Candidates(ItemIndex target, std::span<const Session> references) {
  const Session session = references.front();
  std::vector<Example> drawn;
  for (size_t tries = 4 * options_.k; tries > 0 && drawn.size() < 2 * options_.k; --tries) {
    // An example that ends in the item, or a later one of its session that still reads it.
    const std::span<const Example> with_item = by_last_item_[session[Below(session.size())]];
    Example other = with_item[Below(with_item.size())];
    other.position += Below(std::min(history_[other.session].size() - other.position, events_));
    if (other.target(history_) != target && std::ranges::count(drawn, other) == 0)
      drawn.push_back(other);
  }
  std::erase_if(drawn, [&](Example other) {
    const Session prefix = Prefix(other);
    const auto is_in_session = [&](ItemIndex item) {
      return std::ranges::find(session, item) != session.end();
    };
    const auto ends_alike = [&](Session reference) { return reference.back() == prefix.back(); };
    return std::ranges::any_of(references, ends_alike) ||
           std::ranges::all_of(prefix, is_in_session);
  });
  return drawn;
}

}  // namespace spare
