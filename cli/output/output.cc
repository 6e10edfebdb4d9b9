#include "cli/output/output.h"

#include <algorithm>
#include <iostream>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "core/text.h"
#include "eval/presentation.h"
#include "google/protobuf/json/json.h"
#include "nlohmann/json.hpp"
#include "recommend/strategies.h"

namespace spare {
namespace {

size_t Characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

}  // namespace

void PrintJson(const Json& json) {
  std::cout << json.dump(-1, ' ', false, Json::error_handler_t::replace) << "\n" << std::flush;
}

Json ProtoJson(const google::protobuf::Message& message) {
  std::string text;
  ABSL_CHECK_OK(
      google::protobuf::json::MessageToJsonString(message, &text,
                                                  {.always_print_fields_with_no_presence = true,
                                                   .preserve_proto_field_names = true,
                                                   .unquote_int64_if_possible = true}));
  return Json::parse(text);
}

void PrintColumns(std::span<const std::vector<std::string>> rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], Characters(Printable(row[i])));
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = Printable(row[i]);
      line += cell + std::string(widths[i] - Characters(cell) + 2, ' ');
    }
    std::cout << absl::StripTrailingAsciiWhitespace(line) << "\n";
  }
}

void PrintItems(const v1::RecommendResponse& reply, std::span<const std::string> attributes,
                const std::function<std::string(const std::string&)>& name) {
  std::vector<std::vector<std::string>> rows;
  for (const v1::RecommendedItem& item : reply.items()) {
    auto& row = rows.emplace_back();
    row = {absl::StrFormat("%3d", rows.size()), item.item_id(),
           absl::StrFormat("%7.2f", item.score())};
    for (const std::string& attribute : attributes) {
      row.push_back(item.attributes().contains(attribute) ? item.attributes().at(attribute) : "");
    }
    if (item.has_explanation() || item.source() == v1::SOURCE_POPULAR) {
      row.push_back(Because(item.explanation(), name));
    } else if (item.source() == v1::SOURCE_ATTRIBUTES) {
      row.emplace_back("a new product");
    } else if (item.source() == v1::SOURCE_PINNED) {
      row.emplace_back("pinned");
    }
  }
  PrintColumns(rows);
}

std::string FallbacksText(const store::v1::Training& training) {
  std::string text;
  for (const v1::StrategyInfo& info : training.strategies()) {
    if (!info.fallback().empty())
      absl::StrAppendFormat(&text, "  %-17s%s\n", NameOf(info.strategy()),
                            Printable(info.fallback()));
  }
  return text.empty() ? "" : "Some strategies lack data:\n" + text;
}

std::string IndexText(const store::v1::Training& training) {
  if (!training.has_index()) return "none; every item is scored";
  const store::v1::Index& index = training.index();
  if (index.clusters() > 0) return "an old kind, so every item is scored; train again for speed";
  return absl::StrFormat("neighbour lists, which find %.2f%% of an exact top 20",
                         100 * index.recall());
}

}  // namespace spare
