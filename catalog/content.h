#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "core/catalog.h"

// What an item is, going by its attributes. Item vectors, the ranker's features and content
// neighbours are all made from this. Versions store its hashes, so a change to how terms are made
// would leave old versions knowing no word of a new product.
namespace spare {

// The names and texts of an item's attributes.
using Attributes = std::vector<std::pair<std::string_view, std::string_view>>;
using AttributesOfItem = std::function<Attributes(ItemIndex)>;

// `catalog` must outlive the result.
AttributesOfItem AttributesIn(const Catalog& catalog);

// The names of attributes that put products of one kind together, the finest first.
inline constexpr auto kCategoryNames = std::to_array<std::string_view>(
    {"subcategory", "sub_category", "aisle", "category", "product_type", "class", "department"});

struct Content {
  // Something that two items can share.
  struct Term {
    enum class Kind : uint8_t {
      kWord,    // Of a name or a description.
      kValue,   // Another attribute's value, a word of it, or a band of price.
      kBucket,  // Of an embedding's signs. Near embeddings share some.
    };

    uint64_t hash;
    float weight;  // Before its rarity is counted.
    Kind kind;
  };

  std::vector<Term> terms;  // Distinct.
  uint64_t category = 0;    // The hashes of those terms, or 0.
  uint64_t brand = 0;
  float price = 0;
  std::vector<float> embedding;  // A unit vector, or empty.
};

// Safe to call from several threads.
class ContentReader {
 public:
  // Embeddings of one model all point much the same way, so their mean is taken out.
  ContentReader(size_t items, const AttributesOfItem& attributes_of);
  explicit ContentReader(std::vector<float> mean_embedding) : mean_(std::move(mean_embedding)) {}

  const std::vector<float>& mean_embedding() const { return mean_; }

  // Replaces `content`, and reuses its memory.
  void Read(const Attributes& attributes, Content& content) const;

 private:
  std::vector<float> mean_;  // Empty if the items have no embeddings.
};

}  // namespace spare
