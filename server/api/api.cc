#include "server/api/api.h"

#include <array>
#include <ctime>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "core/status.h"
#include "core/thread_pool.h"
#include "core/threads.h"
#include "recommend/cost.h"
#include "recommend/item_search.h"
#include "recommend/limits.h"
#include "recommend/reply.h"
#include "server/api/item_views.h"
#include "server/api/reply_writer.h"
#include "server/api/request_parser.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

// A body up to the first size is parsed on the transport's thread, in about a millisecond at most.
constexpr size_t kSmallBody = size_t{32} << 10;
constexpr size_t kMediumBody = size_t{1} << 20;
constexpr size_t kUsualCompression = 32;
constexpr int kMaxSearches = 32;

std::string HashOfToken(const std::string& token) { return token.empty() ? "" : Sha256(token); }

// A server without a version is unavailable, and cannot say that a placement does not exist.
absl::StatusOr<std::vector<Call>> CallFor(const auto& request, const Serving& serving) {
  std::vector<Call> calls;
  const absl::Status& status = calls.emplace_back(Decode(request, serving.placements())).status;
  if (absl::IsNotFound(status)) SPARE_RETURN_IF_ERROR(serving.Choose("").status());
  SPARE_RETURN_IF_ERROR(status);
  return calls;
}

// Hashes are compared, so the time taken says nothing of the token.
absl::Status CheckToken(std::string_view given, const std::string& hash, std::string_view service,
                        std::string_view token) {
  if (hash.empty()) {
    return absl::PermissionDeniedError(absl::StrCat(
        "the ", service, " service is off; start the server with --", token, "-token-file"));
  }
  constexpr std::string_view kScheme = "Bearer ";
  if (absl::StartsWithIgnoreCase(given, kScheme) &&
      Sha256(absl::StripAsciiWhitespace(given.substr(kScheme.size()))) == hash)
    return absl::OkStatus();
  return absl::UnauthenticatedError(
      absl::StrCat("authorization must be 'Bearer' and the server's ", token, " token"));
}

}  // namespace

// For work that would hold up a transport's thread.
struct Api::Threads {
  std::jthread trimmer;
  ThreadPool searches{1};  // Before those that post to it, so that it outlives them.
  ThreadPool medium_bodies{1};
  ThreadPool large_bodies{1};
  ThreadPool updates{8};  // They wait for the disk, and those that wait together share a write.
  ThreadPool records{8};  // Likewise.
};

// One call from its arrival to its reply.
struct Api::Exchange {
  Exchange(std::string given, HeldMemory held, Caller asker)
      : body(std::move(given)), memory(std::move(held)), caller(std::move(asker)) {}

  absl::Status CheckWanted() const {
    if (caller.deadline <= absl::Now())
      return absl::DeadlineExceededError("the deadline has passed");
    return caller.has_gone() ? absl::CancelledError("the caller has gone") : absl::OkStatus();
  }

  template <typename Message>
  Message& New() {
    return *google::protobuf::Arena::Create<Message>(&arena);
  }

  template <typename Request>
  absl::StatusOr<const Request*> Parse() {
    std::string bytes = std::move(body);
    if (is_compressed) {
      SPARE_ASSIGN_OR_RETURN(bytes, Decompress(bytes));
      SPARE_RETURN_IF_ERROR(memory->Resize(bytes.size()));
    }
    if (bytes.size() > kSmallBody) {
      SPARE_ASSIGN_OR_RETURN(const size_t needed,
                             MemoryToParse(bytes, caller.encoding, *Request::descriptor()));
      SPARE_RETURN_IF_ERROR(memory->Add(needed));
    }
    auto& request = New<Request>();
    SPARE_RETURN_IF_ERROR(ParseRequest(bytes, caller.encoding, request));
    // The text of a long string lies outside the arena, and so do the decoded request's views.
    SPARE_RETURN_IF_ERROR(memory->Resize(arena.SpaceAllocated() * 5 / 4 + bytes.size()));
    return &request;
  }

