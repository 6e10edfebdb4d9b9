#include "server/api.h"

#include <ctime>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "recommend/limits.h"
#include "server/item_views.h"
#include "store/files.h"

namespace spare {

// One call from its arrival. It sees the versions and the items as they were then.
struct Api::Exchange {
  Method method;
  Caller caller;
  std::shared_ptr<const Serving> serving;
  absl::Time start = absl::Now();
};

Api::Api(Parts parts, const std::string& admin_token)
    : parts_(parts), token_hash_(admin_token.empty() ? "" : Sha256(admin_token)) {}

void Api::Handle(const v1::RecommendRequest& request, v1::RecommendResponse& response,
                 Caller caller) {
  Submit(Method::kRecommend, std::move(caller), CheckLimits(request), {{&request, &response}},
         [](std::span<const Call> calls) { return calls.front().status; });
}

void Api::Handle(const v1::BatchRecommendRequest& request, v1::BatchRecommendResponse& response,
                 Caller caller) {
  const absl::Status checked = CheckLimits(request);
  Submit(Method::kBatchRecommend, std::move(caller), checked,
         checked.ok() ? CallsOf(request, response) : std::vector<Call>(),
         [&response](std::span<const Call> calls) {
           RecordErrors(calls, response);
           return absl::OkStatus();
         });
}

void Api::Handle(const v1::RankRequest& request, v1::RankResponse& response, Caller caller) {
  const auto rank = std::make_shared<RankCall>(request);
  absl::Status checked = CheckLimits(request);
  checked.Update(CheckLimits(*rank->call().request));
  Submit(Method::kRank, std::move(caller), checked, {rank->call()},
         [rank, &response](std::span<const Call> calls) {
           rank->MoveReply(response);
           return calls.front().status;
         });
}

void Api::Handle(const v1::GetModelRequest& request, v1::GetModelResponse& response,
                 Caller caller) {
  Run(Method::kGetModel, std::move(caller), [&](const Serving& serving) {
    SPARE_ASSIGN_OR_RETURN(const Recommender* chosen, serving.Choose(request.model_version()));
    response = chosen->Describe();
    if (serving.canary != nullptr) response.set_canary_version(serving.canary->name());
    response.set_canary_percent(serving.canary_percent);
    response.set_server_cpu_seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
    return absl::OkStatus();
  });
}

void Api::Handle(const v1::UpdateItemsRequest& request, v1::UpdateItemsResponse& /*response*/,
                 Caller caller) {
  Run(Method::kUpdateItems, std::move(caller), [&](const Serving& /*serving*/) {
    SPARE_RETURN_IF_ERROR(CheckLimits(request));
    SPARE_RETURN_IF_ERROR(parts_.deployment->Update(request));
    parts_.metrics->CountUpdatedItems(request.items().size());
    return absl::OkStatus();
  });
}

void Api::Handle(const v1::GetItemRequest& request, v1::GetItemResponse& response, Caller caller) {
  Run(Method::kGetItem, std::move(caller), [&](const Serving& serving) {
    SPARE_ASSIGN_OR_RETURN(const Recommender* current, serving.Choose(""));
    return ViewItem(*current, request, response);
  });
}

void Api::Handle(const v1::ListItemsRequest& request, v1::ListItemsResponse& response,
                 Caller caller) {
  Run(Method::kListItems, std::move(caller), [&](const Serving& serving) {
    SPARE_ASSIGN_OR_RETURN(const Recommender* current, serving.Choose(""));
    return ViewPage(*current, request, response);
  });
}

absl::Status Api::Authorise(Method method, const Caller& caller) const {
  if (!IsAdmin(method)) return absl::OkStatus();
  if (token_hash_.empty())
    return absl::PermissionDeniedError(
        "the Catalog service is off; start the server with --admin-token-file");
  constexpr std::string_view kScheme = "Bearer ";
  const std::string_view given = caller.authorization;
  // Hashes are compared, so the time taken says nothing of the token.
  if (absl::StartsWithIgnoreCase(given, kScheme) &&
      Sha256(absl::StripAsciiWhitespace(given.substr(kScheme.size()))) == token_hash_)
    return absl::OkStatus();
  return absl::UnauthenticatedError("authorization must be 'Bearer' and the server's admin token");
}

void Api::CountRefusal(Method method, const absl::Status& status) const {
  parts_.metrics->CountRequest(method, status.code(), absl::ZeroDuration());
}

void Api::Submit(Method method, Caller caller, const absl::Status& checked, std::vector<Call> calls,
                 Conclude conclude) {
  const auto exchange =
      std::make_shared<Exchange>(method, std::move(caller), parts_.deployment->serving());
  absl::Status status = checked;
  status.Update(exchange->serving->Choose("").status());
  for (Call& call : calls) {
    const absl::StatusOr<const Recommender*> routed = exchange->serving->Route(*call.request);
    call.status = routed.status();
    call.recommender = routed.value_or(nullptr);
  }
  const auto done = [this, exchange,
                     conclude = std::move(conclude)](std::span<const Call> answered) {
    const Caller& asker = exchange->caller;
    const absl::Status gone = asker.deadline <= absl::Now()
                                  ? absl::DeadlineExceededError("the deadline has passed")
                              : asker.has_gone() ? absl::CancelledError("the caller has gone")
                                                 : absl::OkStatus();
    if (gone.ok() && parts_.shown_log != nullptr) parts_.shown_log->Add(answered);
    // Before `conclude`, which takes the replies away from the calls.
    Observe(
        *exchange,
        gone.ok() && exchange->method != Method::kBatchRecommend ? answered.front().status : gone,
        answered);
    asker.finish(gone.ok() ? conclude(answered) : gone);
  };
  if (status.ok())
    status = parts_.batcher->Submit(
        {std::move(calls), exchange->caller.deadline, exchange->caller.has_gone, done});
  if (status.ok()) return;
  Observe(*exchange, status, {});
  exchange->caller.finish(status);
}

void Api::Run(Method method, Caller caller, absl::FunctionRef<absl::Status(const Serving&)> work) {
  const Exchange exchange = {method, std::move(caller), parts_.deployment->serving()};
  absl::Status status = Authorise(method, exchange.caller);
  if (status.ok()) status = work(*exchange.serving);
  Observe(exchange, status, {});
  exchange.caller.finish(status);
}

void Api::Observe(const Exchange& exchange, const absl::Status& status,
                  std::span<const Call> calls) const {
  const absl::Duration took = absl::Now() - exchange.start;
  parts_.metrics->CountRequest(exchange.method, status.code(), took);
  if (parts_.tracer != nullptr)
    parts_.tracer->Record(exchange.method, exchange.caller.trace, took, status, calls);
}

}  // namespace spare
