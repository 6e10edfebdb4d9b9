#include "eval/report.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/status.h"
#include "eval/presentation.h"
#include "inja/inja.hpp"
#include "recommend/strategies.h"

namespace spare {
namespace {

using Json = inja::json;
using Namer = std::function<std::string(const std::string&)>;

constexpr char kTemplate[] =
#include "eval/report.html.inc"
    ;

std::string Percent(double fraction) { return absl::StrFormat("%.1f", 100 * fraction); }

Json Chart(std::string_view title, std::span<const std::pair<std::string, Estimate>> bars) {
  double widest = 1e-9;
  for (const auto& [model, estimate] : bars) widest = std::max(widest, estimate.high);
  Json chart = {{"title", title}};
  for (const auto& [model, estimate] : bars) {
    const double low = std::max(estimate.low, 0.0);
    chart["bars"].push_back(
        {{"model", model},
         {"value", Percent(estimate.mean)},
         {"interval", absl::StrCat(Percent(low), " to ", Percent(estimate.high))},
         {"width", Percent(estimate.mean / widest)},
         {"low", Percent(low / widest)},
         {"spread", Percent((estimate.high - low) / widest)}});
  }
  return chart;
}

Json NextItemCharts(std::span<const Evaluation> evaluations, int cutoff) {
  Json charts = Json::array();
  for (const Part& part : {Parts().back(), Parts().front()}) {
    std::string label = LabelOf(part, evaluations.front());
    label[0] = absl::ascii_toupper(label[0]);
    for (const auto& [name, metric] :
         {std::pair("hit rate", &Accuracy::hit_rate), {"MRR", &Accuracy::mrr}}) {
      std::vector<std::pair<std::string, Estimate>> bars;
      for (const Evaluation& each : evaluations)
        bars.emplace_back(each.model, (each.*part.accuracy.*metric).at(cutoff));
      charts.push_back(Chart(absl::StrCat(label, ": ", name, " at ", cutoff), bars));
    }
  }
  return charts;
}

Json TaskCharts(std::span<const TaskResult> results) {
  Json charts = Json::array();
  for (const auto& [task, sessions, recalls] : results) {
    const int cutoff = recalls.front().recall.begin()->first;
    std::vector<std::pair<std::string, Estimate>> bars;
    bars.reserve(recalls.size());
    for (const Recall& each : recalls) bars.emplace_back(each.model, each.recall.at(cutoff));
    charts.push_back(
        Chart(absl::StrCat(NameOf(task.strategy), ", ", task.name, ": recall at ", cutoff), bars));
    charts.back()["note"] = absl::StrCat(task.question, " Asked of ", sessions, ".");
  }
  return charts;
}

Json Table(std::span<const Evaluation> evaluations, int cutoff) {
  Json table = {{"cutoff", cutoff}};
  for (const Part& part : Parts()) {
    table["parts"].push_back({{"label", LabelOf(part, evaluations.front())},
                              {"examples", (evaluations.front().*part.accuracy).examples}});
  }
  for (const Evaluation& each : evaluations) {
    Json row = {{"model", each.model},
                {"coverage", Percent(each.coverage.at(cutoff))},
                {"bias", absl::StrFormat("%.2f", each.popularity_bias.at(cutoff))}};
    for (const Part& part : Parts()) {
      const Accuracy& accuracy = each.*part.accuracy;
      for (const auto* metric : {&accuracy.hit_rate, &accuracy.mrr, &accuracy.ndcg}) {
        row["cells"].push_back(accuracy.examples == 0 ? "-" : Percent(metric->at(cutoff).mean));
      }
    }
    table["rows"].push_back(row);
  }
  return table;
}

// Each phase's losses as the points of a line in a square of 100.
Json Curves(const store::v1::Training& training) {
  Json curves = Json::array();
  for (const store::v1::Phase& phase : training.phases()) {
    const auto& losses = phase.losses();
    if (losses.size() < 2) continue;
    const auto [low, high] = std::ranges::minmax(losses);
    std::string points;
    for (int i = 0; i < losses.size(); ++i) {
      absl::StrAppendFormat(&points, "%.1f,%.1f ", 100.0 * i / (losses.size() - 1),
                            100 * (high - losses[i]) / std::max(high - low, 1e-6F));
    }
    curves.push_back({{"name", phase.name()},
                      {"seconds", absl::StrFormat("%.1f", phase.seconds())},
                      {"high", absl::StrFormat("%.2f", high)},
                      {"low", absl::StrFormat("%.2f", low)},
                      {"points", points}});
  }
  return curves;
}

// Discovery examples from even steps through the log, so that they are not the flattering ones.
absl::StatusOr<Json> Samples(const SystemUnderTest& system, const EvaluationSet& evaluation_set,
                             const Namer& name) {
  constexpr size_t kSamples = 6;
  constexpr size_t kEventsShown = 6;
  std::vector<EvaluationSet::Example> examples;
  std::ranges::remove_copy_if(evaluation_set.examples(), std::back_inserter(examples),
                              &EvaluationSet::Example::is_repeat);
  const size_t count = std::min(kSamples, examples.size());
  Json samples = Json::array();
  for (size_t i = 0; i < count; ++i) {
    const EvaluationSet::Example& example = examples[i * examples.size() / count];
    v1::RecommendRequest request = evaluation_set.Request(example, 5);
    request.set_explain(true);
    SPARE_ASSIGN_OR_RETURN(const v1::RecommendResponse reply, system.AskOne(request));
    const std::string& target = evaluation_set.catalog().id(example.target);
    Json sample = {{"target", name(target)},
                   {"is_cut", example.prefix.size() > kEventsShown},
                   {"items", Json::array()}};
    for (const ItemIndex item : Newest(example.prefix, kEventsShown)) {
      sample["events"].push_back(name(evaluation_set.catalog().id(item)));
    }
    for (const v1::RecommendedItem& item : reply.items()) {
      sample["items"].push_back({{"name", name(item.item_id())},
                                 {"because", Because(item.explanation(), name)},
                                 {"is_target", item.item_id() == target}});
    }
    samples.push_back(sample);
  }
  return samples;
}

}  // namespace

absl::StatusOr<std::string> RenderReport(const SystemUnderTest& system,
                                         const EvaluationSet& evaluation_set,
                                         const Findings& findings,
                                         const std::optional<Version>& record) {
  const Catalog::Attribute* names =
      record ? record->items.FindAttribute(system.NameAttribute()) : nullptr;
  const Namer name = [&](const std::string& id) {
    const std::optional<ItemIndex> item = names == nullptr ? std::nullopt : record->items.Find(id);
    return item && !names->values[*item].empty() ? names->values[*item] : id;
  };
  const std::span<const Evaluation> all = findings.evaluations;
  Json data = {
      {"version", system.info.version()},
      {"model", system.info.model()},
      {"items", system.info.items()},
      {"warnings", findings.warnings},
      {"of_orders", evaluation_set.has_only_orders()},
      {"has_next", !all.empty()},
      {"groups", Json::array()},
      {"has_record", record.has_value()},
      {"curves", record ? Curves(record->training) : Json::array()},
  };
  if (!findings.tasks.empty())
    data["groups"].push_back({{"is_next", false}, {"charts", TaskCharts(findings.tasks)}});
  if (!all.empty()) {
    const int cutoff = all.front().coverage.rbegin()->first;
    data.update({{"examples", all.front().overall.examples},
                 {"unknown_targets", all.front().unknown_targets},
                 {"cutoff", cutoff}});
    data["groups"].push_back({{"is_next", true}, {"charts", NextItemCharts(all, cutoff)}});
    for (const auto& [each, coverage] : all.front().coverage)
      data["tables"].push_back(Table(all, each));
    SPARE_ASSIGN_OR_RETURN(data["samples"], Samples(system, evaluation_set, name));
  }

  return Catching("the report", [&]() -> absl::StatusOr<std::string> {
    inja::Environment environment;
    environment.set_html_autoescape(true);
    return environment.render(kTemplate, data);
  });
}

}  // namespace spare
