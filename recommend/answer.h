#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "catalog/inventory.h"
#include "recommend/call.h"
#include "recommend/selection.h"

namespace spare {

// One call on its way from request to reply. Its items come from the neighbours of a wholly new
// session, then from the model, and then from the popular ranking, each asked until it has no more.
class Answer {
 public:
  // The arguments must outlive this.
  Answer(Call& call, const LoadedVersion& version, const Inventory& inventory)
      : call_(&call), version_(&version), inventory_(&inventory) {}

  // Turns the request into the model's terms. `probes` is as in Query.
  absl::Status Begin(size_t probes, Checkpoint checkpoint);

  const Model& model() const { return *version_->model; }
  bool wants_model() const { return wants_model_; }
  const Query& NextQuery() { return selection_->NextQuery(); }
  void Take(const Ranking& ranking) { wants_model_ = selection_->Take(ranking); }

  // Writes the reply.
  void Finish(Checkpoint checkpoint);
  void Fail(const absl::Status& status);

 private:
  // New items that have no neighbours say nothing of the shopper, and go to `unlike` instead.
  std::vector<ItemIndex> ReadSession(std::vector<ItemIndex>& unlike) const;
  void ReadList(Query& query);
  Ranking LikesOfSession(const Query& query) const;
  Ranking Popular(const Query& query) const;
  absl::Status WriteReply(Checkpoint checkpoint);

  // The reply as protobuf, but for its explanations, is at least this long.
  size_t LeastReplyBytes() const;
  void AddAttributes(ItemIndex item, v1::RecommendedItem& reply) const;
  void Explain(size_t place, v1::Explanation& explanation) const;
  absl::Status AddUnranked(Checkpoint checkpoint) const;

  Call* call_;
  const LoadedVersion* version_;
  const Inventory* inventory_;
  std::vector<std::pair<std::string_view, const AttributeColumn*>> columns_;  // By requested name.
  std::unique_ptr<Selection> selection_;
  bool wants_model_ = false;

  // How far down the ranking each source reaches.
  size_t from_likes_ = 0;
  size_t from_model_ = 0;

  // Of a list to rank.
  std::vector<std::string_view> unknown_;
  std::vector<std::string_view> unavailable_;
};

}  // namespace spare
