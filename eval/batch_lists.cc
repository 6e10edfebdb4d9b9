#include "eval/batch_lists.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "core/status.h"
#include "core/text.h"
#include "core/threads.h"
#include "data/formats/table_writer.h"
#include "eval/evaluate.h"
#include "eval/presentation.h"
#include "eval/request_events.h"
#include "models/shop/order_log.h"

namespace spare {
namespace {

// Even with the longest histories, a batch fits in a call.
constexpr size_t kBatch = 32;

std::vector<uint32_t> SessionsToAsk(const Sessions& sessions, bool per_user) {
  std::vector<uint32_t> asked;
  absl::flat_hash_set<UserHash> seen = {0};
  for (auto s = static_cast<uint32_t>(sessions.size()); s-- > 0;) {
    if (!per_user || seen.insert(sessions.view(s).user).second) asked.push_back(s);
  }
  std::ranges::reverse(asked);
  return asked;
}

void SetShopper(const EventLog& log, const OrderLog& visits, size_t session,
                v1::RecommendRequest& request) {
  const SessionView view = log.sessions.view(session);
  const int64_t now = view.times.empty() ? 0 : view.times.back();
  const bool is_history = request.strategy() == v1::STRATEGY_BUY_AGAIN;
  Shopper shopper;
  if (is_history || !request.placement().empty() || request.strategy() == v1::STRATEGY_PURCHASE ||
      request.strategy() == v1::STRATEGY_BOUGHT_TOGETHER)
    shopper.history = visits.HistoryOf(session, now);
  const size_t count = view.items.size();
  AppendEvents(view, count - std::min(count, EvaluationSet::kMaxPrefix), count, now,
               is_history ? shopper.history : shopper.session);
  AddEvents(shopper.session, now, log.catalog, *request.mutable_session()->mutable_events());
  AddEvents(shopper.history, now, log.catalog, *request.mutable_history());
}

std::vector<TableWriter::Column> ColumnsOf(const BatchOptions& options) {
  std::vector<TableWriter::Column> columns = {{options.per_user ? "user_id" : "session_id", ""},
                                              {"rank", 0},
                                              {"item_id", ""},
                                              {"score", 0.0F}};
  for (const std::string& name : options.request.return_attributes()) {
    const bool is_taken = std::ranges::count(columns, name, &TableWriter::Column::name) > 0;
    columns.push_back({is_taken ? "item_" + name : name, ""});
  }
  if (options.request.explain()) columns.push_back({"because", ""});
  return columns;
}

absl::Status Write(std::string_view id, const v1::RecommendResult& result,
                   const v1::RecommendRequest& request, TableWriter& writer) {
  SPARE_RETURN_IF_ERROR(StatusOf(result));
  std::vector<TableWriter::Value> row;
  for (int32_t rank = 1; const v1::RecommendedItem& item : result.response().items()) {
    row = {id, rank++, item.item_id(), item.score()};
    for (const std::string& name : request.return_attributes()) {
      const auto value = item.attributes().find(name);
      row.emplace_back(value == item.attributes().end() ? std::string_view() : value->second);
    }
    const std::string because =
        request.explain() ? Because(item.explanation(), std::identity()) : "";
    if (request.explain()) row.emplace_back(because);
    SPARE_RETURN_IF_ERROR(writer.Add(row));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<size_t> WriteLists(const SystemUnderTest& system, const EventLog& log,
                                  const BatchOptions& options, Progress& progress) {
  const std::vector<uint32_t> asked = SessionsToAsk(log.sessions, options.per_user);
  if (asked.empty()) return BadInput("the log names no user; use --user-column, or --per session");
  const OrderLog visits(log.sessions, OrderKind::kPurchases);
  const auto id_of = [&](size_t session) {
    if (options.per_user) return Printable(log.names.users.at(log.sessions.view(session).user));
    return log.names.sessions.empty()
               ? absl::StrCat(session + 1)
               : Printable(log.names.sessions.at(log.names.session_hashes[session]));
  };
  SPARE_ASSIGN_OR_RETURN(const auto writer, TableWriter::Open(options.out, ColumnsOf(options)));

  const size_t batches = (asked.size() + kBatch - 1) / kBatch;
  const size_t at_once = 16 * static_cast<size_t>(options.threads);
  progress.Begin("lists", batches);
  for (size_t first = 0; first < batches; first += at_once) {
    const auto batch_at = [&](size_t b) {
      const auto rest = std::span(asked).subspan((first + b) * kBatch);
      return rest.first(std::min(kBatch, rest.size()));
    };
    std::vector<absl::StatusOr<v1::BatchRecommendResponse>> replies(
        std::min(at_once, batches - first));
    ParallelFor(replies.size(), options.threads, [&](size_t b, int /*thread*/) {
      v1::BatchRecommendRequest batch;
      for (const uint32_t session : batch_at(b)) {
        v1::RecommendRequest& request = *batch.add_requests() = options.request;
        SetShopper(log, visits, session, request);
        if (!request.placement().empty() && request.routing_key().empty())
          request.set_routing_key(id_of(session));
      }
      replies[b] = system.ask(batch);
    });
    for (size_t b = 0; b < replies.size(); ++b) {
      SPARE_RETURN_IF_ERROR(replies[b].status());
      for (int i = 0; i < replies[b]->results().size(); ++i)
        SPARE_RETURN_IF_ERROR(
            Write(id_of(batch_at(b)[i]), replies[b]->results(i), options.request, *writer));
      progress.Step(NAN);
    }
  }
  progress.End();
  SPARE_RETURN_IF_ERROR(writer->Finish());
  return asked.size();
}

}  // namespace spare
