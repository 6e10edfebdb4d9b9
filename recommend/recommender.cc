#include "recommend/recommender.h"

#include <algorithm>
#include <cstdint>

#include "absl/container/flat_hash_set.h"
#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/text.h"
#include "models/popularity.h"
#include "models/registry.h"
#include "recommend/limits.h"
#include "recommend/self_test.h"

namespace spare {
namespace {

std::string NewRequestId() {
  thread_local absl::InsecureBitGen random;
  return absl::StrCat(absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16),
                      absl::Hex(absl::Uniform<uint64_t>(random), absl::kZeroPad16));
}

v1::GetModelResponse Describe(const store::v1::Manifest& manifest, const Catalog& catalog,
                              Device device) {
  const store::v1::Training& training = manifest.training();
  v1::GetModelResponse info;
  info.set_version(manifest.version());
  info.set_model(training.model());
  info.set_items(catalog.size());
  info.set_device(DeviceName(device));
  *info.mutable_trained_at() = training.trained_at();
  if (training.has_last_event_at()) *info.mutable_last_event_at() = training.last_event_at();
  *info.mutable_held_out() = training.held_out();
  for (const Catalog::Attribute& attribute : catalog.attributes())
    info.add_attributes(attribute.name);
  return info;
}

}  // namespace

// A call whose request has been turned into the model's terms.
struct Recommender::Pending {
  Call* call;
  Query query;  // Its session is empty if no item of the request is known.
  std::vector<const Catalog::Attribute*> attributes;  // One for each that the request names.
};

absl::StatusOr<std::unique_ptr<Recommender>> Recommender::Open(const Store& store,
                                                               std::string_view version,
                                                               Device device) {
  const auto wanted = [](std::string_view blob) {
    return !blob.starts_with(kSessionsBlob) && !blob.ends_with(".safetensors");
  };
  SPARE_ASSIGN_OR_RETURN(Version stored, store.Read(version, wanted));
  const auto load = [&]() -> absl::StatusOr<std::unique_ptr<Recommender>> {
    SPARE_ASSIGN_OR_RETURN(const std::string test, TakeBlob(kSelfTestBlob, stored.blobs));
    SPARE_ASSIGN_OR_RETURN(auto recommender, Load(std::move(stored), device));
    SPARE_RETURN_IF_ERROR(RunSelfTest(test, *recommender));
    return recommender;
  };
  auto recommender = load();
  SPARE_RETURN_IF_ERROR(WithContext(recommender.status(), absl::StrCat("version ", version)));
  return recommender;
}

absl::StatusOr<std::unique_ptr<Recommender>> Recommender::OfLearned(std::string_view model,
                                                                    Blobs blobs,
                                                                    const Catalog& catalog,
                                                                    const History& history,
                                                                    Device device) {
  Version version = {.blobs = std::move(blobs)};
  version.manifest.mutable_training()->set_model(model);
  Complete(catalog, history, version.blobs);
  return Load(std::move(version), device);
}

void Recommender::Complete(const Catalog& catalog, const History& history, Blobs& blobs) {
  catalog.Save(history.items(), blobs);
  if (!blobs.contains(kPopularBlob)) SavePopular(history, kPopularRecency, blobs);
}

absl::StatusOr<std::unique_ptr<Recommender>> Recommender::Load(Version version, Device device) {
  SPARE_ASSIGN_OR_RETURN(const Architecture* architecture,
                         FindArchitecture(version.manifest.training().model()));
  auto loaded = std::make_unique<Recommender>();
  SPARE_ASSIGN_OR_RETURN(loaded->catalog_, Catalog::Take(version.blobs));
  SPARE_ASSIGN_OR_RETURN(loaded->popular_, TakeArray<ScoredItem>(kPopularBlob, version.blobs));
  SPARE_ASSIGN_OR_RETURN(loaded->model_, architecture->load(version.blobs, device));
  std::erase_if(loaded->popular_, [&](ScoredItem scored) {
    return loaded->catalog_.unavailable().Contains(scored.item);
  });
  loaded->collapse_repeats_ = version.manifest.training().collapse_repeats();
  loaded->info_ = Describe(version.manifest, loaded->catalog_,
                           architecture->is_baseline ? Device::kCpu : device);
  return loaded;
}

void Recommender::Recommend(std::span<Call> calls) const {
  SetTensorThreads(1);  // Callers use the cores by calling from several threads.
  std::vector<Pending> waiting;
  std::vector<Query> queries;
  for (Call& call : calls) {
    absl::StatusOr<Pending> pending = Prepare(call);
    call.status = pending.status();
    if (!pending.ok()) continue;
    if (pending->query.session.empty()) {
      Reply(*pending, {});
    } else {
      queries.push_back(pending->query);
      waiting.push_back(*std::move(pending));
    }
  }
  if (queries.empty()) return;

  absl::StatusOr<std::vector<Ranking>> rankings = model_->Recommend(queries);
  for (size_t i = 0; i < waiting.size(); ++i) {
    waiting[i].call->status = rankings.status();
    if (rankings.ok()) Reply(waiting[i], std::move((*rankings)[i]));
  }
}