  std::string body;
  HeldMemory memory;
  Caller caller;
  bool is_compressed = caller.encoding == Encoding::kProtobuf && IsCompressed(body);
  absl::Time start = absl::Now();
  std::shared_ptr<const Serving> serving;  // The call sees the versions and items of one moment.
  ReplyWriter writer{caller.encoding, *memory};
  std::vector<std::string> shown;  // A line for each call, kept until the reply is sure to go out.

  // A usual call's messages lie in one block, and not in a few dozen allocations.
  alignas(8) std::array<char, 6144> block;
  google::protobuf::Arena arena{block.data(), block.size()};
};

Api::Api(Parts parts, const std::string& admin_token, const std::string& events_token)
    : parts_(parts),
      admin_token_hash_(HashOfToken(admin_token)),
      events_token_hash_(HashOfToken(events_token)),
      threads_(std::make_unique<Threads>(
          Every(absl::Milliseconds(250), [this] { budget_.ReturnFreedMemory(); }))) {}

Api::~Api() = default;

absl::StatusOr<HeldMemory> Api::Authorise(const Caller& caller) const {
  if (ServiceOf(caller.method) == Service::kCatalog)
    SPARE_RETURN_IF_ERROR(CheckToken(caller.authorization, admin_token_hash_, "Catalog", "admin"));
  if (ServiceOf(caller.method) == Service::kEvents)
    SPARE_RETURN_IF_ERROR(CheckToken(caller.authorization, events_token_hash_, "Events", "events"));
  return std::make_shared<MemoryBudget::Reservation>(budget_);
}

void Api::CountRefusal(Method method, const absl::Status& status) const {
  parts_.metrics->CountRequest(method, status.code(), absl::ZeroDuration());
}

void Api::Handle(std::string body, HeldMemory memory, Caller caller) {
  const auto exchange =
      std::make_shared<Exchange>(std::move(body), std::move(memory), std::move(caller));
  const Method method = exchange->caller.method;
  const size_t bytes = exchange->body.size() * (exchange->is_compressed ? kUsualCompression : 1);
  ThreadPool* const pool =
      bytes > kMediumBody              ? &threads_->large_bodies
      : method == Method::kUpdateItems ? &threads_->updates
      : method == Method::kRecord      ? &threads_->records
      : bytes > kSmallBody || exchange->is_compressed || method == Method::kListItems
          ? &threads_->medium_bodies
          : nullptr;
  auto start = [this, exchange, bytes, is_delayed = pool != nullptr] {
    if (bytes > kMediumBody) budget_.ReturnFreedMemory(bytes);
    absl::Status status = is_delayed ? exchange->CheckWanted() : absl::OkStatus();
    if (status.ok()) status = Start(exchange);
    if (!status.ok()) Finish(*exchange, status);
  };
  pool == nullptr ? start() : pool->Post(std::move(start));
}

absl::Status Api::Start(const Shared& exchange) {
  const auto serve = [&]<typename Request>(std::type_identity<Request>) -> absl::Status {
    SPARE_ASSIGN_OR_RETURN(const Request* request, exchange->Parse<Request>());
    exchange->serving = parts_.deployment->serving();
    return Serve(exchange, *request);
  };
  switch (exchange->caller.method) {
    case Method::kRecommend:
      return serve(std::type_identity<v1::RecommendRequest>());
    case Method::kBatchRecommend:
      return serve(std::type_identity<v1::BatchRecommendRequest>());
    case Method::kRank:
      return serve(std::type_identity<v1::RankRequest>());
    case Method::kGetModel:
      return serve(std::type_identity<v1::GetModelRequest>());
    case Method::kUpdateItems:
      return serve(std::type_identity<v1::UpdateItemsRequest>());
    case Method::kGetItem:
      return serve(std::type_identity<v1::GetItemRequest>());
    case Method::kListItems:
      return serve(std::type_identity<v1::ListItemsRequest>());
    case Method::kSearchItems:
      return serve(std::type_identity<v1::SearchItemsRequest>());
    case Method::kRecord:
      return serve(std::type_identity<v1::RecordRequest>());
  }
  return absl::UnimplementedError("there is no such call");
}

