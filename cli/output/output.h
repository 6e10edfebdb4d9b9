#pragma once

#include <span>
#include <string>

#include "absl/time/time.h"
#include "nlohmann/json_fwd.hpp"
#include "spare/store/v1/version.pb.h"
#include "spare/v1/recommender.pb.h"

namespace spare {

using Json = nlohmann::ordered_json;

// To standard output, on one line.
void PrintJson(const Json& json);

// With the protos' own field names, and empty lists kept.
Json ProtoJson(const google::protobuf::Message& message);

// Prints rows to standard output in aligned columns. The cells may hold users' text.
void PrintColumns(std::span<const std::vector<std::string>> rows);

// Prints a reply's items, with `attributes` beside them and any explanations.
void PrintItems(const v1::RecommendResponse& reply, std::span<const std::string> attributes,
                const std::function<std::string(const std::string&)>& name);

// A line for each strategy that lacks some of the data that it needs.
std::string FallbacksText(const store::v1::Training& training);

std::string IndexText(const store::v1::Training& training);

}  // namespace spare
