#include "catalog/content.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "catalog/words.h"
#include "core/hash.h"
#include "data/formats/embedding.h"

namespace spare {
namespace {

using Kind = Content::Term::Kind;

// These bound the work for one item.
constexpr size_t kTermsOfAttribute = 24;
constexpr size_t kBytesOfAttribute = 1024;

constexpr size_t kBuckets = 24;
constexpr size_t kBitsOfBucket = 8;

// FNV-1a, without regard to the case of ASCII letters.
uint64_t HashOf(std::string_view text, uint64_t hash = 0xcbf29ce484222325) {
  for (const char byte : text)
    hash = (hash ^ static_cast<unsigned char>(absl::ascii_tolower(byte))) * 0x100000001b3;
  return Mix(hash);
}

bool IsProse(std::string_view name) {
  return std::ranges::any_of(std::array{"name", "title", "description"}, [&](const char* ending) {
    return absl::EndsWithIgnoreCase(name, ending) && !absl::StartsWithIgnoreCase(name, "brand") &&
           !absl::StartsWithIgnoreCase(name, "category") &&
           !absl::StartsWithIgnoreCase(name, "option");
  });
}

// Returns the hash of its first whole value, or 0.
uint64_t AddTerms(std::string_view name, std::string_view text, Content& content) {
  std::vector<Content::Term>& terms = content.terms;
  const size_t most = terms.size() + kTermsOfAttribute;
  const auto add = [&](uint64_t hash, float weight, Kind kind) {
    if (terms.size() < most && std::ranges::count(terms, hash, &Content::Term::hash) == 0)
      terms.push_back({hash, weight, kind});
    return terms.size() < most;
  };
  if (IsProse(name)) {
    ForEachWord(text, [&](std::string_view word) { return add(HashOf(word), 0.5F, Kind::kWord); });
    return 0;
  }
  const uint64_t attribute = HashOf(name);
  uint64_t first = 0;
  for (std::string_view value :
       absl::StrSplit(text, Catalog::kValueSeparator, absl::SkipWhitespace())) {
    value = absl::StripAsciiWhitespace(value);
    double number = 0;
    const bool is_number = absl::SimpleAtod(value, &number) && std::isfinite(number);
    if (is_number && absl::EndsWithIgnoreCase(name, "price")) {
      if (number > 0)
        add(Mix(attribute + std::lround(std::log(number) / std::log(1.5))), 0.5F, Kind::kValue);
    } else if (!is_number || number == std::floor(number)) {  // Fractions are equal only by chance.
      add(HashOf(value, attribute), 1, Kind::kValue);
      if (first == 0) first = HashOf(value, attribute);
      if (is_number) continue;
      ForEachWord(value, [&](std::string_view word) {
        return add(HashOf(word, attribute), 0.5F, Kind::kValue);
      });
    }
  }
  return first;
}

// Returns how many of the numbers are in use.
size_t SumEmbeddings(const Attributes& attributes, std::vector<float>& sum) {
  size_t size = 0;
  for (const auto& [name, text] : attributes) {
    if (!IsPackedEmbedding(text)) continue;
    sum.resize(kEmbeddingSize);
    size = std::max(size, AddEmbedding(text, sum));
  }
  return size;
}

}  // namespace

AttributesOfItem AttributesIn(const Catalog& catalog) {
  return [&catalog](ItemIndex item) {
    Attributes attributes;
    for (const auto& [name, values] : catalog.attributes()) {
      if (!values[item].empty()) attributes.emplace_back(name, values[item]);
    }
    return attributes;
  };
}

ContentReader::ContentReader(size_t items, const AttributesOfItem& attributes_of) {
  constexpr size_t kSample = 4000;
  float count = 0;
  for (size_t item = 0; item < items; item += 1 + items / kSample)
    count += SumEmbeddings(attributes_of(static_cast<ItemIndex>(item)), mean_) > 0 ? 1 : 0;
  for (float& value : mean_) value /= count + 1;
}

void ContentReader::Read(const Attributes& attributes, Content& content) const {
  content.terms.clear();
  content.embedding.clear();
  content.category = content.brand = 0;
  content.price = 0;
  size_t finest = kCategoryNames.size();
  for (const auto& [name, whole] : attributes) {
    if (IsPackedEmbedding(whole) || whole.starts_with("http")) continue;
    const std::string_view text = whole.substr(0, kBytesOfAttribute);
    const uint64_t value = AddTerms(name, text, content);
    const auto is = [&](std::string_view usual) { return absl::EqualsIgnoreCase(name, usual); };
    const size_t rank = std::ranges::find_if(kCategoryNames, is) - kCategoryNames.begin();
    if (rank < finest && value != 0) std::tie(finest, content.category) = std::pair(rank, value);
    if (is("brand")) content.brand = value;
    if (is("price") && !(absl::SimpleAtof(text, &content.price) && std::isfinite(content.price)))
      content.price = 0;
  }

  std::vector<float>& embedding = content.embedding;
  const size_t size = mean_.empty() ? 0 : SumEmbeddings(attributes, embedding);
  if (size == 0) return embedding.clear();
  std::ranges::transform(embedding, mean_, embedding.begin(), std::minus());
  const float length =
      std::sqrt(std::inner_product(embedding.begin(), embedding.end(), embedding.begin(), 1e-12F));
  for (float& value : embedding) value /= length;
  for (uint64_t bucket = 0; bucket < kBuckets; ++bucket) {
    uint64_t signs = bucket + 1;
    for (uint64_t bit = 0; bit < kBitsOfBucket; ++bit)
      signs = 2 * signs + (embedding[Mix(1 + bucket * kBitsOfBucket + bit) % size] > 0 ? 1 : 0);
    content.terms.push_back({Mix(signs), 0.25F, Kind::kBucket});
  }
}

}  // namespace spare