absl::Status Api::Serve(const Shared& exchange, const v1::RecommendRequest& request) {
  SPARE_ASSIGN_OR_RETURN(std::vector<Call> calls, CallFor(request, *exchange->serving));
  return Submit(exchange, std::move(calls),
                [&own = *exchange](size_t /*place*/, const Call& call, Checkpoint checkpoint) {
                  auto& reply = own.New<v1::RecommendResponse>();
                  SPARE_RETURN_IF_ERROR(Encode(call, checkpoint, reply));
                  return own.writer.Write(reply, checkpoint);
                });
}

absl::Status Api::Serve(const Shared& exchange, const v1::BatchRecommendRequest& request) {
  SPARE_RETURN_IF_ERROR(CheckLimits(request));
  std::vector<Call> calls;
  calls.reserve(request.requests().size());
  for (const v1::RecommendRequest& each : request.requests())
    calls.emplace_back(Decode(each, exchange->serving->placements()));
  ReplyWriter& writer = exchange->writer;
  writer.StartList(calls.size());
  SPARE_RETURN_IF_ERROR(writer.Write(v1::BatchRecommendResponse()));
  return Submit(exchange, std::move(calls),
                [&writer](size_t place, const Call& call, Checkpoint checkpoint) {
                  google::protobuf::Arena arena;
                  auto& result = *google::protobuf::Arena::Create<v1::RecommendResult>(&arena);
                  SPARE_RETURN_IF_ERROR(Encode(call, checkpoint, result));
                  return writer.WriteElement(place, result, checkpoint);
                });
}

absl::Status Api::Serve(const Shared& exchange, const v1::RankRequest& request) {
  SPARE_ASSIGN_OR_RETURN(std::vector<Call> calls, CallFor(request, *exchange->serving));
  ReplyWriter& writer = exchange->writer;
  writer.StartList(1);
  return Submit(exchange, std::move(calls),
                [&writer](size_t /*place*/, const Call& call, Checkpoint checkpoint) {
                  v1::RankResponse rest;
                  const auto take = [&](const v1::RecommendedItem& item) {
                    return writer.WriteElement(0, item, checkpoint);
                  };
                  SPARE_RETURN_IF_ERROR(Encode(call, take, rest));
                  return writer.Write(rest, checkpoint);
                });
}

absl::Status Api::Serve(const Shared& exchange, const v1::GetModelRequest& request) {
  const Serving& serving = *exchange->serving;
  SPARE_ASSIGN_OR_RETURN(const Recommender* chosen, serving.Choose(request.model_version()));
  v1::GetModelResponse response = chosen->Describe();
  if (serving.canary != nullptr) response.set_canary_version(serving.canary->name());
  response.set_canary_percent(serving.canary_percent);
  response.set_server_cpu_seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  return Respond(*exchange, response);
}

absl::Status Api::Serve(const Shared& exchange, const v1::UpdateItemsRequest& request) {
  SPARE_RETURN_IF_ERROR(CheckLimits(request));
  exchange->serving.reset();  // Or each update that waits would keep an old state of the items.
  SPARE_RETURN_IF_ERROR(parts_.deployment->Update(request));
  parts_.metrics->CountUpdatedItems(request.items().size());
  return Respond(*exchange, v1::UpdateItemsResponse());
}

absl::Status Api::Serve(const Shared& exchange, const v1::GetItemRequest& request) {
  SPARE_ASSIGN_OR_RETURN(const Recommender* current, exchange->serving->Choose(""));
  v1::GetItemResponse response;
  SPARE_RETURN_IF_ERROR(ViewItem(*current, request, response));
  return Respond(*exchange, response);
}

