#include "models/training/first_stage_weights.h"

#include <ATen/ops/cat.h>

#include <numeric>

#include "core/status.h"
#include "models/nn/retriever.h"
#include "models/training/layers/convolution.h"
#include "models/training/layers/side_information.h"
#include "models/training/losses/contrastive_loss.h"
#include "search/tensors.h"

namespace spare {
namespace {

using Attributes = Network::Attributes;

at::Tensor NewRows(size_t count, double spread, const Settings& settings, Random& random) {
  return random.Uniform(
      {static_cast<int64_t>(count), static_cast<int64_t>(settings.Count("dimensions"))}, spread);
}

Embeddings NoEmbeddings(const Settings& settings, Random& random) {
  return Embeddings(NewRows(0, 1, settings, random), settings.Is("optimiser", "adam")
                                                         ? Embeddings::Optimiser::kAdam
                                                         : Embeddings::Optimiser::kRowWise);
}

std::vector<ItemIndex> FirstItems(size_t count) {
  std::vector<ItemIndex> items(count);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

ItemVectors ToItemVectors(const at::Tensor& rows) {
  const at::Tensor on_cpu = rows.cpu();
  const std::span<const float> values = Elements<float>(on_cpu);
  return {static_cast<size_t>(rows.size(1)), {values.begin(), values.end()}};
}

}  // namespace

struct FirstStageWeights::Pass {
  std::vector<at::Tensor> parts;  // By StepBatch::Part.
  at::Tensor sessions;
  at::Tensor side_vectors;  // If the encoder takes them.
  ItemTable::Plan side_plan;
};

FirstStageWeights::FirstStageWeights(const LearnerOptions& options, const Network& network)
    : options_(options),
      network_(network),
      random_(options.seed, TorchDevice(options.device)),
      encoder_(network.new_encoder(options.settings, random_, TorchDevice(options.device))),
      adam_(encoder_.parameters()),
      items_(NoEmbeddings(options.settings, random_)),
      attributes_(NoEmbeddings(options.settings, random_)) {
  if (network.attributes == Attributes::kUnused) return;
  SideInformation side(*options.catalog);
  attributes_.Append(NewRows(side.pairs, 0.1, options.settings, random_));
  attributes_.SetMatrix(std::move(side.matrix));
}

FirstStageWeights::FirstStageWeights(const FirstStageWeights& other)
    : options_(other.options_),
      network_(other.network_),
      random_(other.random_),
      encoder_(other.encoder_.Clone()),
      adam_(encoder_.parameters()),
      items_(other.items_),
      attributes_(other.attributes_),
      graph_(other.graph_) {}

absl::Status FirstStageWeights::TakeIn(const History& history, double spread) {
  const Settings& settings = options_.settings;
  if (network_.attributes == Attributes::kAsSideVectors && attributes_.size() == 0) {
    return BadInput("this model needs side information, but ",
                    options_.catalog->attributes().empty()
                        ? "the items have no attributes; give them with --items"
                        : "no two items share an attribute's value");
  }
  SPARE_ASSIGN_OR_RETURN(Convolution convolution,
                         Convolution::Build(history, settings, options_.threads));
  items_.Append(NewRows(history.items() - items_.size(), spread, settings, random_));
  items_.SetMatrix(std::move(convolution.matrix), settings.Count("layers"));
  graph_ = std::move(convolution.graph);
  return absl::OkStatus();
}

FirstStageWeights::Plan FirstStageWeights::PlanForAll() const {
  return PlanFor(FirstItems(items_.size()));
}

FirstStageWeights::Plan FirstStageWeights::PlanFor(std::span<const ItemIndex> items) const {
  Plan plan = {items_.PlanFor(items)};
  if (network_.attributes == Attributes::kInItemVectors && attributes_.size() > 0)
    plan.attributes = attributes_.PlanFor(items);
  return plan;
}

at::Tensor FirstStageWeights::Convolve(const Plan& plan) const {
  at::Tensor vectors = items_.Convolve(plan.items);
  if (plan.attributes) vectors.add_(attributes_.Convolve(*plan.attributes));
  return vectors;
}

void FirstStageWeights::Update(const Plan& plan, const at::Tensor& gradient, StepSize size) {
  items_.Update(plan.items, gradient, size);
  if (plan.attributes) attributes_.Update(*plan.attributes, gradient, size);
}

FirstStageWeights::Pass FirstStageWeights::Forward(const StepBatch& batch,
                                                   const at::Tensor& convolved, float dropout) {
  Pass pass;
  pass.parts = (network_.unit_items ? UnitRows(convolved) : convolved)
                   .index_select(0, AsTensor(batch.uses, encoder_.device()))
                   .split_with_sizes(batch.part_sizes);
  at::Tensor inputs = random_.Dropout(pass.parts[StepBatch::kEvents], dropout);
  if (network_.attributes == Attributes::kAsSideVectors) {
    pass.side_plan = attributes_.PlanFor(batch.sessions.items());
    pass.side_vectors = attributes_.Convolve(pass.side_plan).requires_grad_();
    inputs = at::cat({inputs, pass.side_vectors}, 1);
  }
  pass.sessions = batch.sessions.Encode(encoder_, inputs);
  return pass;
}

void FirstStageWeights::Backward(const StepBatch& batch, const Pass& pass,
                                 const at::Tensor& cross_entropy, StepSize size) {
  const Settings& settings = options_.settings;
  at::Tensor loss = cross_entropy;
  if (network_.contrastive) {  // Eq. 16.
    loss = loss.add(ContrastiveLoss(pass.sessions, pass.parts[StepBatch::kContrasts],
                                    batch.positives, settings.Number("tau")),
                    settings.Number("beta"));
  }
  loss.backward();
  adam_.Step(size);
  if (pass.side_vectors.defined())
    attributes_.Update(pass.side_plan, pass.side_vectors.grad(), size);
}

float FirstStageWeights::Step(const StepBatch& batch, const SampledSoftmax& softmax,
                              StepSize size) {
  const Plan plan = PlanFor(batch.items);
  const at::Tensor convolved = Convolve(plan).requires_grad_();
  const Pass pass = Forward(batch, convolved, options_.settings.Number("dropout"));
  const at::Tensor loss = softmax.Loss(pass.sessions, pass.parts[StepBatch::kTargets],
                                       pass.parts[StepBatch::kSample], batch.excluded_negatives);
  Backward(batch, pass, loss, size);
  Update(plan, convolved.grad(), size);
  return loss.item<float>();
}

float FirstStageWeights::Step(const StepBatch& batch, const FullSoftmax& softmax, const Plan& all,
                              StepSize size) {
  const at::Tensor every_item = Convolve(all);
  const at::Tensor used = AsTensor(batch.items, at::kCPU);
  const at::Tensor convolved = every_item.index_select(0, used).requires_grad_();
  const Pass pass = Forward(batch, convolved, options_.settings.Number("dropout"));
  const auto [loss, gradient] = softmax.Loss(pass.sessions, pass.parts[StepBatch::kTargets],
                                             every_item, batch.excluded_negatives);
  Backward(batch, pass, loss, size);
  Update(all, gradient.index_add_(0, used.to(at::kLong), convolved.grad()), size);
  return loss.item<float>();
}

at::Tensor FirstStageWeights::TargetLogits(const StepBatch& batch) {
  const Pass pass = Forward(batch, Convolve(PlanFor(batch.items)), 0);
  return pass.sessions.mul(pass.parts[StepBatch::kTargets]).sum(1).detach();
}

void FirstStageWeights::Save(Blobs& blobs) const {
  const at::Tensor vectors = Convolve(PlanForAll());
  ItemVectors side_vectors;
  if (network_.attributes == Attributes::kAsSideVectors) {
    side_vectors =
        ToItemVectors(attributes_.Convolve(attributes_.PlanFor(FirstItems(items_.size()))));
  }
  Retriever::Save(encoder_, network_.events,
                  ToItemVectors(network_.unit_items ? UnitRows(vectors) : vectors), side_vectors,
                  blobs);
  if (graph_) graph_->Save(blobs);
}

}  // namespace spare
