// Times the search for the top 100 on one core, when it is asked to.
//
// Usage: scoring_bench ITEMS.f32 QUERIES.f32 STARTS.i32 DIMENSIONS FOUND.i32. Each query has as
// many starts as any other. Each line of standard input is "best|avx2 BATCH WIDTH", and a width of
// -1 is exact. It writes the items that it found to the last file, and then a line of JSON.

#include <iostream>

#include "absl/log/absl_check.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "bench/machine.h"
#include "hwy/targets.h"
#include "search/kernels.h"
#include "search/list_builder.h"
#include "storage/versions/component.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

constexpr size_t kTop = 100;

template <typename T>
std::vector<T> ReadValues(const std::string& path) {
  return Component::ValuesOf<T>({.owned = ReadFile(path).value()});
}

void Serve(const ItemVectors& items, const ItemVectors& asked, std::span<const ItemIndex> starts,
           const std::string& out) {
  const std::unique_ptr<Scorer> exact = MakeInt8Scorer(items);
  NeighbourLists lists;
  std::unique_ptr<Scorer> indexed;
  const int64_t supported = hwy::SupportedTargets();
  std::string instructions;
  for (int batch = 0, width = 0; std::cin >> instructions >> batch >> width;) {
    hwy::SetSupportedTargetsForTest(instructions == "avx2" ? supported & ~(HWY_AVX2 - 1)
                                                           : supported);
    if (width >= 0 && indexed == nullptr) {
      lists = ListBuilder(items, 1, 1).All();
      indexed = MakeListScorer(items, lists);
    }
    lists.width = width;
    std::vector<ScoreQuery> queries(asked.size());
    const size_t each = starts.size() / asked.size();
    for (ItemIndex q = 0; q < asked.size(); ++q)
      queries[q] = {.vector = asked[q], .k = kTop, .starts = starts.subspan(q * each, each)};
    std::vector<ItemIndex> found;
    found.reserve(queries.size() * kTop);

    const absl::Time start = absl::Now();
    for (size_t first = 0; first + batch <= queries.size(); first += batch) {
      const auto rankings =
          (width >= 0 ? indexed : exact)->TopK(std::span(queries).subspan(first, batch));
      for (const Ranking& ranking : rankings.value()) {
        for (const ScoredItem& scored : ranking) found.push_back(scored.item);
      }
    }
    const double took = absl::ToDoubleMicroseconds(absl::Now() - start);

    ABSL_CHECK_OK(WriteFileDurably(
        out, {reinterpret_cast<const char*>(found.data()), found.size() * sizeof(ItemIndex)}));
    std::cout << absl::StreamFormat(
                     R"({"instructions": "%s", "us": %f, "multiply_us": %f, "read_us": %f})",
                     kernels::InstructionSet(), took / static_cast<double>(queries.size()),
                     static_cast<double>(items.values.size()) / MultiplyRate(),
                     MicrosecondsToRead(items.values.size() + 8 * items.size()))
              << "\n"
              << std::flush;
  }
}

}  // namespace
}  // namespace spare

int main(int argc, char** argv) {
  if (argc != 6) return 2;
  const size_t dimensions = std::stoul(argv[4]);
  spare::Serve({dimensions, spare::ReadValues<float>(argv[1])},
               {dimensions, spare::ReadValues<float>(argv[2])},
               spare::ReadValues<spare::ItemIndex>(argv[3]), argv[5]);
}
