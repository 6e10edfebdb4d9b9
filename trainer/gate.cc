#include "trainer/gate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <ranges>

#include "absl/strings/str_format.h"
#include "core/status.h"
#include "core/text.h"
#include "core/timestamps.h"
#include "eval/overlap.h"
#include "recommend/version.h"
#include "trainer/log_checks.h"

namespace spare {
namespace {

using store::v1::Training;
using store::v1::Verdict;

constexpr int kCutoff = 20;
constexpr size_t kLeastSessions = 30;
constexpr size_t kLeastExamples = 100;

// Standard errors. By chance alone, three are passed about once in two years of nights.
constexpr double kNoise = 3;

// Two runs on a drifting log differ in hit rate by up to about this over the root of its events: by
// 4 points for ten thousand events, and 0.4 for a million.
constexpr double kSeedNoise = 4;

constexpr double kLeastShare =
    0.5;  // Of the current version's lift, and of its items by popularity.

constexpr size_t kRecentVersions = 5;

// The hit rate of `own` less that of `other`. Targets that the new version may not recommend are
// left out, so that hiding a sold-out product does not count against it.
std::optional<Verdict::Lift> LiftOver(const Evaluation& own, const Evaluation& other,
                                      const EvaluationSet& evaluation_set) {
  struct Sum {
    double difference = 0;
    double examples = 0;
  };
  const auto hit = [](const Outcome& outcome) {
    return outcome.rank != Outcome::kMissed && outcome.rank <= kCutoff ? 1 : 0;
  };
  std::map<uint32_t, Sum> sessions;
  Sum all;
  for (size_t next = 0; const EvaluationSet::Example& example : evaluation_set.examples()) {
    if (example.is_repeat) continue;
    const size_t i = next++;
    if (evaluation_set.catalog().unavailable().Contains(example.target)) continue;
    for (Sum* sum : {&sessions[example.session], &all}) {
      sum->difference += hit(own.discovery_outcomes[i]) - hit(other.discovery_outcomes[i]);
      sum->examples += 1;
    }
  }
  if (sessions.size() < kLeastSessions || all.examples < kLeastExamples) return std::nullopt;
  Verdict::Lift lift;
  lift.set_mean(all.difference / all.examples);
  double squares = 1;  // Keeps a single differing example from counting as certain.
  for (const auto& [session, sum] : sessions)
    squares += std::pow(sum.difference - lift.mean() * sum.examples, 2);
  lift.set_error(std::sqrt(squares) / all.examples);
  return lift;
}

bool IsClearlyBelow(const Verdict::Lift& lift) { return lift.mean() + kNoise * lift.error() < 0; }

void Weigh(const Verdict::Lift& lift, std::string_view other, Verdict& verdict) {
  *(IsClearlyBelow(lift) ? verdict.add_refusals() : verdict.add_notes()) = absl::StrFormat(
      "Its discovery hit rate is %.1f ± %.1f points %s that of %s.", 100 * std::abs(lift.mean()),
      100 * kNoise * lift.error(), lift.mean() < 0 ? "below" : "above", other);
}

bool HasAttribute(const Catalog& catalog, std::string_view name) {
  const Catalog::Attribute* attribute = catalog.FindAttribute(name);
  return attribute != nullptr && !std::ranges::all_of(attribute->values, &std::string::empty);
}

}  // namespace

std::string VerdictText(const Verdict& verdict) {
  std::string text = verdict.refusals().empty() ? "The quality gate found no fault.\n"
                     : verdict.forced()
                         ? "The quality gate found faults, and --force overrode it.\n"
                         : "The quality gate refused it.\n";
  for (const std::string& refusal : verdict.refusals())
    absl::StrAppend(&text, "  ! ", Printable(refusal), "\n");
  for (const std::string& note : verdict.notes())
    absl::StrAppend(&text, "    ", Printable(note), "\n");
  return text;
}

Gate::Gate(const Store& store, const EventLog& log) : store_(store), log_(log) {
  const Pointers pointers = store.ReadPointers().value_or(Pointers());
  current_ = pointers.current();
  const absl::StatusOr<store::v1::Manifest> current = store.ReadManifest(current_);
  if (!current.ok()) return;
  recent_.push_back(current->training());
  for (const std::string& name : std::views::reverse(pointers.earlier())) {
    if (recent_.size() == kRecentVersions) break;
    if (const auto earlier = store.ReadManifest(name); earlier.ok())
      recent_.push_back(earlier->training());
  }

  has_times_ = recent_.front().has_last_event_at() && log.sessions.has_times();
  if (!has_times_) return;
  const size_t seen = CountSeenSessions();
  const size_t sessions = log.sessions.size() - seen;
  const size_t examples = log.sessions.events().size() - log.sessions.offset(seen) - sessions;
  // With room to spare, since repeats are no examples of discovery.
  if (sessions >= 2 * kLeastSessions && examples >= 2 * kLeastExamples) unseen_ = sessions;
}

size_t Gate::CountSeenSessions() const {
  const absl::Time last = ToTime(recent_.front().last_event_at());
  if (HasImpossibleEnd(recent_.front()) &&
      log_.sessions.end_time(log_.sessions.size() - 1) < last) {
    if (const auto old = ReadTrainingData(store_, current_); old.ok())
      return FindOverlap(log_.catalog, log_.sessions, old->items, old->sessions).matched_end;
  }
  return log_.sessions.CountEndedBy(last);
}

size_t Gate::SessionsToHoldOut(size_t most) const {
  return unseen_ > 0 ? std::min(most, unseen_) : most;
}

Verdict Gate::Judge(const Training& training, const EvaluationSet& evaluation_set,
                    std::span<const Evaluation> validation, const LearnerOptions& options) const {
  Verdict verdict;
  CompareWithBaseline(evaluation_set, validation, verdict);
  std::vector<Training> recent = recent_;
  if (!current_.empty()) {
    const auto current =
        Recommender::Open(store_, current_, options.device, /*exact=*/true, log_.snapshot);
    if (current.ok()) {
      const Catalog& catalog = (*current)->version().items;
      if (!recent.empty() && recent.front().available_items() == 0)
        recent.front().set_available_items(catalog.size() - catalog.unavailable().count());
      CompareItems(**current, verdict);
      if (!validation.empty())
        CompareWithCurrent(evaluation_set, validation.front(), *current, options.threads, verdict);
    } else {
      verdict.add_notes(absl::StrCat(
          "It was not compared with the current version: ", current.status().message(), "."));
    }
  }
  CheckLog(log_, training, recent, verdict);
  return verdict;
}

absl::Status JudgePublished(const Recommender::Shared& published,
                            const EvaluationSet& evaluation_set, const Evaluation& validated,
                            int threads, Verdict& verdict) {
  SPARE_ASSIGN_OR_RETURN(const Evaluation own, Evaluate(SystemOf(published), evaluation_set,
                                                        std::array{kCutoff}, threads));
  const std::optional<Verdict::Lift> lift = LiftOver(own, validated, evaluation_set);
  if (lift && IsClearlyBelow(*lift)) {
    verdict.add_refusals(absl::StrFormat(
        "As it would be served, after its last training and with any index, its discovery hit rate "
        "is %.1f points lower than in validation.",
        -100 * lift->mean()));
  }
  return absl::OkStatus();
}

void Gate::CompareWithBaseline(const EvaluationSet& evaluation_set,
                               std::span<const Evaluation> validation, Verdict& verdict) const {
  const auto popular = std::ranges::find(validation, "popular", &Evaluation::model);
  const std::optional<Verdict::Lift> lift =
      popular == validation.end() ? std::nullopt
                                  : LiftOver(validation.front(), *popular, evaluation_set);
  if (!lift) {
    verdict.add_notes("There is too little validation data to judge its accuracy.");
    return;
  }
  *verdict.mutable_lead() = *lift;
  Weigh(*lift, "the popular baseline", verdict);
  const auto has_shrunk = [&](const Training& old) -> std::optional<std::string> {
    const Verdict::Lift& before = old.verdict().lead();
    const double error = std::hypot(lift->error(), kLeastShare * before.error());
    if (before.mean() <= 0 || lift->mean() + kNoise * error >= kLeastShare * before.mean())
      return std::nullopt;
    return absl::StrFormat(
        "Its lift over the popular baseline is %.1f points, where the current version's was %.1f.",
        100 * lift->mean(), 100 * before.mean());
  };
  RefuseIfUnlikeRecent(recent_, has_shrunk, verdict);
}

void Gate::CompareWithCurrent(const EvaluationSet& evaluation_set, const Evaluation& own,
                              const Recommender::Shared& current, int threads,
                              Verdict& verdict) const {
  std::string why_not = has_times_
                            ? "too few sessions are newer than that"
                            : "without times, it cannot be told which sessions that has seen";
  if (unseen_ > 0) {
    const absl::StatusOr<Evaluation> other =
        Evaluate(SystemOf(current), evaluation_set, std::array{kCutoff}, threads);
    if (!other.ok()) {
      why_not = other.status().message();
    } else if (std::optional<Verdict::Lift> lift = LiftOver(own, *other, evaluation_set)) {
      lift->set_error(
          std::hypot(lift->error(), kSeedNoise / std::sqrt(log_.sessions.events().size())));
      Weigh(*lift, "the current version", verdict);
      return;
    }
  }
  verdict.add_notes(absl::StrCat(
      "The comparison of its accuracy with the current version's was skipped: ", why_not, "."));
}

void Gate::CompareItems(const Recommender& current, Verdict& verdict) const {
  const Version& old = current.version();
  const CatalogSnapshot* snapshot =
      log_.snapshot.get();  // If there is one, stock and attributes were checked with it.
  // By popularity, since the rarest items come and go.
  double all = 0;
  double kept = 0;
  for (ItemIndex item = 0; item < old.items.size(); ++item) {
    const std::string& id = old.items.id(item);
    if (old.items.unavailable().Contains(item)) continue;
    const std::optional<ItemIndex> same =
        log_.catalog.Find(snapshot == nullptr ? id : snapshot->ProductOf(id));
    all += old.long_term_popularity[item];
    if (same && (snapshot != nullptr || !log_.catalog.unavailable().Contains(*same)))
      kept += old.long_term_popularity[item];
  }
  if (kept < kLeastShare * all) {
    verdict.add_refusals(
        absl::StrFormat("Only %.0f%% of the current version's items, by popularity, are still "
                        "there; have the ids changed?",
                        100 * kept / all));
  }
  for (const auto& [name, values] : old.items.attributes()) {
    if (HasAttribute(old.items, name) && !HasAttribute(log_.catalog, name) &&
        (snapshot == nullptr || snapshot->items.FindAttribute(snapshot->OwnName(name)) == nullptr))
      verdict.add_refusals(absl::StrCat("The attribute ", Quoted(name),
                                        " has gone, and requests that name it would fail."));
  }
}

}  // namespace spare
