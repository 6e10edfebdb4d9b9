#include "eval/presentation.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/text.h"
#include "nlohmann/json.hpp"
#include "recommend/strategies.h"

namespace spare {
namespace {

using Json = nlohmann::ordered_json;

struct Metric {
  const char* key;
  std::map<int, Estimate> Accuracy::* estimates;
};
constexpr std::array kMetrics = {Metric{"hit_rate", &Accuracy::hit_rate},
                                 Metric{"mrr", &Accuracy::mrr}, Metric{"ndcg", &Accuracy::ndcg}};

Json ToJson(const Accuracy& accuracy) {
  Json json = {{"examples", accuracy.examples}};
  Json intervals;
  for (const auto& [key, estimates] : kMetrics) {
    for (const auto& [cutoff, estimate] : accuracy.*estimates) {
      json[key][std::to_string(cutoff)] = estimate.mean;
      intervals[key][std::to_string(cutoff)] = {estimate.low, estimate.high};
    }
  }
  json["intervals"] = intervals;
  return json;
}

v1::Accuracy ToProto(const Accuracy& accuracy) {
  v1::Accuracy proto;
  proto.set_examples(accuracy.examples);
  for (const auto& [cutoff, hit_rate] : accuracy.hit_rate) {
    (*proto.mutable_hit_rate())[cutoff] = hit_rate.mean;
    (*proto.mutable_mrr())[cutoff] = accuracy.mrr.at(cutoff).mean;
    (*proto.mutable_ndcg())[cutoff] = accuracy.ndcg.at(cutoff).mean;
  }
  return proto;
}

// 15 columns wide, with half the interval's width.
std::string Cell(const Accuracy& accuracy, const Metric& metric, int cutoff) {
  if (accuracy.examples == 0) return absl::StrFormat("%8s%7s", "-", "");
  const Estimate& estimate = (accuracy.*metric.estimates).at(cutoff);
  return absl::StrFormat("%8.2f ±%-5.2f", 100 * estimate.mean, 50 * (estimate.high - estimate.low));
}

std::string Heading(std::string_view metric, int cutoff) {
  return absl::StrFormat("   %-12s", absl::StrCat(metric, "@", cutoff));
}

}  // namespace

Json ToJson(const Evaluation& evaluation) {
  Json json = {{"model", evaluation.model}};
  json.update(ToJson(evaluation.overall));
  json["unknown_targets"] = evaluation.unknown_targets;
  for (const Part& part : Parts().subspan(1)) json[part.key] = ToJson(evaluation.*part.accuracy);
  for (const auto& [cutoff, coverage] : evaluation.coverage) {
    json["coverage"][std::to_string(cutoff)] = coverage;
    json["popularity_bias"][std::to_string(cutoff)] = evaluation.popularity_bias.at(cutoff);
  }
  return json;
}

v1::HeldOut ToHeldOut(const Evaluation& evaluation) {
  v1::HeldOut held_out;
  held_out.set_model(evaluation.model);
  *held_out.mutable_overall() = ToProto(evaluation.overall);
  *held_out.mutable_discovery() = ToProto(evaluation.discovery);
  return held_out;
}

std::span<const Part> Parts() {
  static constexpr std::array kParts = {
      Part{"", "next click", &Evaluation::overall},
      Part{"repeated_targets", "repeated target", &Evaluation::repeated_targets},
      Part{"new_targets", "new target", &Evaluation::new_targets},
      Part{"short_sessions", "after 1-4 events", &Evaluation::short_sessions},
      Part{"long_sessions", "after 5 or more", &Evaluation::long_sessions},
      Part{"discovery", "discovery", &Evaluation::discovery},
  };
  static_assert(Evaluation::kShortSession == 4);
  return kParts;
}

std::string ComparisonTable(std::span<const Evaluation> evaluations, int cutoff) {
  const std::string headings = Heading("hit rate", cutoff) + Heading("MRR", cutoff);
  std::string table = absl::StrFormat("%12s   %-27s   %s\n%-12s%s%s  coverage  bias\n", "",
                                      LabelOf(Parts().front(), evaluations.front()), "discovery",
                                      "model", headings, headings);
  for (const Evaluation& evaluation : evaluations) {
    absl::StrAppendFormat(&table, "%-12s", evaluation.model);
    for (const Accuracy* accuracy : {&evaluation.overall, &evaluation.discovery}) {
      table += Cell(*accuracy, kMetrics[0], cutoff) + Cell(*accuracy, kMetrics[1], cutoff);
    }
    absl::StrAppendFormat(&table, "%10.1f%6.2f\n", 100 * evaluation.coverage.at(cutoff),
                          evaluation.popularity_bias.at(cutoff));
  }
  return table;
}

std::string DetailTable(const Evaluation& evaluation) {
  std::string table;
  for (const auto& [cutoff, coverage] : evaluation.coverage) {
    absl::StrAppendFormat(&table, "%18s%9s%s%s   NDCG@%d\n", "", "examples",
                          Heading("hit rate", cutoff), Heading("MRR", cutoff), cutoff);
    for (const Part& part : Parts()) {
      const Accuracy& accuracy = evaluation.*part.accuracy;
      const bool is_split =
          part.accuracy != &Evaluation::overall && part.accuracy != &Evaluation::discovery;
      absl::StrAppendFormat(&table, "%-18s%9d",
                            absl::StrCat(is_split ? "  " : "", LabelOf(part, evaluation)),
                            accuracy.examples);
      for (const Metric& metric : kMetrics) table += Cell(accuracy, metric, cutoff);
      table += "\n";
    }
    table += "\n";
  }
  return table;
}

std::string LabelOf(const Part& part, const Evaluation& evaluation) {
  if (!evaluation.is_of_orders) return part.label;
  return absl::StrReplaceAll(part.label, {{"next click", "next in order"}, {"events", "items"}});
}

std::string RecallTable(std::span<const TaskResult> results) {
  std::string table;
  for (const auto& [task, sessions, recalls] : results) {
    absl::StrAppendFormat(
        &table, "%s, on %d %s. %s\n", NameOf(task.strategy), sessions,
        task.strategy == v1::STRATEGY_SIMILAR || task.strategy == v1::STRATEGY_TRENDING ? "sessions"
                                                                                        : "orders",
        task.question);
    for (const auto& [model, recall, by_session] : recalls) {
      absl::StrAppendFormat(&table, "  %-12s", Printable(model));
      for (const auto& [cutoff, estimate] : recall) {
        absl::StrAppendFormat(&table, "  recall@%d %6.2f ±%-5.2f", cutoff, 100 * estimate.mean,
                              50 * (estimate.high - estimate.low));
      }
      table += "\n";
    }
  }
  return table;
}

Json ToJson(const TaskResult& result) {
  Json json = {{"strategy", NameOf(result.task.strategy)},
               {"task", result.task.name},
               {"sessions", result.sessions}};
  for (const Recall& each : result.recalls) {
    Json& figures = &each == result.recalls.data() ? json : json["baselines"][each.model];
    for (const auto& [cutoff, estimate] : each.recall) {
      figures["recall"][std::to_string(cutoff)] = estimate.mean;
      figures["intervals"]["recall"][std::to_string(cutoff)] = {estimate.low, estimate.high};
    }
  }
  return json;
}

std::string Because(const v1::Explanation& explanation,
                    const std::function<std::string(const std::string&)>& name) {
  switch (explanation.reason()) {
    case v1::REASON_VIEWED_BEFORE:
      return "viewed before";
    case v1::REASON_IN_CART:
      return "in the cart";
    case v1::REASON_BOUGHT_BEFORE:
      return "bought before";
    case v1::REASON_SIMILAR_TASTE:
      return "similar taste to " + name(explanation.session_item_id());
    case v1::REASON_SIMILAR_ATTRIBUTES:
      return "similar to " + name(explanation.session_item_id()) + ", going by attributes";
    case v1::REASON_PINNED:
      return "pinned";
    case v1::REASON_NEW_PRODUCT:
      return "a new product";
    case v1::REASON_GRAPH_PATH: {
      std::string text;
      const char* verb = explanation.relation() == v1::RELATION_BOUGHT_TOGETHER   ? "bought "
                         : explanation.relation() == v1::RELATION_CARTED_TOGETHER ? "carted "
                                                                                  : "viewed ";
      const auto& path = explanation.path();
      for (int i = path.size(); i-- > 0;) {
        absl::StrAppend(&text, text.empty() ? "" : ", which was ", verb, path[i].count(), "× with ",
                        name(i == 0 ? explanation.session_item_id() : path[i - 1].item_id()));
      }
      return text;
    }
    default:
      return "recently popular";
  }
}

}  // namespace spare
