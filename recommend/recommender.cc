#include "recommend/recommender.h"

#include <algorithm>

#include "core/status.h"
#include "recommend/answer.h"
#include "recommend/limits.h"
#include "recommend/self_test.h"
#include "search/cluster_index.h"

namespace spare {
namespace {

// Puts the answers' next queries to the first model that any of them wants. False if none does.
bool AskModel(std::span<Answer> answers) {
  std::vector<Answer*> asking;
  std::vector<Query> queries;
  for (Answer& answer : answers) {
    if (!answer.wants_model() || (!asking.empty() && &answer.model() != &asking.front()->model()))
      continue;
    asking.push_back(&answer);
    queries.push_back(answer.NextQuery());
  }
  if (asking.empty()) return false;
  const absl::StatusOr<std::vector<Ranking>> rankings = asking.front()->model().Recommend(queries);
  for (size_t i = 0; i < asking.size(); ++i)
    rankings.ok() ? asking[i]->Take((*rankings)[i]) : asking[i]->Fail(rankings.status());
  return true;
}

}  // namespace

absl::StatusOr<Recommender::Shared> Recommender::Open(const Store& store, std::string_view version,
                                                      Device device, bool exact) {
  const auto wanted = [&](std::string_view blob) {
    return !blob.starts_with(kSessionsBlob) && !blob.ends_with(".safetensors") &&
           !(exact && ClusterIndex::IsBlob(blob));
  };
  SPARE_ASSIGN_OR_RETURN(Version stored, store.Read(version, wanted));
  const auto load = [&]() -> absl::StatusOr<Shared> {
    SPARE_ASSIGN_OR_RETURN(const std::string test, TakeBlob(kSelfTestBlob, stored.blobs));
    SPARE_ASSIGN_OR_RETURN(auto loaded, LoadedVersion::Load(std::move(stored), device));
    auto recommender = std::make_shared<Recommender>(std::move(loaded));
    // Without new items or the index, so that a later program may treat those otherwise.
    SPARE_RETURN_IF_ERROR(RunSelfTest(test, *recommender));
    return recommender->AsServed(recommender->version_->probes);
  };
  auto recommender = load();
  SPARE_RETURN_IF_ERROR(WithContext(recommender.status(), absl::StrCat("version ", version)));
  return recommender;
}

absl::StatusOr<Recommender::Shared> Recommender::OfLearned(std::string_view model, Blobs blobs,
                                                           const Catalog& catalog,
                                                           const History& history, Device device) {
  Version version = {.blobs = std::move(blobs)};
  version.manifest.mutable_training()->set_model(model);
  LoadedVersion::Complete(catalog, history, version.blobs);
  SPARE_ASSIGN_OR_RETURN(auto loaded, LoadedVersion::Load(std::move(version), device));
  return std::make_shared<Recommender>(std::move(loaded));
}

Recommender::Shared Recommender::AsServed(size_t probes) const {
  auto served = std::make_shared<Recommender>(*this);
  served->inventory_.AddListing();
  served->probes_ = probes;
  return served;
}

Recommender::Shared Recommender::With(std::span<const ItemState> states) const {
  std::vector<LiveItem> items;
  items.reserve(states.size());
  for (const ItemState& state : states) items.push_back(Combine(*version_, state));
  auto changed = std::make_shared<Recommender>(*this);
  changed->inventory_.Set(items);
  return changed;
}

void Recommender::AnswerAll(std::span<Call> calls, Checkpoint checkpoint) {
  SetTensorThreads(1);  // Callers use the cores by calling from several threads.
  std::vector<Answer> answers;
  answers.reserve(calls.size());
  for (Call& call : calls) {
    call.status.Update(checkpoint());
    if (call.status.ok())
      call.status =
          answers.emplace_back(call, call.recommender->version(), call.recommender->inventory())
              .Begin(call.recommender->probes_, checkpoint);
  }
  absl::Status status = checkpoint();
  while (status.ok() && AskModel(answers)) status = checkpoint();
  for (Answer& answer : answers) {
    status.ok() ? answer.Finish(checkpoint) : answer.Fail(status);
  }
}

void Recommender::Recommend(std::span<Call> calls) const {
  for (Call& call : calls) call.recommender = this;
  AnswerAll(calls);
}

absl::StatusOr<v1::BatchRecommendResponse> Recommender::BatchRecommend(
    const v1::BatchRecommendRequest& batch) const {
  SPARE_RETURN_IF_ERROR(CheckLimits(batch));
  std::vector<v1::RecommendResponse> replies(batch.requests().size());
  std::vector<Call> calls;
  for (int i = 0; i < batch.requests().size(); ++i)
    calls.push_back({&batch.requests(i), &replies[i]});
  for (size_t first = 0; first < calls.size(); first += kBatchSize) {
    Recommend(std::span(calls).subspan(first, std::min(kBatchSize, calls.size() - first)));
  }
  v1::BatchRecommendResponse results;
  for (const Call& call : calls) *results.add_results() = TakeResult(call);
  return results;
}

absl::Status Recommender::WarmUp() const {
  v1::BatchRecommendRequest batch;
  v1::Session session;
  for (size_t i = 0; i < std::min<size_t>(version_->popular.size(), 10); ++i)
    session.add_events()->set_item_id(inventory_.id(version_->popular[i].item));
  for (size_t size = 1; size <= kBatchSize; size *= 4) {
    while (batch.requests().size() < size) *batch.add_requests()->mutable_session() = session;
    SPARE_ASSIGN_OR_RETURN(const v1::BatchRecommendResponse replies, BatchRecommend(batch));
    if (replies.results(0).has_error())
      return absl::InternalError(replies.results(0).error().message());
  }
  return absl::OkStatus();
}

v1::GetModelResponse Recommender::Describe() const {
  v1::GetModelResponse info = version_->info;
  for (const std::string& name : inventory_.AttributeNames()) info.add_attributes(name);
  return info;
}

}  // namespace spare
