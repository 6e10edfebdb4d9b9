#include "models/neural/first_stage.h"

#include <c10/core/InferenceMode.h>

#include "core/status.h"
#include "models/neural/script.h"
#include "models/neural/session_batch.h"
#include "scoring/tensors.h"

namespace spare {

FirstStage::FirstStage() = default;
FirstStage::~FirstStage() = default;

void FirstStage::Save(const Script& encoder, size_t events, const ItemVectors& vectors,
                      const ItemVectors& side_vectors, Blobs& blobs) {
  encoder.Save("encoder", blobs);
  PutValue<uint64_t>("encoder.events", events, blobs);
  vectors.Save("item_vectors", blobs);
  if (side_vectors.size() > 0) side_vectors.Save("side_vectors", blobs);
}

absl::StatusOr<std::unique_ptr<FirstStage>> FirstStage::Take(Blobs& blobs, Device device) {
  std::unique_ptr<FirstStage> stage(new FirstStage);
  SPARE_ASSIGN_OR_RETURN(stage->events_, TakeValue<uint64_t>("encoder.events", blobs));
  SPARE_ASSIGN_OR_RETURN(stage->vectors_, ItemVectors::Take("item_vectors", blobs));
  if (blobs.contains("side_vectors.f32")) {
    SPARE_ASSIGN_OR_RETURN(stage->side_vectors_, ItemVectors::Take("side_vectors", blobs));
  }
  if (!AllFinite(stage->vectors_.values)) {
    return NotFinite("the item vectors are");
  }
  SPARE_ASSIGN_OR_RETURN(stage->scorer_, MakeScorer(stage->vectors_, device));
  SPARE_ASSIGN_OR_RETURN(stage->encoder_, Script::Take("encoder", blobs, TorchDevice(device)));
  return stage;
}

absl::StatusOr<std::vector<FirstStage::Result>> FirstStage::Retrieve(
    std::span<const Query> queries) const {
  std::vector<Result> results(queries.size());
  if (queries.empty()) return results;

  SessionBatch batch(events_);
  for (const Query& query : queries) batch.Add(query.session);
  const size_t dimensions = vectors_.dimensions;
  std::vector<float> inputs;
  inputs.reserve(batch.items().size() * dimensions);
  for (const Query& query : queries) {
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

  const auto encode = [&]() -> absl::StatusOr<at::Tensor> {
    const c10::InferenceMode no_gradients;
    const at::Tensor rows =
        AsTensor(inputs, encoder_->device()).view({std::ssize(batch.items()), -1});
    return batch.Encode(*encoder_, rows).cpu();
  };
  SPARE_ASSIGN_OR_RETURN(const at::Tensor encoded, Catching("encoding", encode));
  if (!AllFinite(Elements<float>(encoded))) {
    return NotFinite("the encoder's output is");
  }

  std::vector<ScoreQuery> searches;
  searches.reserve(queries.size());
  for (size_t i = 0; i < queries.size(); ++i) {
    const auto vector = Elements<float>(encoded).subspan(i * dimensions, dimensions);
    results[i].session_vector.assign(vector.begin(), vector.end());
    searches.push_back({vector, queries[i].k, queries[i].mask, queries[i].boosts});
  }
  SPARE_ASSIGN_OR_RETURN(std::vector<Ranking> rankings, scorer_->TopK(searches));
  for (size_t i = 0; i < queries.size(); ++i) results[i].best = std::move(rankings[i]);
  return results;
}

absl::StatusOr<Ranking> FirstStage::RetrieveNew(const Query& query, const Result& result,
                                                size_t k) {
  if (query.new_items == nullptr) return Ranking();
  return query.new_items->TopK({result.session_vector, k, query.mask, query.boosts});
}

}  // namespace spare