absl::StatusOr<v1::BatchRecommendResponse> Recommender::BatchRecommend(
    const v1::BatchRecommendRequest& batch) const {
  SPARE_RETURN_IF_ERROR(CheckLimits(batch));
  v1::BatchRecommendResponse results;
  std::vector<Call> calls = CallsOf(batch, results);
  for (size_t first = 0; first < calls.size(); first += kBatchSize) {
    Recommend(std::span(calls).subspan(first, std::min(kBatchSize, calls.size() - first)));
  }
  RecordErrors(calls, results);
  return results;
}

absl::StatusOr<Recommender::Pending> Recommender::Prepare(Call& call) const {
  const v1::RecommendRequest& request = *call.request;
  SPARE_RETURN_IF_ERROR(CheckLimits(request));
  Pending pending = {.call = &call};
  for (const std::string& name : request.return_attributes()) {
    const Catalog::Attribute* attribute = catalog_.FindAttribute(name);
    if (attribute == nullptr) {
      return BadInput("return_attributes has ", Quoted(name), ", but the items have ",
                      info_.attributes().empty()
                          ? "no attributes; train with --items"
                          : Printable(absl::StrJoin(info_.attributes(), ", ")));
    }
    pending.attributes.push_back(attribute);
  }

  Query& query = pending.query;
  absl::flat_hash_set<std::string_view> unknown;
  for (const v1::Event& event : request.session().events()) {
    if (const std::optional<ItemIndex> item = catalog_.Find(event.item_id())) {
      query.session.push_back(*item);
    } else if (unknown.insert(event.item_id()).second) {
      call.response->add_unknown_item_ids(event.item_id());
    }
  }
  if (collapse_repeats_)
    query.session.erase(std::ranges::unique(query.session).begin(), query.session.end());
  query.mask.Hide(catalog_.unavailable());
  query.k = request.k() == 0 ? kDefaultK : request.k();
  if (!request.include_session_items()) query.mask.Exclude(query.session);
  return pending;
}

void Recommender::Reply(const Pending& pending, Ranking ranking) const {
  const Query& query = pending.query;
  const size_t from_model = ranking.size();
  if (from_model < query.k) {
    absl::flat_hash_set<ItemIndex> taken;
    for (const ScoredItem& scored : ranking) taken.insert(scored.item);
    Ranking filling;
    for (const ScoredItem& scored : popular_) {
      if (from_model + filling.size() == query.k) break;
      if (query.mask.Allows(scored.item) && !taken.contains(scored.item)) filling.push_back(scored);
    }
    Continue(filling, query.k, ranking);
  }

  const v1::RecommendRequest& request = *pending.call->request;
  v1::RecommendResponse& response = *pending.call->response;
  response.set_model_version(info_.version());
  response.set_request_id(NewRequestId());
  response.mutable_items()->Reserve(static_cast<int>(ranking.size()));
  for (size_t i = 0; i < ranking.size(); ++i) {
    const auto [item, score] = ranking[i];
    v1::RecommendedItem& reply = *response.add_items();
    reply.set_item_id(catalog_.id(item));
    reply.set_score(score);
    reply.set_source(i < from_model ? v1::SOURCE_MODEL : v1::SOURCE_POPULAR);
    for (int a = 0; a < std::ssize(pending.attributes); ++a) {
      const std::string& value = pending.attributes[a]->values[item];
      if (!value.empty()) (*reply.mutable_attributes())[request.return_attributes(a)] = value;
    }
    if (request.explain()) Explain(query.session, item, reply);
  }
}

void Recommender::Explain(Session session, ItemIndex item, v1::RecommendedItem& reply) const {
  v1::Explanation& explanation = *reply.mutable_explanation();
  if (reply.source() == v1::SOURCE_POPULAR) {
    explanation.set_reason(v1::REASON_POPULAR);
  } else if (std::ranges::find(session, item) != session.end()) {
    explanation.set_reason(v1::REASON_VIEWED_BEFORE);
    explanation.set_session_item_id(reply.item_id());
  } else {
    const Lead lead = model_->Explain(session, item);
    explanation.set_reason(lead.path.empty() ? v1::REASON_SIMILAR_TASTE : v1::REASON_GRAPH_PATH);
    explanation.set_session_item_id(catalog_.id(lead.session_item));
    for (const Link& link : lead.path) {
      v1::PathStep& step = *explanation.add_path();
      step.set_item_id(catalog_.id(link.item));
      step.set_count(link.together);
    }
  }
}

}  // namespace spare
