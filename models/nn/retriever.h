#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "models/model.h"
#include "models/nn/encoder.h"
#include "search/scorer.h"

namespace spare {

class DeviceScorer;

// The first stage: it encodes sessions, and searches for the items nearest to them. On the CPU it
// uses the artifacts' neighbour lists, if they have any. Safe to call from several threads.
class Retriever {
 public:
  struct Result {
    std::vector<float> session_vector;
    Ranking best;  // Of the trained items, scored by boosted logit.
  };

  // The artifacts must outlive it. `make_encoder` is for the CPU.
  static absl::StatusOr<std::unique_ptr<Retriever>> Make(const RetrieverArtifacts& artifacts,
                                                         Device device, MakeEncoder make_encoder);
  ~Retriever();

  // One forward pass and one scan for all of `queries`.
  absl::StatusOr<std::vector<Result>> Retrieve(std::span<const Query> queries) const;

  // The best `k` new items that `query` allows, scored alike.
  static absl::StatusOr<Ranking> RetrieveNew(const Query& query, const Result& result, size_t k);

  size_t events() const { return artifacts_.events; }
  const ItemVectors& vectors() const { return artifacts_.vectors; }

 private:
  explicit Retriever(const RetrieverArtifacts& artifacts);

  // Appends the encoder's inputs for `query`, and returns the part of its session that they are of.
  Session AppendInputs(const Query& query, std::vector<float>& inputs) const;
  absl::Status Encode(std::span<const Query> queries, std::span<Result> results) const;
  absl::StatusOr<std::vector<Ranking>> SearchOnDevice(std::span<const Query> queries,
                                                      std::span<const ScoreQuery> searches,
                                                      std::span<Result> results) const;

  const RetrieverArtifacts& artifacts_;

  // The first two on the CPU, or the others on a GPU.
  std::unique_ptr<Encoder> encoder_;
  std::unique_ptr<Scorer> scorer_;
  std::unique_ptr<Script> device_encoder_;
  std::unique_ptr<DeviceScorer> device_scorer_;
};

}  // namespace spare
