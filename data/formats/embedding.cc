#include "data/formats/embedding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/hash.h"

namespace spare {
namespace {

constexpr std::string_view kPrefix = "embedding:";
constexpr size_t kLeastNumbers = 8;

}  // namespace

// A longer list is folded with random signs, a count sketch, which keeps cosines to about 0.1.
std::string PackEmbedding(std::string_view text) {
  if (text.size() < 2 * kLeastNumbers || text.find_first_of("[{(-0123456789") != 0) return "";
  std::array<double, kEmbeddingSize> sums = {};
  size_t count = 0;
  size_t fine = 0;
  size_t coarse = 0;
  size_t rises = 0;
  double previous = 0;
  for (const std::string_view part :
       absl::StrSplit(text, absl::ByAnyChar("[]{}(),;| \r\n"), absl::SkipEmpty())) {
    double number = 0;
    if (!absl::SimpleAtod(part, &number) || !std::isfinite(number)) return "";
    if (number != 0) ++(part.size() - std::min(part.find('.'), part.size()) > 3 ? fine : coarse);
    if (count > 0 && number > previous) ++rises;
    previous = number;
    sums[count % kEmbeddingSize] += Mix(count + 1) % 2 == 0 ? number : -number;
    ++count;
  }
  if (count < kLeastNumbers || fine <= coarse || rises == 0 || rises == count - 1) return "";
  double largest = 1e-300;
  for (const double sum : sums) largest = std::max(largest, std::abs(sum));
  std::string bytes;
  for (const double sum : std::span(sums).first(std::min(count, kEmbeddingSize)))
    bytes += static_cast<char>(std::isfinite(largest) ? std::lround(127 * (sum / largest)) : 0);
  return absl::StrCat(kPrefix, absl::Base64Escape(bytes));
}

bool IsPackedEmbedding(std::string_view value) { return value.starts_with(kPrefix); }

size_t AddEmbedding(std::string_view value, std::span<float> sum) {
  std::string bytes;
  if (!absl::Base64Unescape(value.substr(kPrefix.size()), &bytes) || bytes.size() > sum.size())
    return 0;
  const auto number = [&](size_t i) { return static_cast<float>(static_cast<int8_t>(bytes[i])); };
  float squares = 0;
  for (size_t i = 0; i < bytes.size(); ++i) squares += number(i) * number(i);
  if (squares == 0) return 0;
  for (size_t i = 0; i < bytes.size(); ++i) sum[i] += number(i) / std::sqrt(squares);
  return bytes.size();
}

}  // namespace spare
