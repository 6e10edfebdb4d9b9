#include "models/spare/first_stage_learner.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "absl/container/flat_hash_map.h"
#include "graph/links.h"
#include "graph/shortest_paths.h"
#include "models/spare/encoder.h"
#include "models/spare/first_stage.h"
#include "models/spare/spare.h"
#include "scoring/tensors.h"

namespace spare {
namespace {

constexpr float kCatchUpRate = 0.625F;  // As a share of the first rate.

// Appends `passes` shuffled passes over `examples`; the last may be a part of one.
void AppendPasses(std::vector<Example> examples, float passes, Random& random,
                  std::vector<Example>& order) {
  auto left = static_cast<size_t>(std::ceil(passes * static_cast<double>(examples.size())));
  for (; left > 0; left -= std::min(left, examples.size())) {
    std::ranges::shuffle(examples, random.engine());
    order.insert(order.end(), examples.begin(), examples.begin() + std::min(left, examples.size()));
  }
}

// A small log takes smaller batches, so that a pass still has many steps.
size_t BatchSize(const History& history, const Settings& settings) {
  constexpr size_t kSmallest = 16;
  constexpr size_t kWantedSteps = 200;
  const size_t examples = history.events().size() - history.size();
  return std::min(std::max(examples / kWantedSteps, kSmallest), settings.Count("batch"));
}

// A second stage ranks the session's own items by other means, so the encoder is spared most of the
// examples that repeat one.
void ThinRepeats(const History& history, const Settings& settings, Random& random,
                 std::vector<Example>& examples) {
  constexpr size_t kKeptInThousand = 300;
  if (settings.Count("second_stage") == 0) return;
  std::erase_if(examples, [&](Example example) {
    const Session read = Newest(example.prefix(history), kMaxEvents);
    return std::ranges::count(read, example.target(history)) > 0 &&
           random.Below(1000) >= kKeptInThousand;
  });
}

}  // namespace

FirstStageLearner::FirstStageLearner(const LearnerOptions& options)
    : options_(options),
      random_(options.seed, TorchDevice(options.device)),
      encoder_(NewEncoder(options.settings, random_, TorchDevice(options.device))),
      adam_(encoder_.parameters()),
      table_(random_.Uniform({0, static_cast<int64_t>(options.settings.Count("dimensions"))}, 1)) {}

FirstStageLearner::FirstStageLearner(const FirstStageLearner& other)
    : options_(other.options_),
      random_(other.random_),
      encoder_(other.encoder_.Clone()),
      adam_(encoder_.parameters()),
      table_(other.table_) {}

void FirstStageLearner::Fit(const History& history, Progress& progress) {
  const Settings& settings = options_.settings;
  TakeIn(history, 0.1);
  std::vector<Example> order;
  AppendPasses(Examples(history, 0, history.size()), settings.Number("epochs"), random_, order);
  ThinRepeats(history, settings, random_, order);
  Train("encoder", history, order, BatchSize(history, settings), settings.Number("rate"), progress);
}

void FirstStageLearner::CatchUp(const History& history, size_t newest, Progress& progress) {
  const Settings& settings = options_.settings;
  TakeIn(history, 0.01);  // Small, so that a new item starts as the sum of its neighbours.
  std::vector<Example> order;
  AppendPasses(Examples(history, newest, history.size()), settings.Number("catch_up"), random_,
               order);
  const std::vector<Example> older = Examples(history, 0, newest);
  for (size_t left = older.empty() ? 0 : order.size(); left > 0; --left) {
    order.push_back(older[random_.Below(older.size())]);
  }
  std::ranges::shuffle(order, random_.engine());
  ThinRepeats(history, settings, random_, order);
  Train("catch-up", history, order, BatchSize(history, settings),
        kCatchUpRate * settings.Number("rate"), progress);
}

void FirstStageLearner::Save(Blobs& blobs) const {
  FirstStage::Save(encoder_, table_.Vectors(), blobs);
}

void FirstStageLearner::TakeIn(const History& history, double new_item_spread) {
  const Settings& settings = options_.settings;
  table_.Append(random_.Uniform({static_cast<int64_t>(history.items() - table_.size()),
                                 static_cast<int64_t>(settings.Count("dimensions"))},
                                new_item_spread));
  const size_t neighbours = settings.Count("neighbours");
  const Rows<Link> links = CountLinks(history, {.window = settings.Count("window"),
                                                .max_links = neighbours + 1,
                                                .threads = options_.threads});
  table_.SetGraph(FindNeighbours(links, neighbours, options_.threads));
}

void FirstStageLearner::Train(std::string_view phase, const History& history,
                              std::span<const Example> examples, size_t batch, float rate,
                              Progress& progress) {
  const Settings& settings = options_.settings;
  SampledSoftmax softmax(history, settings.Count("negatives"));
  const size_t steps = (examples.size() + batch - 1) / batch;
  progress.Begin(phase, steps);
  for (size_t step = 0; step < steps; ++step) {
    const size_t begin = step * examples.size() / steps;
    const size_t end = (step + 1) * examples.size() / steps;
    const float loss = Step(history, examples.subspan(begin, end - begin), softmax,
                            {ScheduledRate(rate, step, steps), settings.Number("l2")});
    if (!std::isfinite(loss)) throw std::range_error("the loss is not finite; lower the rate");
    progress.Step(loss);
  }
  progress.End();
}

float FirstStageLearner::Step(const History& history, std::span<const Example> examples,
                              SampledSoftmax& softmax, StepSize step) {
  SessionBatch batch;
  std::vector<ItemIndex> targets;
  Rows<ItemIndex> not_rivals;
  for (const Example& example : examples) {
    batch.Add(example.prefix(history));
    targets.push_back(example.target(history));
    const Session through_target = history[example.session].first(example.position + 1);
    not_rivals.Add(
        Newest(through_target, options_.settings.Count("second_stage") ? kMaxEvents + 1 : 1));
  }

  // Each item is convolved once, however often the step uses it. The sample comes first.
  const std::span<const ItemIndex> sample = softmax.Draw(random_);
  std::vector<ItemIndex> items;
  absl::flat_hash_map<ItemIndex, int64_t> rows;
  rows.reserve(sample.size() + batch.items().size() + targets.size());
  std::vector<int64_t> uses;
  for (const std::span<const ItemIndex> used : {sample, batch.items(), Session(targets)}) {
    for (const ItemIndex item : used) {
      const auto [row, is_new] = rows.try_emplace(item, items.size());
      if (is_new) items.push_back(item);
      uses.push_back(row->second);
    }
  }
  const at::Tensor convolved = table_.Convolve(items).requires_grad_();
  const std::vector<at::Tensor> vectors =
      UnitRows(convolved)
          .index_select(0, AsTensor(uses, encoder_.device()))
          .split_with_sizes({std::ssize(sample), std::ssize(batch.items()), std::ssize(targets)});

  const at::Tensor sessions =
      batch.Encode(encoder_, random_.Dropout(vectors[1], options_.settings.Number("dropout")));
  const at::Tensor loss = softmax.Loss(sessions, vectors[2], vectors[0], not_rivals);
  loss.backward();
  adam_.Step(step);
  table_.Update(items, convolved.grad().contiguous(), step);
  return loss.item<float>();
}

}  // namespace spare
