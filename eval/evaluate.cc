#include "eval/evaluate.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/synchronization/mutex.h"
#include "core/status.h"
#include "core/threads.h"
#include "eval/request_events.h"

namespace spare {
namespace {

using Example = EvaluationSet::Example;

// Small enough that a batch of the longest prefixes and ids fits in a gRPC message.
constexpr size_t kBatch = 64;

// Sends `count` requests in batches. `take` gets each reply, one at a time, in any order.
absl::Status AskAll(const SystemUnderTest& system, size_t count, int threads,
                    absl::FunctionRef<v1::RecommendRequest(size_t)> make,
                    absl::FunctionRef<void(size_t, const v1::RecommendResponse&)> take) {
  absl::Mutex mutex;
  absl::Status status;
  const auto accept = [&](size_t first, const v1::BatchRecommendResponse& replies) {
    for (size_t i = first; const v1::RecommendResult& result : replies.results()) {
      SPARE_RETURN_IF_ERROR(StatusOf(result));
      take(i++, result.response());
    }
    return absl::OkStatus();
  };
  ParallelFor((count + kBatch - 1) / kBatch, threads, [&](size_t batch, int /*thread*/) {
    if (const absl::MutexLock lock(mutex); !status.ok()) return;
    const size_t first = batch * kBatch;
    v1::BatchRecommendRequest requests;
    for (size_t i = first; i < std::min(first + kBatch, count); ++i)
      *requests.add_requests() = make(i);
    const absl::StatusOr<v1::BatchRecommendResponse> replies = system.ask(requests);
    const absl::MutexLock lock(mutex);
    status.Update(replies.ok() ? accept(first, *replies) : replies.status());
  });
  return status;
}

// Any variant of a product is a hit.
int RankOf(std::string_view id, const v1::RecommendResponse& reply) {
  const auto found = std::ranges::find(reply.items(), id, ProductOf);
  return found == reply.items().end() ? Outcome::kMissed
                                      : static_cast<int>(found - reply.items().begin()) + 1;
}

// Tallies which items the replies show, for coverage and popularity bias.
class Exposure {
 public:
  // The head is the most wanted items that together are a fifth of the examples' targets.
  Exposure(const Catalog& catalog, std::span<const Example> examples, int k) : places_(k) {
    Ranking wanted(catalog.size());
    for (ItemIndex item = 0; item < catalog.size(); ++item) wanted[item].item = item;
    for (const Example& example : examples) ++wanted[example.target].score;
    KeepBest(wanted.size(), wanted);
    for (const auto [item, targets] : wanted) {
      if (targets == 0 || head_share_ >= 0.2) break;
      items_[catalog.id(item)].in_head = true;
      head_share_ += targets / static_cast<double>(examples.size());
    }
  }

  void Add(const v1::RecommendResponse& reply) {
    for (int i = 0; i < reply.items().size(); ++i) {
      Item& item = items_[ProductOf(reply.items(i))];
      item.best_place = std::min(item.best_place, i);
      places_[i].filled += 1;
      places_[i].from_head += item.in_head ? 1 : 0;
    }
  }

  double Shown(int cutoff) const {
    return static_cast<double>(std::ranges::count_if(
        items_, [&](const auto& entry) { return entry.second.best_place < cutoff; }));
  }

  double Bias(int cutoff) const {
    Place total;
    for (const Place& place : std::span(places_).first(cutoff)) {
      total.filled += place.filled;
      total.from_head += place.from_head;
    }
    return total.filled == 0 ? 0 : total.from_head / total.filled / head_share_;
  }

 private:
  struct Item {
    int best_place = std::numeric_limits<int>::max();
    bool in_head = false;
  };
  struct Place {
    double filled = 0;
    double from_head = 0;
  };

