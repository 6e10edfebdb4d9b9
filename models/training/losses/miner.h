#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "core/sessions.h"
#include "core/settings.h"
#include "models/training/examples.h"
#include "models/training/losses/similarity.h"

namespace spare {

inline constexpr std::array kContrastiveSettings = {
    Choice("contrastive", "none supervised self", "the contrastive loss"),
    Choice("similarity", "bleu cosine jaccard levenshtein", "how its hard negatives are chosen"),
    Setting{"beta", 0.2, 0, 10, false, "its weight"},
    Setting{"k", 8, 1, 64, true, "its positive and its negative sessions for each example"},
    Setting{"tau", 0.2, 0.02, 10, false, "its temperature"},
};

struct ContrastiveOptions {
  explicit ContrastiveOptions(const Settings& settings);

  bool supervised;
  float (*similarity)(Session, Session);  // Null for BLEU.
  float beta;
  size_t k;
  float tau;
};

// The items that some examples are contrasted with.
struct Contrasts {
  // For each example in turn: its last item, its positives, and then its negatives.
  std::vector<ItemIndex> items;
  int64_t positives = 0;
};

// Finds positives and hard negatives (SPARE's section 4.3). Sessions are drawn from an index of
// each item's events, so an example costs the same however popular its items are.
class Miner {
 public:
  // Sessions are read as their newest `events`. `history` must outlive this.
  Miner(const History& history, const ContrastiveOptions& options, size_t events, uint64_t seed);

  Contrasts Mine(std::span<const Example> examples);

 private:
  size_t Below(size_t count) {
    return std::uniform_int_distribution<size_t>(0, count - 1)(random_);
  }
  Session Prefix(Example example) const { return Newest(example.prefix(history_), events_); }

  void AddSupervised(Example example, std::vector<ItemIndex>& items);
  void AddSelfSupervised(std::span<const Example> batch, size_t place,
                         std::vector<ItemIndex>& items);

  // `references` are the example's session and then its positives.
  std::vector<Example> HardNegatives(ItemIndex target, std::span<const Session> references);
  std::vector<Example> Candidates(ItemIndex target, std::span<const Session> references);

  const History& history_;
  size_t events_;
  ContrastiveOptions options_;
  Bleu bleu_;
  std::mt19937_64 random_;
  std::vector<Example> all_;
  Rows<Example> by_target_;
  Rows<Example> by_last_item_;
};

}  // namespace spare
