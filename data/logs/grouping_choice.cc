#include "data/logs/grouping_choice.h"

#include <algorithm>
#include <utility>

#include "core/status.h"
#include "core/text.h"
#include "data/formats/values.h"

namespace spare {
namespace {

std::string FlagFor(const Grouping& grouping) {
  return absl::StrCat(grouping.kind == Grouping::Kind::kUser ? kUserRole.flag : kSessionRole.flag,
                      " ", Quoted(grouping.name));
}

}  // namespace

void GroupingChoice::EndTable() {
  if (tables_.empty()) return;
  Table& table = tables_.back();
  for (size_t c = 0; c < table.filled.size(); ++c)
    in_file_[table.candidates[c].name] += table.filled[c];
  table.filled.clear();
  if (table.rows == 0) tables_.pop_back();  // Its choice did not matter.
}

// A JSON key that first appears late was empty on the rows before it.
void GroupingChoice::StartFile() {
  EndTable();
  for (const auto& [name, filled] : std::exchange(in_file_, {})) {
    counted_[name].rows += rows_in_file_;
    counted_[name].filled += filled;
  }
  rows_in_file_ = 0;
}

size_t GroupingChoice::Choose(std::span<const Grouping> candidates) {
  EndTable();
  tables_.push_back({{candidates.begin(), candidates.end()},
                     Best(candidates),
                     std::vector<size_t>(candidates.size())});
  return tables_.back().chosen;
}

void GroupingChoice::Count(RowSink::Row row) {
  ++rows_in_file_;
  Table& table = tables_.back();
  ++table.rows;
  for (size_t c = 0; c < table.candidates.size(); ++c)
    table.filled[c] += IsNull(table.candidates[c].source.In(row)) ? 0 : 1;
}

double GroupingChoice::ShareOf(const Grouping& grouping) const {
  const auto found = fills_.find(grouping.name);
  if (found == fills_.end() || found->second.rows == 0) return 1;
  return static_cast<double>(found->second.filled) / static_cast<double>(found->second.rows);
}

// A session's own id need only be on half of the rows. An order's or a user's gives way to any
// column that explains clearly more of them.
size_t GroupingChoice::Best(std::span<const Grouping> candidates) const {
  double most = 0.5;
  for (const Grouping& candidate : candidates) most = std::max(most, ShareOf(candidate) - 0.02);
  const auto best = std::ranges::find_if(candidates, [&](const Grouping& candidate) {
    return ShareOf(candidate) >= (candidate.kind == Grouping::Kind::kSession ? 0.5 : most);
  });
  return best == candidates.end() ? 0 : best - candidates.begin();
}

std::string GroupingChoice::Emptiness(const Grouping& grouping) const {
  const Fill& fill = fills_.at(grouping.name);
  return absl::StrCat("the column ", Quoted(grouping.name), " is empty on ",
                      fill.rows - fill.filled, " of the ", fill.rows, " rows that have an item");
}

std::string GroupingChoice::Review() {
  StartFile();
  fills_ = std::exchange(counted_, {});
  for (const Table& table : tables_) {
    const size_t best = Best(table.candidates);
    if (best == table.chosen) continue;
    const std::string cause =
        absl::StrCat(Emptiness(table.candidates[table.chosen]), "; group them into sessions with ",
                     FlagFor(table.candidates[best]));
    tables_.clear();
    return cause;
  }
  return "";
}

absl::Status GroupingChoice::Check() const {
  for (const Table& table : tables_) {
    const Grouping& chosen = table.candidates[table.chosen];
    if (!chosen.is_given && ShareOf(chosen) < 0.5) {
      return BadInput(Emptiness(chosen),
                      "; name another with --session-column or --user-column, or ",
                      "drop those rows with ", FlagFor(chosen));
    }
    for (const Grouping& other : std::span(table.candidates).subspan(table.chosen + 1)) {
      if (other.rank != chosen.rank || ShareOf(other) < 0.5) continue;
      const ColumnRole& role = chosen.kind == Grouping::Kind::kUser ? kUserRole : kSessionRole;
      return BadInput("both ", Quoted(chosen.name), " and ", Quoted(other.name), " could be the ",
                      role.what, " column; choose with ", role.flag);
    }
  }
  return absl::OkStatus();
}

}  // namespace spare
