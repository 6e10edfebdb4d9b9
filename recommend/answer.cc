#include "recommend/answer.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "absl/random/random.h"
#include "core/status.h"
#include "recommend/limits.h"

namespace spare {
namespace {

std::string NewRequestId() {
  thread_local absl::InsecureBitGen random;
  return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16),
                      absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16));
}

}  // namespace

absl::Status Answer::Begin(size_t probes, Checkpoint checkpoint) {
  const v1::RecommendRequest& request = *call_->request;
  SPARE_RETURN_IF_ERROR(CheckLimits(request));
  for (const std::string& name : request.return_attributes()) {
    SPARE_ASSIGN_OR_RETURN(const AttributeColumn* column,
                           inventory_->NeedColumn("return_attributes", name));
    const std::pair<std::string_view, const AttributeColumn*> named(name, column);
    if (std::ranges::count(columns_, named) == 0) columns_.push_back(named);
  }
  SPARE_ASSIGN_OR_RETURN(Rules rules, Rules::Of(request, *inventory_, checkpoint));

  std::vector<ItemIndex> unlike;
  Query query = {ReadSession(unlike),
                 static_cast<size_t>(request.k() == 0 ? kDefaultK : request.k()),
                 std::move(rules.mask), std::move(rules.boosts)};
  query.probes = probes;
  if (!inventory_->new_items().empty()) query.new_items = &inventory_->new_items();
  if (call_->list != nullptr) {
    ReadList(query);
  } else if (!request.include_session_items()) {
    query.mask.Exclude(query.session);
    query.mask.Exclude(unlike);
  }
  selection_ = std::make_unique<Selection>(std::move(query), rules.caps);

  const Session session = selection_->query().session;
  if (session.empty()) return absl::OkStatus();
  if (call_->list == nullptr && inventory_->IsNew(std::ranges::min(session))) {
    selection_->Take(LikesOfSession(selection_->query()));
    from_likes_ = selection_->ranking().size();
  }
  wants_model_ = !selection_->full();
  return absl::OkStatus();
}

std::vector<ItemIndex> Answer::ReadSession(std::vector<ItemIndex>& unlike) const {
  std::vector<ItemIndex> session;
  absl::flat_hash_set<std::string_view> unknown;
  for (const v1::Event& event : call_->request->session().events()) {
    const std::optional<ItemIndex> item = inventory_->Find(event.item_id());
    if (item && !(inventory_->IsNew(*item) && inventory_->new_items().neighbours(*item).empty())) {
      session.push_back(*item);
    } else if (unknown.insert(event.item_id()).second) {
      call_->response->add_unknown_item_ids(event.item_id());
      if (item) unlike.push_back(*item);
    }
  }
  if (version_->collapse_repeats)
    session.erase(std::ranges::unique(session).begin(), session.end());
  return session;
}

void Answer::ReadList(Query& query) {
  auto listed = std::make_shared<ItemSet>();
  absl::flat_hash_set<std::string_view> seen;
  for (const std::string& id : *call_->list) {
    if (!seen.insert(id).second) continue;
    const std::optional<ItemIndex> item = inventory_->Find(id);
    if (item && query.mask.Allows(*item)) {
      listed->Add(*item);
    } else {
      (item && !inventory_->IsAvailable(*item) ? unavailable_ : unknown_).push_back(id);
    }
  }
  query.k = seen.size() - unknown_.size() - unavailable_.size();
  query.mask.Restrict(std::move(listed));
  query.is_list = true;
}

// A model has nothing to go on but these, and its blend of them would blur them.
Ranking Answer::LikesOfSession(const Query& query) const {
  constexpr size_t kSources = 10;
  constexpr float kDecay = 0.75F;
  absl::flat_hash_map<ItemIndex, float> weights;
  float weight = 1;
  for (const ItemIndex source : DistinctNewestFirst(query.session, kSources)) {
    const std::span<const ScoredItem> neighbours = query.new_items->neighbours(source);
    weights[source] += 2 * weight;
    for (const auto [item, score] : neighbours)
      weights[item] += weight * std::exp(score - neighbours.front().score);
    weight *= kDecay;
  }
  Ranking ranking;
  for (const auto [item, sum] : weights) {
    if (query.mask.Allows(item))
      ranking.push_back({item, Boosted({item, LogOdds(sum)}, query.boosts)});
  }
  KeepBest(ranking.size(), ranking);
  return ranking;
}

// New items come last.
Ranking Answer::Popular(const Query& query) const {
  Ranking ranking;
  const auto offer = [&](ScoredItem scored) {
    if (query.mask.Allows(scored.item))
      ranking.push_back({scored.item, Boosted(scored, query.boosts)});
    return ranking.size() < query.k || !query.boosts.empty();
  };
  const float lowest = version_->popular.back().score - 1;
  bool goes_on = std::ranges::all_of(version_->popular, offer);
  for (ItemIndex item = inventory_->new_items().first(); goes_on && item < inventory_->end();
       ++item)
    goes_on = offer({item, lowest});
  KeepBest(query.k, ranking);
  return ranking;
}

