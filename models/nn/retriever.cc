#include "models/nn/retriever.h"

#include <c10/core/InferenceMode.h>

#include "core/status.h"
#include "models/nn/script.h"
#include "models/nn/session_batch.h"
#include "search/cluster_index.h"
#include "search/gpu/device_scorer.h"
#include "search/tensors.h"

namespace spare {
namespace {

std::vector<ScoreQuery> SearchesOf(std::span<const Query> queries) {
  std::vector<ScoreQuery> searches;
  searches.reserve(queries.size());
  for (const Query& query : queries)
    searches.push_back({{}, query.k, query.mask, query.boosts, query.probes});
  return searches;
}

std::vector<Retriever::Result> ResultsOf(const ItemVectors& encoded,
                                         std::vector<Ranking> rankings) {
  std::vector<Retriever::Result> results;
  results.reserve(rankings.size());
  for (ItemIndex q = 0; q < rankings.size(); ++q)
    results.push_back({{encoded[q].begin(), encoded[q].end()}, std::move(rankings[q])});
  return results;
}

}  // namespace

Retriever::Retriever() = default;
Retriever::~Retriever() = default;

void Retriever::Save(const Script& encoder, size_t events, const ItemVectors& vectors,
                     const ItemVectors& side_vectors, Blobs& blobs) {
  encoder.Save("encoder", blobs);
  PutValue<uint64_t>("encoder.events", events, blobs);
  vectors.Save("item_vectors", blobs);
  if (side_vectors.size() > 0) side_vectors.Save("side_vectors", blobs);
}

absl::StatusOr<std::unique_ptr<Retriever>> Retriever::Take(Blobs& blobs, Device device,
                                                           MakeTwin make_twin) {
  std::unique_ptr<Retriever> stage(new Retriever);
  SPARE_ASSIGN_OR_RETURN(stage->events_, TakeValue<uint64_t>("encoder.events", blobs));
  SPARE_ASSIGN_OR_RETURN(stage->vectors_, ItemVectors::Take("item_vectors", blobs));
  if (blobs.contains("side_vectors.f32")) {
    SPARE_ASSIGN_OR_RETURN(stage->side_vectors_, ItemVectors::Take("side_vectors", blobs));
  }
  if (!AllFinite(stage->vectors_.values)) {
    return NotFinite("the item vectors are");
  }
  SPARE_ASSIGN_OR_RETURN(stage->encoder_, Script::Take("encoder", blobs, TorchDevice(device)));
  if (device != Device::kCpu) {
    SPARE_ASSIGN_OR_RETURN(stage->device_scorer_, DeviceScorer::Make(stage->vectors_, device));
    return stage;
  }
  if (ClusterIndex::IsIn(blobs)) {
    SPARE_ASSIGN_OR_RETURN(ClusterIndex index, ClusterIndex::Take(blobs));
    stage->scorer_ = MakeIndexScorer(stage->vectors_, std::move(index));
  } else {
    stage->scorer_ = MakeInt8Scorer(stage->vectors_);
  }
  return Catching("loading the encoder", [&]() -> absl::StatusOr<std::unique_ptr<Retriever>> {
    if (make_twin != nullptr) stage->twin_ = make_twin(*stage->encoder_);
    return std::move(stage);
  });
}

absl::StatusOr<size_t> Retriever::AddIndex(uint32_t seed, int threads, Blobs& blobs) {
  if (!blobs.contains("item_vectors.f32")) return 0;
  SPARE_ASSIGN_OR_RETURN(const ItemVectors vectors, ItemVectors::Take("item_vectors", blobs));
  if (!AllFinite(vectors.values)) return NotFinite("the item vectors are");
  vectors.Save("item_vectors", blobs);
  const ClusterIndex index = ClusterIndex::Build(vectors, seed, threads);
  index.Save(blobs);
  return index.centres.size();
}

void Retriever::AppendInputs(const Query& query, std::vector<float>& inputs) const {
  for (const ItemIndex item : Newest(query.session, events_)) {
    for (const ItemVectors* table : {&vectors_, &side_vectors_}) {
      if (table->values.empty()) continue;
      if (item < vectors_.size()) {
        inputs.insert(inputs.end(), (*table)[item].begin(), (*table)[item].end());
      } else {
        query.new_items->AppendBlend(item, *table, inputs);
      }
    }
  }
}

absl::StatusOr<ItemVectors> Retriever::Encode(std::span<const Query> queries) const {
  const size_t dimensions = vectors_.dimensions;
  ItemVectors encoded = {dimensions, std::vector<float>(queries.size() * dimensions)};
  thread_local std::vector<float> inputs;
  if (twin_) {
    for (size_t q = 0; q < queries.size(); ++q) {
      inputs.clear();
      AppendInputs(queries[q], inputs);
      twin_(inputs, std::span(encoded.values).subspan(q * dimensions, dimensions));
    }
    return encoded;
  }
  inputs.clear();
  SessionBatch batch(events_);
  for (const Query& query : queries) {
    batch.Add(query.session);
    AppendInputs(query, inputs);
  }
  return Catching("encoding", [&]() -> absl::StatusOr<ItemVectors> {
    const c10::InferenceMode no_gradients;
    const at::Tensor rows = AsTensor(inputs, at::kCPU).view({std::ssize(batch.items()), -1});
    const at::Tensor output = batch.Encode(*encoder_, rows);
    std::ranges::copy(Elements<float>(output), encoded.values.begin());
    return std::move(encoded);
  });
}

absl::StatusOr<std::vector<Retriever::Result>> Retriever::Retrieve(
    std::span<const Query> queries) const {
  if (queries.empty()) return std::vector<Result>();
  if (device_scorer_ != nullptr) return RetrieveOnDevice(queries);
  SPARE_ASSIGN_OR_RETURN(const ItemVectors encoded, Encode(queries));
  if (!AllFinite(encoded.values)) return NotFinite("the encoder's output is");
  std::vector<ScoreQuery> searches = SearchesOf(queries);
  for (ItemIndex q = 0; q < searches.size(); ++q) searches[q].vector = encoded[q];
  SPARE_ASSIGN_OR_RETURN(std::vector<Ranking> rankings, scorer_->TopK(searches));
  return ResultsOf(encoded, std::move(rankings));
}

absl::StatusOr<std::vector<Retriever::Result>> Retriever::RetrieveOnDevice(
    std::span<const Query> queries) const {
  std::vector<float> inputs;
  SessionBatch batch(events_);
  for (const Query& query : queries) {
    batch.Add(query.session);
    AppendInputs(query, inputs);
  }
  StagingBuffer buffer;
  const auto encode = batch.Pack(*encoder_, inputs, buffer);
  SPARE_ASSIGN_OR_RETURN(auto found, device_scorer_->Search(SearchesOf(queries), buffer, encode));
  if (!AllFinite(found.queries.values)) return NotFinite("the encoder's output is");
  return ResultsOf(found.queries, std::move(found.rankings));
}

absl::StatusOr<Ranking> Retriever::RetrieveNew(const Query& query, const Result& result, size_t k) {
  if (query.new_items == nullptr) return Ranking();
  return query.new_items->TopK({result.session_vector, k, query.mask, query.boosts});
}

}  // namespace spare
