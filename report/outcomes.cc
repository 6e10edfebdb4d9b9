#include "report/outcomes.h"

#include <algorithm>
#include <array>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "core/text.h"
#include "report/impressions.h"

namespace spare {
namespace {

using Entry = VisitorEvents::Entry;

struct Visitor {
  int64_t first_time;
  uint32_t plan;  // The arms' shares at that time.
  uint16_t arm;
  bool has_clicked = false;
  bool is_in_several_arms = false;
};

// One outcome while the impressions are read.
struct Group {
  // Each plan has a share for each of the arms that were known when it was first seen.
  using Plan = std::vector<double>;

  size_t ArmOf(std::string_view name) {
    const auto found = std::ranges::find(outcome.arms, name, &ArmOutcome::name);
    if (found != outcome.arms.end()) return found - outcome.arms.begin();
    outcome.arms.push_back({std::string(name)});
    return outcome.arms.size() - 1;
  }

  uint32_t PlanOf(const Impression& impression) {
    thread_local Plan plan;
    plan.assign(1, impression.experiment.empty() ? 100 : 0);
    for (const auto& [name, share] : impression.shares) {
      const size_t arm = ArmOf(name);
      plan.resize(std::max(plan.size(), arm + 1));
      plan[arm] = share;
    }
    const auto [found, is_new] = plan_numbers.try_emplace(plan, plans.size());
    if (is_new) plans.push_back(plan);
    return found->second;
  }

  PlacementOutcome outcome;
  size_t control = 0;  // As of the first impression.
  std::vector<Plan> plans;
  absl::flat_hash_map<Plan, uint32_t> plan_numbers;

  // By key. In parts, since a table that grows holds its old memory and its new at once, and
  // since the events of one part's keys lie together.
  std::array<absl::flat_hash_map<uint64_t, Visitor>, 256> visitors;
};

class Join {
 public:
  Join(const VisitorEvents& events, const EventLog& log, uint8_t kinds)
      : events_(events), log_(log), kinds_(kinds) {}

  absl::Status Add(const Impression& impression) {
    ++outcomes_.impressions;
    if (impression.placement.empty() || impression.routing_key.empty()) {
      ++(impression.placement.empty() ? outcomes_.without_placement : outcomes_.without_key);
      return absl::OkStatus();
    }
    Group& group = groups_[absl::StrCat(impression.placement, "\n", impression.experiment)];
    const uint64_t key = VisitorEvents::KeyOf(impression.routing_key);
    auto& visitors = group.visitors[key >> 56];
    visitors.prefetch(key);
    const std::span<const Entry> own = events_.Of(key);
    PlacementOutcome& outcome = group.outcome;
    if (impression.time < outcome.first) {
      outcome.first = impression.time;
      outcome.placement = impression.placement;
      outcome.experiment = impression.experiment;
      if (!impression.shares.empty()) group.control = group.ArmOf(impression.shares.front().first);
    }
    outcome.last = std::max(outcome.last, impression.time);
    const Visitor now = {absl::ToUnixNanos(impression.time), group.PlanOf(impression),
                         static_cast<uint16_t>(group.ArmOf(impression.arm))};
    if (outcome.arms.size() > kMostArms)
      return BadInput("the experiment ", Quoted(outcome.experiment), " has over ", kMostArms,
                      " arms");
    ++outcome.arms[now.arm].impressions;

    const auto [entry, is_new] = visitors.try_emplace(key, now);
    Visitor& visitor = entry->second;
    visitor.is_in_several_arms |= visitor.arm != now.arm;
    if (now.first_time < visitor.first_time)
      visitor = {now.first_time, now.plan, now.arm, visitor.has_clicked,
                 visitor.is_in_several_arms};
    if (visitor.has_clicked) return absl::OkStatus();
    if (is_new && IsAmbiguous(own)) {
      return BadInput("the routing key ", Quoted(impression.routing_key),
                      " is both a session's id and another shopper's user id in the log; say which "
                      "the keys are with --key session or --key user");
    }
    visitor.has_clicked = IsClicked(impression, own);
    return absl::OkStatus();
  }

  Outcomes Finish() && {
    for (auto& [name, group] : groups_) {
      for (auto& part : group.visitors) {
        for (const auto& [key, visitor] : std::exchange(part, {})) Count(key, visitor, group);
      }
      PlacementOutcome& outcome = outcomes_.all.emplace_back(std::move(group.outcome));
      outcome.has_changed_shares = group.plans.size() > 1;
      const auto control = outcome.arms.begin() + group.control;
      std::rotate(outcome.arms.begin(), control, control + 1);
    }
    std::ranges::sort(outcomes_.all, {}, [](const PlacementOutcome& outcome) {
      return std::tie(outcome.placement, outcome.first, outcome.experiment);
    });
    return std::move(outcomes_);
  }

