#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "search/device.h"
#include "search/gpu/staging_buffer.h"
#include "search/scorer.h"

namespace spare {

// Exact top-k on a GPU. A product in half precision picks a shortlist, which is rescored in float.
// Where rounding could have kept an item off it, that query is done again, all in float.
//
// Each call has a stream to itself, so one thread's batch runs while another's is being prepared.
class DeviceScorer : public Scorer {
 public:
  struct Found {
    ItemVectors queries;
    std::vector<Ranking> rankings;
  };

  // Fails if the device has no room for the vectors and for the batches that will search them.
  static absl::StatusOr<std::unique_ptr<DeviceScorer>> Make(const ItemVectors& vectors,
                                                            Device device);

  absl::StatusOr<std::vector<Ranking>> TopK(std::span<const ScoreQuery> queries) const override;

  // The same, but the queries' vectors are the rows that `encode` makes on the device, once
  // `buffer` is there. So a usual batch takes one copy each way. If the device can no longer be
  // used, the error has Cause::kDeviceLost.
  absl::StatusOr<Found> Search(std::span<const ScoreQuery> queries, StagingBuffer& buffer,
                               absl::FunctionRef<at::Tensor()> encode) const;

  // The most device memory that a search takes. A batch that needs more is searched in parts.
  size_t workspace() const;

 private:
  DeviceScorer(const ItemVectors& vectors, at::Device device);

  // For queries of up to `k` items, which have this many masks and boosts between them.
  size_t BytesFor(size_t queries, size_t k, size_t sets) const;

  // How many of the first queries can be searched at once: at least one.
  size_t CountThatFit(std::span<const ScoreQuery> queries) const;

  Found SearchOnStream(std::span<const ScoreQuery> queries, StagingBuffer& buffer,
                       absl::FunctionRef<at::Tensor()> encode) const;

  // Fills in the rankings of the `chosen` queries, whose vectors `found` has.
  void SearchInParts(std::span<const ScoreQuery> queries, std::span<const size_t> chosen,
                     bool in_float, Found& found, std::vector<size_t>& unsure) const;

  bool IsLost() const;

  // Adds to `unsure` the queries whose result it cannot vouch for, which is none if `in_float`.
  Found Attempt(std::span<const ScoreQuery> queries, StagingBuffer& buffer,
                absl::FunctionRef<at::Tensor()> encode, bool in_float,
                std::vector<size_t>& unsure) const;

  int64_t count_;
  double max_norm_ = 0;
  at::Tensor items_;   // Filled up with zeros to whole groups.
  at::Tensor halves_;  // The same over max_norm_, and as wide as tensor cores like.
};

}  // namespace spare
