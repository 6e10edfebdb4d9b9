#include "models/training/first_stage_weights.h"

#include <ATen/ops/cat.h>

#include <numeric>

#include "core/status.h"
#include "models/training/layers/convolution.h"
#include "models/training/layers/side_information.h"
#include "models/training/losses/contrastive_loss.h"
#include "search/tensors.h"

namespace spare {
namespace {

using AttributeUse = FirstStageOptions::Attributes;

at::Tensor NewRows(size_t count, double spread, const FirstStageOptions& options, Random& random) {
  return random.Uniform({static_cast<int64_t>(count), static_cast<int64_t>(options.dimensions)},
                        spread);
}

Embeddings NoEmbeddings(const FirstStageOptions& options, Random& random) {
  return Embeddings(NewRows(0, 1, options, random), options.adam_embeddings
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
  at::Tensor convolved;
  std::vector<at::Tensor> parts;  // By StepBatch::Part.
  at::Tensor sessions;
  at::Tensor side_vectors;  // If the encoder takes them.
  ItemTable::Plan side_plan;
};

FirstStageWeights::FirstStageWeights(const FirstStageOptions& options)
    : options_(options),
      random_(options.learner.seed, TorchDevice(options.learner.device)),
      encoder_(options.new_encoder(random_, TorchDevice(options.learner.device))),
      adam_(encoder_.parameters()),
      items_(NoEmbeddings(options, random_)),
      attributes_(NoEmbeddings(options, random_)) {
  if (options.attributes == AttributeUse::kUnused) return;
  const Catalog& catalog = *options.learner.catalog;
  SideInformation side = options.attributes == AttributeUse::kInItemVectors
                             ? SideInformation::OfContent(catalog)
                             : SideInformation(catalog);
  attributes_.Append(NewRows(side.pairs, 0.1, options, random_));
  attributes_.SetMatrix(std::move(side.matrix));
}

FirstStageWeights::FirstStageWeights(const FirstStageWeights& other)
    : options_(other.options_),
      random_(other.random_),
      encoder_(other.encoder_.Clone()),
      adam_(encoder_.parameters()),
      items_(other.items_),
      attributes_(other.attributes_),
      graph_(other.graph_) {}

absl::Status FirstStageWeights::AddItems(const History& history, double spread) {
  if (options_.attributes == AttributeUse::kAsSideVectors && attributes_.size() == 0) {
    return BadInput("this model needs side information, but ",
                    options_.learner.catalog->attributes().empty()
                        ? "the items have no attributes; give them with --items"
                        : "no two items share an attribute's value");
  }
  SPARE_ASSIGN_OR_RETURN(Convolution convolution,
                         Convolution::Build(history, options_.graph, options_.learner.threads));
  items_.Append(NewRows(history.items() - items_.size(), spread, options_, random_));
  items_.SetMatrix(std::move(convolution.matrix), options_.graph.layers);
  graph_ = std::move(convolution.graph);
  return absl::OkStatus();
}

FirstStageWeights::Plan FirstStageWeights::PlanForAll() const {
  return PlanFor(FirstItems(items_.size()));
}

FirstStageWeights::Plan FirstStageWeights::PlanFor(std::span<const ItemIndex> items) const {
  Plan plan = {items_.PlanFor(items)};
  if (options_.attributes == AttributeUse::kInItemVectors && attributes_.size() > 0)
    plan.attributes = attributes_.PlanFor(items);
  return plan;
}

at::Tensor FirstStageWeights::Convolve(const Plan& plan) const {
  at::Tensor vectors = items_.Convolve(plan.items);
  if (plan.attributes) vectors.add_(attributes_.Convolve(*plan.attributes));
  return vectors;
}

void FirstStageWeights::Update(const Gradient& gradient, StepSize size) {
  adam_.Step(gradient.encoder, size);
  items_.Update(gradient.items, size);
  if (gradient.attributes) attributes_.Update(*gradient.attributes, size);
}

FirstStageWeights::Pass FirstStageWeights::Forward(const StepBatch& batch,
                                                   const at::Tensor& convolved, float dropout,
                                                   Random& random) const {
  Pass pass = {convolved.requires_grad_()};
  pass.parts = (options_.unit_items ? UnitRows(convolved) : convolved)
                   .index_select(0, AsTensor(batch.uses, encoder_.device()))
                   .split_with_sizes(batch.part_sizes);
  at::Tensor inputs = random.Dropout(pass.parts[StepBatch::kEvents], dropout);
  if (options_.attributes == AttributeUse::kAsSideVectors) {
    pass.side_plan = attributes_.PlanFor(batch.sessions.items());
    pass.side_vectors = attributes_.Convolve(pass.side_plan).requires_grad_();
    inputs = at::cat({inputs, pass.side_vectors}, 1);
  }
  pass.sessions = batch.sessions.Encode(encoder_, inputs);
  return pass;
}

at::Tensor FirstStageWeights::Backward(const StepBatch& batch, const Pass& pass,
                                       const at::Tensor& cross_entropy, Gradient& gradient) const {
  at::Tensor loss = cross_entropy;
  if (options_.contrastive) {  // Eq. 16.
    loss = loss.add(ContrastiveLoss(pass.sessions, pass.parts[StepBatch::kContrasts],
                                    batch.positives, options_.contrastive->tau),
                    options_.contrastive->beta);
  }
  std::vector<at::Tensor> inputs = {pass.convolved};
  if (pass.side_vectors.defined()) inputs.push_back(pass.side_vectors);
  gradient.loss = cross_entropy.item<float>();
  gradient.encoder = adam_.Gradients(loss, inputs);
  if (pass.side_vectors.defined())
    gradient.attributes = attributes_.Backward(pass.side_plan, gradient.encoder.back());
  return gradient.encoder[gradient.encoder.size() - inputs.size()];
}

void FirstStageWeights::Backward(const Plan& plan, const at::Tensor& of_convolved,
                                 Gradient& gradient) const {
  gradient.items = items_.Backward(plan.items, of_convolved);
  if (plan.attributes) gradient.attributes = attributes_.Backward(*plan.attributes, of_convolved);
}

FirstStageWeights::Gradient FirstStageWeights::GradientOf(const StepBatch& batch,
                                                          const SampledSoftmax& softmax,
                                                          Random& random) const {
  const Plan plan = PlanFor(batch.items);
  const Pass pass = Forward(batch, Convolve(plan), options_.dropout, random);
  const at::Tensor loss = softmax.Loss(pass.sessions, pass.parts[StepBatch::kTargets],
                                       pass.parts[StepBatch::kSample], batch.excluded_negatives);
  Gradient gradient;
  Backward(plan, Backward(batch, pass, loss, gradient), gradient);
  return gradient;
}

FirstStageWeights::Gradient FirstStageWeights::GradientOf(const StepBatch& batch,
                                                          const FullSoftmax& softmax,
                                                          const Plan& all, Random& random) const {
  const at::Tensor every_item = Convolve(all);
  const at::Tensor used = AsTensor(batch.items, at::kCPU);
  const Pass pass = Forward(batch, every_item.index_select(0, used), options_.dropout, random);
  const auto [loss, of_every_item] = softmax.Loss(pass.sessions, pass.parts[StepBatch::kTargets],
                                                  every_item, batch.excluded_negatives);
  Gradient gradient;
  const at::Tensor of_used = Backward(batch, pass, loss, gradient);
  Backward(all, of_every_item.index_add_(0, used.to(at::kLong), of_used), gradient);
  return gradient;
}

at::Tensor FirstStageWeights::TargetLogits(const StepBatch& batch) {
  const Pass pass = Forward(batch, Convolve(PlanFor(batch.items)), 0, random_);
  return pass.sessions.mul(pass.parts[StepBatch::kTargets]).sum(1).detach();
}

Artifacts FirstStageWeights::Export() const {
  const at::Tensor vectors = Convolve(PlanForAll());
  RetrieverArtifacts retriever = {encoder_.ToNetwork(), options_.events,
                                  ToItemVectors(options_.unit_items ? UnitRows(vectors) : vectors)};
  if (options_.attributes == AttributeUse::kAsSideVectors) {
    retriever.side_vectors =
        ToItemVectors(attributes_.Convolve(attributes_.PlanFor(FirstItems(items_.size()))));
  }
  return {.retriever = std::move(retriever), .graph = graph_};
}

}  // namespace spare