  absl::flat_hash_map<std::string, Item> items_;
  std::vector<Place> places_;
  double head_share_ = 0;
};

absl::Status EvaluateNextClick(const SystemUnderTest& system, const EvaluationSet& evaluation_set,
                               std::span<const int> cutoffs, int threads, Evaluation& evaluation) {
  const std::span<const Example> examples = evaluation_set.examples();
  std::vector<int> ranks(examples.size());
  SPARE_RETURN_IF_ERROR(AskAll(
      system, examples.size(), threads,
      [&](size_t i) {
        v1::RecommendRequest request = evaluation_set.Request(examples[i], cutoffs.back());
        request.set_include_session_items(true);
        return request;
      },
      [&](size_t i, const v1::RecommendResponse& reply) {
        ranks[i] = RankOf(evaluation_set.catalog().id(examples[i].target), reply);
      }));

  const auto summarise = [&](const auto& belongs) {
    std::vector<Outcome> outcomes;
    for (size_t i = 0; i < examples.size(); ++i) {
      if (belongs(examples[i])) outcomes.push_back({examples[i].session, ranks[i]});
    }
    return Summarise(outcomes, cutoffs);
  };
  const auto is_repeat = [](const Example& example) { return example.is_repeat; };
  const auto is_short = [](const Example& example) {
    return example.prefix.size() <= Evaluation::kShortSession;
  };
  evaluation.overall = summarise([](const Example& /*example*/) { return true; });
  evaluation.repeated_targets = summarise(is_repeat);
  evaluation.new_targets = summarise(std::not_fn(is_repeat));
  evaluation.short_sessions = summarise(is_short);
  evaluation.long_sessions = summarise(std::not_fn(is_short));
  return absl::OkStatus();
}

absl::Status EvaluateDiscovery(const SystemUnderTest& system, const EvaluationSet& evaluation_set,
                               std::span<const int> cutoffs, int threads, Evaluation& evaluation) {
  std::vector<Example> examples;
  std::ranges::remove_copy_if(evaluation_set.examples(), std::back_inserter(examples),
                              &Example::is_repeat);
  std::vector<Outcome> outcomes(examples.size());
  Exposure exposure(evaluation_set.catalog(), examples, cutoffs.back());
  SPARE_RETURN_IF_ERROR(AskAll(
      system, examples.size(), threads,
      [&](size_t i) { return evaluation_set.Request(examples[i], cutoffs.back()); },
      [&](size_t i, const v1::RecommendResponse& reply) {
        outcomes[i] = {examples[i].session,
                       RankOf(evaluation_set.catalog().id(examples[i].target), reply)};
        exposure.Add(reply);
      }));
  evaluation.discovery = Summarise(outcomes, cutoffs);
  evaluation.discovery_outcomes = std::move(outcomes);
  for (const int cutoff : cutoffs) {
    evaluation.coverage[cutoff] = std::min(exposure.Shown(cutoff) / system.info.items(), 1.0);
    evaluation.popularity_bias[cutoff] = exposure.Bias(cutoff);
  }
  return absl::OkStatus();
}

// A reply lists the ids that its model does not know, so this sends the log's ids as sessions.
absl::StatusOr<size_t> CountUnknownTargets(const SystemUnderTest& system,
                                           const EvaluationSet& evaluation_set, int threads) {
  const Catalog& catalog = evaluation_set.catalog();
  std::vector<ItemIndex> items(catalog.size());
  std::iota(items.begin(), items.end(), 0);
  std::vector<bool> is_unknown(items.size());
  SPARE_RETURN_IF_ERROR(AskAll(
      system, (items.size() + EvaluationSet::kMaxPrefix - 1) / EvaluationSet::kMaxPrefix, threads,
      [&](size_t i) {
        const Session rest = Session(items).subspan(i * EvaluationSet::kMaxPrefix);
        return evaluation_set.Request(rest.first(std::min(rest.size(), EvaluationSet::kMaxPrefix)),
                                      1);
      },
      [&](size_t /*i*/, const v1::RecommendResponse& reply) {
        for (const std::string& id : reply.unknown_item_ids()) {
          if (const auto item = catalog.Find(id)) is_unknown[*item] = true;
        }
      }));
  return std::ranges::count_if(evaluation_set.examples(),
                               [&](const Example& example) { return is_unknown[example.target]; });
}

}  // namespace

EvaluationSet::EvaluationSet(const Catalog& catalog, const Sessions& sessions, size_t first_session,
                             size_t targets)
    : catalog_(catalog), sessions_(sessions) {
  for (auto s = static_cast<uint32_t>(first_session); s < sessions.size(); ++s) {
    const Session session = sessions[s];
    for (size_t i = session.size() - std::min(targets, session.size() - 1); i < session.size();
         ++i) {
      const Session prefix = Newest(session.first(i), kMaxPrefix);
      examples_.push_back({s, prefix, session[i], std::ranges::count(prefix, session[i]) > 0});
    }
  }
}

v1::RecommendRequest EvaluationSet::Request(Session session, int k) const {
  v1::RecommendRequest request;
  request.set_k(k);
  for (const ItemIndex item : session) {
    request.mutable_session()->add_events()->set_item_id(catalog_.id(item));
  }
  return request;
}

v1::RecommendRequest EvaluationSet::Request(const Example& example, int k) const {
  if (ids_only) return Request(example.prefix, k);
  const SessionView session = sessions_.view(example.session);
  const size_t begin = example.prefix.data() - session.items.data();
  const size_t end = begin + example.prefix.size();
  const int64_t now = session.times.empty() ? 0 : session.times[end - 1];
  std::vector<ShopperEvent> events;
  AppendEvents(session, begin, end, now, events);
  v1::RecommendRequest request;
  request.set_k(k);
  AddEvents(events, now, catalog_, *request.mutable_session()->mutable_events());
  return request;
}

absl::StatusOr<Evaluation> Evaluate(const SystemUnderTest& system,
                                    const EvaluationSet& evaluation_set,
                                    std::span<const int> cutoffs, int threads) {
  Evaluation evaluation = {.model = system.info.model(),
                           .is_of_orders = evaluation_set.has_only_orders()};
  SPARE_RETURN_IF_ERROR(EvaluateNextClick(system, evaluation_set, cutoffs, threads, evaluation));
  SPARE_RETURN_IF_ERROR(EvaluateDiscovery(system, evaluation_set, cutoffs, threads, evaluation));
  SPARE_ASSIGN_OR_RETURN(evaluation.unknown_targets,
                         CountUnknownTargets(system, evaluation_set, threads));
  return evaluation;
}

}  // namespace spare