 private:
  static constexpr size_t kMostArms = 1000;
  static constexpr int64_t kDay = absl::ToInt64Nanoseconds(absl::Hours(24));

  bool IsAmbiguous(std::span<const Entry> own) const {
    const auto has_only = [&](uint8_t kind) {
      return std::ranges::find(own, kind, &Entry::kinds) != own.end();
    };
    return kinds_ == (VisitorEvents::kSession | VisitorEvents::kUser) &&
           has_only(VisitorEvents::kSession) && has_only(VisitorEvents::kUser);
  }

  bool IsClicked(const Impression& impression, std::span<const Entry> own) const {
    const int64_t time = absl::ToUnixNanos(impression.time);
    const auto is_click = [&](const Entry& event) {
      return event.time >= time && (event.kinds & kinds_) != 0 &&
             event.type != EventType::kPurchase;
    };
    const auto& ids = impression.item_ids;
    if (own.size() < ids.size()) {
      return std::ranges::any_of(own, [&](const Entry& event) {
        return is_click(event) && std::ranges::find(ids, log_.catalog.id(event.item)) != ids.end();
      });
    }
    return std::ranges::any_of(ids, [&](std::string_view id) {
      const auto on_item =
          std::ranges::equal_range(own, log_.catalog.Find(id).value_or(-1), {}, &Entry::item);
      return std::any_of(std::ranges::lower_bound(on_item, time, {}, &Entry::time), on_item.end(),
                         is_click);
    });
  }

  void Count(uint64_t key, const Visitor& visitor, Group& group) const {
    PlacementOutcome& outcome = group.outcome;
    bool has_events = false;
    bool has_bought = false;
    double revenue = 0;
    for (const Entry& event : events_.Of(key)) {
      if ((event.kinds & kinds_) == 0) continue;
      has_events = true;
      if (event.type != EventType::kPurchase) continue;
      if (event.time < visitor.first_time) {
        if (events_.has_only_dates() && event.time > visitor.first_time - kDay)
          ++outcome.on_the_first_day;
        continue;
      }
      has_bought = true;
      revenue += event.revenue;
      ++outcome.purchases;
      outcome.unpriced_purchases += event.revenue > 0 ? 0 : 1;
    }
    outcome.with_events += has_events ? 1 : 0;
    outcome.in_several_arms += visitor.is_in_several_arms ? 1 : 0;
    outcome.after_the_log += visitor.first_time > end_of_log_ ? 1 : 0;
    const Group::Plan& plan = group.plans[visitor.plan];
    for (size_t arm = 0; arm < plan.size(); ++arm)
      outcome.arms[arm].planned_visitors += plan[arm] / 100;
    const auto add = [&, weight = 100 / plan[visitor.arm]](Figures& figures) {
      figures.clicks.Add(visitor.has_clicked ? 1 : 0, weight);
      figures.conversions.Add(has_bought ? 1 : 0, weight);
      figures.revenue.Add(revenue, weight);
    };
    add(outcome.arms[visitor.arm].all);
    if (group.control >= plan.size() || plan[group.control] == 0) return;
    if (visitor.arm != group.control) return add(outcome.arms[visitor.arm].beside_control);
    for (size_t arm = 0; arm < plan.size(); ++arm) {
      if (plan[arm] > 0) add(outcome.arms[arm].control);
    }
  }

  const VisitorEvents& events_;
  const EventLog& log_;
  uint8_t kinds_;
  int64_t end_of_log_ = log_.account.time_range
                            ? absl::ToUnixNanos(log_.account.time_range->second + absl::Hours(1))
                            : INT64_MAX;
  absl::flat_hash_map<std::string, Group> groups_;
  Outcomes outcomes_;
};

}  // namespace

absl::StatusOr<Outcomes> JoinImpressions(std::span<const std::string> paths,
                                         const VisitorEvents& events, const EventLog& log,
                                         uint8_t kinds) {
  Join join(events, log, kinds);
  SPARE_ASSIGN_OR_RETURN(const size_t unreadable,
                         ReadImpressions(paths, std::bind_front(&Join::Add, &join)));
  Outcomes outcomes = std::move(join).Finish();
  outcomes.unreadable = unreadable;
  if (!outcomes.all.empty()) return outcomes;
  return BadInput("none of the ", outcomes.impressions,
                  " impressions can be joined to a visitor, since no request had both a placement "
                  "and a routing_key");
}

}  // namespace spare
