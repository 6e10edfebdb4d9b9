#include <algorithm>
#include <fstream>
#include <iostream>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "cli/commands/command.h"
#include "cli/flags/shared_flags.h"
#include "cli/output/output.h"
#include "core/catalog.h"
#include "core/status.h"
#include "core/text.h"
#include "graph/item_graph.h"
#include "nlohmann/json.hpp"
#include "recommend/version.h"

namespace spare {
namespace {

// A spreadsheet would run a cell that starts like a formula, so such an id gets an apostrophe.
// So does one that starts with an apostrophe, which makes the rule easy to undo.
std::string CsvCell(std::string_view id) {
  const bool guarded = id.find_first_of("=+-@\t\r'") == 0;
  return absl::StrCat(guarded ? "\"'" : "\"", absl::StrReplaceAll(id, {{"\"", "\"\""}}), "\"");
}

class Graph : public Command {
 public:
  std::vector<Flag> Flags() override {
    return {StoreFlag(store_),
            {"--model-version", &version_, "A version other than the current one"},
            {"--item", &item_, "Show this item's neighbours, and the paths to them"},
            {"--out", &out_, "Write all edges to this CSV file"},
            JsonFlag(json_)};
  }

  absl::Status Run() override {
    const Store store(store_);
    SPARE_ASSIGN_OR_RETURN(version_, VersionOrCurrent(store, version_));
    SPARE_ASSIGN_OR_RETURN(Version stored,
                           ReadVersion(store, version_, [](std::string_view component) {
                             return IsOfItems(component) || component == "graph";
                           }));
    if (!stored.artifacts.graph)
      return BadInput("the model ", stored.training.model(), " has no item graph");
    catalog_ = std::move(stored.items);
    if (stored.snapshot != nullptr) {
      stored.snapshot->Describe(catalog_);
      item_ = std::string(stored.snapshot->ProductOf(item_));
    }
    graph_ = *std::move(stored.artifacts.graph);

    if (!out_.empty()) SPARE_RETURN_IF_ERROR(WriteEdges());
    if (!item_.empty()) return PrintItem();
    PrintSummary();
    return absl::OkStatus();
  }

 private:
  void PrintSummary() const {
    size_t edges = 0;
    size_t isolated = 0;
    for (ItemIndex item = 0; item < graph_.items(); ++item) {
      edges += graph_.Edges(item).size();
      isolated += graph_.links()[item].empty() ? 1 : 0;
    }
    const size_t links = graph_.links().values().size();
    const auto items = static_cast<double>(graph_.items());
    const double sparsity = 1 - static_cast<double>(edges) / (items * items);
    if (json_) {
      PrintJson({{"version", version_},
                 {"items", graph_.items()},
                 {"edges", edges},
                 {"links", links},
                 {"shortcuts", edges - links},
                 {"isolated_items", isolated},
                 {"sparsity", sparsity}});
      return;
    }
    PrintColumns(std::vector<std::vector<std::string>>{
        {"version", version_},
        {"items", absl::StrFormat("%d, of which %d have no edge", graph_.items(), isolated)},
        {"edges",
         absl::StrFormat("%d: %d direct links and %d shortcuts", edges, links, edges - links)},
        {"sparsity", absl::StrFormat("%.4f%% of pairs have no edge", 100 * sparsity)},
    });
  }

  absl::Status PrintItem() const {
    const std::optional<ItemIndex> item = catalog_.Find(item_);
    if (!item) return BadInput("the model does not know ", Quoted(item_));
    Json json = {{"version", version_}, {"item_id", item_}, {"neighbours", Json::array()}};
    std::vector<std::vector<std::string>> table = {
        {"neighbour", "strength", "path (times viewed together)"}};
    for (const ItemGraph::Edge& edge : graph_.Edges(*item)) {
      Json path;
      std::string text = item_;
      for (const Link& step : graph_.Path(*item, edge)) {
        path.push_back({{"item_id", catalog_.id(step.item)}, {"count", step.together}});
        absl::StrAppend(&text, " -(", step.together, ")- ", catalog_.id(step.item));
      }
      const std::string& id = catalog_.id(edge.item());
      json["neighbours"].push_back(
          {{"item_id", id}, {"strength", edge.strength()}, {"path", path}});
      table.push_back({id, absl::StrFormat("%.4f", edge.strength()), text});
    }
    json_ ? PrintJson(json) : PrintColumns(table);
    return absl::OkStatus();
  }

  absl::Status WriteEdges() const {
    std::ofstream file(out_);
    file << "from,to,strength,steps,count\n";
    for (ItemIndex item = 0; item < graph_.items() && file; ++item) {
      const std::string from = CsvCell(catalog_.id(item));
      for (const ItemGraph::Edge& edge : graph_.Edges(item)) {
        file << absl::StreamFormat("%s,%s,%.6g,%d,%d\n", from, CsvCell(catalog_.id(edge.item())),
                                   edge.strength(), graph_.Path(item, edge).size(),
                                   edge.link == nullptr ? 0 : edge.link->together);
      }
    }
    file.close();
    return file ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot write " + Printable(out_));
  }

  std::string store_;
  std::string version_;
  std::string item_;
  std::string out_;
  bool json_ = false;
  Catalog catalog_;
  ItemGraph graph_;
};

}  // namespace

std::unique_ptr<Command> MakeGraph() { return std::make_unique<Graph>(); }

}  // namespace spare