void Answer::Fail(const absl::Status& status) {
  call_->status.Update(status);
  wants_model_ = false;
}

void Answer::Finish(Checkpoint checkpoint) {
  if (call_->status.ok()) call_->status = WriteReply(checkpoint);
}

absl::Status Answer::WriteReply(Checkpoint checkpoint) {
  const Ranking& ranking = selection_->ranking();
  from_model_ = ranking.size();
  for (bool more = !selection_->full(); more;) {
    SPARE_RETURN_IF_ERROR(checkpoint());
    more = selection_->Take(Popular(NextQuery()));
  }
  SPARE_RETURN_IF_ERROR(CheckReplySize(LeastReplyBytes()));

  v1::RecommendResponse& response = *call_->response;
  response.set_model_version(version_->info.version());
  response.set_request_id(NewRequestId());
  response.mutable_items()->Reserve(static_cast<int>(ranking.size()));
  for (size_t i = 0; i < ranking.size(); ++i) {
    SPARE_RETURN_IF_ERROR(checkpoint());
    const auto [item, score] = ranking[i];
    v1::RecommendedItem& reply = *response.add_items();
    reply.set_item_id(inventory_->id(item));
    reply.set_score(score);
    reply.set_source(inventory_->IsNew(item) ? v1::SOURCE_ATTRIBUTES
                     : i < from_model_       ? v1::SOURCE_MODEL
                                             : v1::SOURCE_POPULAR);
    AddAttributes(item, reply);
    if (call_->request->explain()) Explain(i, *reply.mutable_explanation());
  }
  return AddUnranked(checkpoint);
}

size_t Answer::LeastReplyBytes() const {
  constexpr size_t kFraming = 6;  // The tags and lengths around an item or an attribute.
  size_t bytes = 0;
  const auto add = [&](std::string_view id, std::optional<ItemIndex> item) {
    bytes += kFraming + id.size();
    for (const auto& [name, column] : columns_) {
      const size_t text = item ? column->Text(*item).size() : 0;
      if (text > 0) bytes += kFraming + name.size() + text;
    }
  };
  for (const ScoredItem& scored : selection_->ranking())
    add(inventory_->id(scored.item), scored.item);
  for (const auto* ids : {&unknown_, &unavailable_}) {
    for (const std::string_view id : *ids) add(id, inventory_->Find(id));
  }
  return bytes;
}

void Answer::AddAttributes(ItemIndex item, v1::RecommendedItem& reply) const {
  for (const auto& [name, column] : columns_) {
    const std::string_view text = column->Text(item);
    if (!text.empty()) (*reply.mutable_attributes())[name] = text;
  }
}

absl::Status Answer::AddUnranked(Checkpoint checkpoint) const {
  const Ranking& ranking = selection_->ranking();
  float score = ranking.empty() ? 0 : ranking.back().score;
  for (const auto* ids : {&unknown_, &unavailable_}) {
    score -= 1;
    for (const std::string_view id : *ids) {
      SPARE_RETURN_IF_ERROR(checkpoint());
      v1::RecommendedItem& reply = *call_->response->add_items();
      reply.set_item_id(id);
      reply.set_score(score);
      reply.set_unknown(ids == &unknown_);
      reply.set_unavailable(ids == &unavailable_);
      if (const std::optional<ItemIndex> item = inventory_->Find(id)) AddAttributes(*item, reply);
    }
  }
  return absl::OkStatus();
}

void Answer::Explain(size_t place, v1::Explanation& explanation) const {
  const Query& query = selection_->query();
  const ItemIndex item = selection_->ranking()[place].item;
  if (place >= from_model_) {
    explanation.set_reason(inventory_->IsNew(item) ? v1::REASON_NEW_PRODUCT : v1::REASON_POPULAR);
    return;
  }
  Explanation lead = {item, {}};
  const auto is_like = [&](ItemIndex source) {
    return std::ranges::count(query.new_items->neighbours(source), item, &ScoredItem::item) > 0;
  };
  if (std::ranges::count(query.session, item) == 0) {
    lead = place < from_likes_
               ? Explanation{*std::ranges::find_if(std::views::reverse(query.session), is_like), {}}
               : model().Explain(query, item);
  }
  explanation.set_reason(lead.session_item == item ? v1::REASON_VIEWED_BEFORE
                         : inventory_->IsNew(std::max(item, lead.session_item))
                             ? v1::REASON_SIMILAR_ATTRIBUTES
                         : lead.path.empty() ? v1::REASON_SIMILAR_TASTE
                                             : v1::REASON_GRAPH_PATH);
  explanation.set_session_item_id(inventory_->id(lead.session_item));
  for (const Link& link : lead.path) {
    v1::PathStep& step = *explanation.add_path();
    step.set_item_id(inventory_->id(link.item));
    step.set_count(link.together);
  }
}

}  // namespace spare