absl::Status Api::Serve(const Shared& exchange, const v1::ListItemsRequest& request) {
  SPARE_ASSIGN_OR_RETURN(const Recommender* current, exchange->serving->Choose(""));
  v1::ListItemsResponse response;
  SPARE_RETURN_IF_ERROR(ViewPage(*current, request, response));
  return Respond(*exchange, response);
}

absl::Status Api::Serve(const Shared& exchange, const v1::SearchItemsRequest& request) {
  SPARE_ASSIGN_OR_RETURN(const Recommender* current, exchange->serving->Choose(""));
  if (++searches_ > kMaxSearches) {
    --searches_;
    return absl::ResourceExhaustedError("too many searches are waiting; try again");
  }
  threads_->searches.Post([this, exchange, current, &request] {
    const auto response = SearchItems(*current, request, [&] { return exchange->CheckWanted(); });
    --searches_;
    const absl::Status status = response.ok() ? Respond(*exchange, *response) : response.status();
    if (!status.ok()) Finish(*exchange, status);
  });
  return absl::OkStatus();
}

absl::Status Api::Serve(const Shared& exchange, const v1::RecordRequest& request) {
  exchange->serving.reset();
  SPARE_ASSIGN_OR_RETURN(const v1::RecordResponse response,
                         parts_.recorder->Record(request, *exchange->memory));
  return Respond(*exchange, response);
}

absl::Status Api::Respond(Exchange& exchange, const google::protobuf::Message& response) {
  SPARE_RETURN_IF_ERROR(exchange.writer.Write(response));
  Finish(exchange, absl::OkStatus());
  return absl::OkStatus();
}

absl::Status Api::Submit(const Shared& exchange, std::vector<Call> calls,
                         std::function<absl::Status(size_t, const Call&, Checkpoint)> write) {
  SPARE_RETURN_IF_ERROR(exchange->serving->Choose("").status());
  for (Call& call : calls) {
    const absl::StatusOr<const Recommender*> routed = exchange->serving->Route(call.request);
    call.status.Update(routed.status());
    call.recommender = routed.value_or(nullptr);
    call.cost = CostOf(call);
  }
  if (parts_.impression_log != nullptr) exchange->shown.resize(calls.size());
  auto deliver = [this, &own = *exchange, write = std::move(write)](
                     size_t place, std::span<Call> answered, Checkpoint checkpoint) {
    for (Call& call : answered) {
      if (parts_.impression_log != nullptr && call.status.ok() && !call.request.is_preview) {
        own.shown[place] = parts_.impression_log->LineOf(call);
        SPARE_RETURN_IF_ERROR(own.memory->Add(own.shown[place].size()));
      }
      SPARE_RETURN_IF_ERROR(write(place++, call, checkpoint));
      call.result = {std::move(call.result.request_id)};  // Frees the rest.
    }
    return absl::OkStatus();
  };
  const Caller& caller = exchange->caller;
  return parts_.batcher->Submit(
      {std::move(calls), caller.deadline, caller.has_gone, caller.max_wait, std::move(deliver),
       [this, exchange](const absl::Status& status, std::span<const Call> answered) {
         Finish(*exchange, status.ok() ? exchange->CheckWanted() : status, answered);
       }});
}

void Api::Finish(Exchange& exchange, absl::Status status, std::span<const Call> calls) const {
  const Caller& caller = exchange.caller;
  const absl::Duration took = absl::Now() - exchange.start;
  parts_.metrics->CountRequest(caller.method, status.code(), took);
  if (parts_.tracer != nullptr)
    parts_.tracer->Record(caller.method, caller.trace, took, status, calls);
  if (!status.ok()) return caller.finish(std::move(status));
  if (parts_.impression_log != nullptr) parts_.impression_log->Add(std::move(exchange.shown));
  caller.finish(Reply{exchange.writer.Finish(), exchange.memory});
}

}  // namespace spare
