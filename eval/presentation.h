#pragma once

#include <span>
#include <string>

#include "eval/evaluate.h"
#include "eval/strategy_evaluation.h"
#include "nlohmann/json_fwd.hpp"
#include "spare/v1/recommender.pb.h"

// An evaluation in the forms that users see.
namespace spare {

// One of an evaluation's sets of examples, with its names in JSON and in tables.
struct Part {
  const char* key;
  const char* label;
  Accuracy Evaluation::* accuracy;
};

// All examples first.
std::span<const Part> Parts();

// As docs/evaluation.md describes it.
nlohmann::ordered_json ToJson(const Evaluation& evaluation);

v1::HeldOut ToHeldOut(const Evaluation& evaluation);

// A row for each evaluation, in percent at `cutoff`, for the next click and for discovery.
std::string ComparisonTable(std::span<const Evaluation> evaluations, int cutoff);

// One evaluation in full: a row for each cut-off and each part of the examples.
std::string DetailTable(const Evaluation& evaluation);

// What a part of an evaluation is called. A log of orders has no clicks.
std::string LabelOf(const Part& part, const Evaluation& evaluation);

// For each task, its question and then a row for the system and each baseline.
std::string RecallTable(std::span<const TaskResult> results);
nlohmann::ordered_json ToJson(const TaskResult& result);

// Why an item was recommended, in a few words. `name` gives what to call an item id.
std::string Because(const v1::Explanation& explanation,
                    const std::function<std::string(const std::string&)>& name);

}  // namespace spare
