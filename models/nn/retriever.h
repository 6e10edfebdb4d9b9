#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/blobs.h"
#include "models/model.h"
#include "search/item_vectors.h"
#include "search/scorer.h"

namespace spare {

class DeviceScorer;
class Script;

// An encoder's twin in C++, for the CPU. It takes the vectors of one session's events, and writes
// the session's.
using EncoderTwin = std::function<void(std::span<const float> events, std::span<float> session)>;
using MakeTwin = EncoderTwin (*)(const Script& encoder);

// Encodes sessions and finds the items nearest to them. Safe to call from several threads.
class Retriever {
 public:
  struct Result {
    std::vector<float> session_vector;
    Ranking best;  // Of the trained items, scored by boosted logit.
  };

  // The encoder reads a session's newest `events`. It gets each item's vector followed by its side
  // vector, if there are any.
  static void Save(const Script& encoder, size_t events, const ItemVectors& vectors,
                   const ItemVectors& side_vectors, Blobs& blobs);
  static absl::StatusOr<std::unique_ptr<Retriever>> Take(Blobs& blobs, Device device,
                                                         MakeTwin make_twin = nullptr);

  // Adds an index if `blobs` hold a first stage, and returns the number of its clusters, or 0.
  static absl::StatusOr<size_t> AddIndex(uint32_t seed, int threads, Blobs& blobs);

  ~Retriever();

  // One forward pass and one scan for all of `queries`.
  absl::StatusOr<std::vector<Result>> Retrieve(std::span<const Query> queries) const;

  // The best `k` new items that `query` allows, scored alike.
  static absl::StatusOr<Ranking> RetrieveNew(const Query& query, const Result& result, size_t k);

  size_t events() const { return events_; }
  const ItemVectors& vectors() const { return vectors_; }

 private:
  Retriever();

  void AppendInputs(const Query& query, std::vector<float>& inputs) const;
  absl::StatusOr<ItemVectors> Encode(std::span<const Query> queries) const;
  absl::StatusOr<std::vector<Result>> RetrieveOnDevice(std::span<const Query> queries) const;

  std::unique_ptr<Script> encoder_;
  EncoderTwin twin_;
  size_t events_ = 0;
  ItemVectors vectors_;
  ItemVectors side_vectors_;

  // One of these.
  std::unique_ptr<Scorer> scorer_;
  std::unique_ptr<DeviceScorer> device_scorer_;
};

}  // namespace spare
