#include "models/nn/retriever.h"

#include "core/status.h"
#include "models/nn/session_batch.h"
#include "search/gpu/device_scorer.h"
#include "search/tensors.h"

namespace spare {
namespace {

// The session's newest distinct items. A new item's nearest content neighbours stand in for it.
std::vector<ItemIndex> StartsOf(const Query& query, size_t events, size_t trained) {
  constexpr size_t kItems = 10;
  constexpr size_t kForNewItem = 4;
  std::vector<ItemIndex> starts;
  for (const ItemIndex item : DistinctNewestFirst(Newest(query.session, events), kItems)) {
    if (item < trained) {
      starts.push_back(item);
      continue;
    }
    const std::span<const ScoredItem> nearest = query.new_items->neighbours(item);
    for (const ScoredItem& scored : nearest.first(std::min(nearest.size(), kForNewItem)))
      starts.push_back(scored.item);
  }
  return starts;
}

}  // namespace

Retriever::Retriever(const RetrieverArtifacts& artifacts) : artifacts_(artifacts) {}
Retriever::~Retriever() = default;

absl::StatusOr<std::unique_ptr<Retriever>> Retriever::Make(const RetrieverArtifacts& artifacts,
                                                           Device device,
                                                           MakeEncoder make_encoder) {
  if (!artifacts.vectors.AreFinite()) return NotFinite("the item vectors are");
  return Catching("loading the encoder", [&]() -> absl::StatusOr<std::unique_ptr<Retriever>> {
    std::unique_ptr<Retriever> retriever(new Retriever(artifacts));
    if (device == Device::kCpu) {
      retriever->encoder_ = make_encoder(artifacts.encoder);
      retriever->scorer_ = artifacts.lists ? MakeListScorer(artifacts.vectors, *artifacts.lists)
                                           : MakeInt8Scorer(artifacts.vectors);
    } else {
      retriever->device_encoder_ = std::make_unique<Script>(artifacts.encoder, TorchDevice(device));
      SPARE_ASSIGN_OR_RETURN(retriever->device_scorer_,
                             DeviceScorer::Make(artifacts.vectors, device));
    }
    return retriever;
  });
}

Session Retriever::AppendInputs(const Query& query, std::vector<float>& inputs) const {
  const Session read = Newest(query.session, events());
  for (const ItemIndex item : read) {
    for (const ItemVectors* table : {&vectors(), &artifacts_.side_vectors}) {
      if (table->values.empty()) continue;
      if (item < vectors().size()) {
        inputs.insert(inputs.end(), (*table)[item].begin(), (*table)[item].end());
      } else {
        query.new_items->AppendBlend(item, *table, inputs);
      }
    }
  }
  return read;
}

absl::Status Retriever::Encode(std::span<const Query> queries, std::span<Result> results) const {
  thread_local std::vector<float> inputs;
  inputs.clear();
  std::vector<Session> sessions;
  for (size_t q = 0; q < queries.size(); ++q) {
    if (queries[q].cache != nullptr) results[q].session_vector = queries[q].cache->vector;
    if (results[q].session_vector.empty()) sessions.push_back(AppendInputs(queries[q], inputs));
  }
  if (sessions.empty()) return absl::OkStatus();
  ItemVectors encoded = {vectors().dimensions,
                         std::vector<float>(sessions.size() * vectors().dimensions)};
  SPARE_RETURN_IF_ERROR(Catching("encoding", [&] {
    encoder_->Encode(sessions, inputs, encoded.values);
    return encoded.AreFinite() ? absl::OkStatus() : NotFinite("the encoder's output is");
  }));
  for (ItemIndex q = 0, next = 0; q < queries.size(); ++q) {
    if (!results[q].session_vector.empty()) continue;
    const std::span<const float> vector = encoded[next++];
    results[q].session_vector.assign(vector.begin(), vector.end());
    if (queries[q].cache != nullptr) queries[q].cache->vector = results[q].session_vector;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Retriever::Result>> Retriever::Retrieve(
    std::span<const Query> queries) const {
  std::vector<Result> results(queries.size());
  if (queries.empty()) return results;
  if (encoder_ != nullptr) SPARE_RETURN_IF_ERROR(Encode(queries, results));
  std::vector<ScoreQuery> searches;
  searches.reserve(queries.size());
  std::vector<std::vector<ItemIndex>> starts(queries.size());
  for (size_t q = 0; q < queries.size(); ++q) {
    const Query& query = queries[q];
    if (artifacts_.lists) starts[q] = StartsOf(query, events(), vectors().size());
    searches.push_back(
        {results[q].session_vector, query.k, query.mask, query.boosts, query.cache, starts[q]});
  }
  SPARE_ASSIGN_OR_RETURN(
      std::vector<Ranking> rankings,
      encoder_ != nullptr ? scorer_->TopK(searches) : SearchOnDevice(queries, searches, results));
  for (size_t q = 0; q < queries.size(); ++q) results[q].best = std::move(rankings[q]);
  return results;
}

// The sessions are encoded there too, so that a batch takes one copy each way.
absl::StatusOr<std::vector<Ranking>> Retriever::SearchOnDevice(std::span<const Query> queries,
                                                               std::span<const ScoreQuery> searches,
                                                               std::span<Result> results) const {
  std::vector<float> inputs;
  std::vector<Session> sessions;
  for (const Query& query : queries) sessions.push_back(AppendInputs(query, inputs));
  StagingBuffer buffer;
  const auto encode = SessionBatch(sessions).Pack(*device_encoder_, inputs, buffer);
  SPARE_ASSIGN_OR_RETURN(auto found, device_scorer_->Search(searches, buffer, encode));
  if (!found.queries.AreFinite()) return NotFinite("the encoder's output is");
  for (ItemIndex q = 0; q < results.size(); ++q)
    results[q].session_vector.assign(found.queries[q].begin(), found.queries[q].end());
  return std::move(found.rankings);
}

absl::StatusOr<Ranking> Retriever::RetrieveNew(const Query& query, const Result& result, size_t k) {
  if (query.new_items == nullptr) return Ranking();
  return query.new_items->TopK({result.session_vector, k, query.mask, query.boosts});
}

}  // namespace spare
