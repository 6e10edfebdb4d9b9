#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "catalog/content.h"
#include "core/rows.h"
#include "core/sessions.h"
#include "graph/links.h"
#include "search/item_vectors.h"

namespace spare {

// recommend/version_io.cc names the fields too.
struct ItemFacts {
  int32_t category;  // The places of those terms in the vocabulary, or -1.
  int32_t brand;
  float price;  // 0 if it has none.
};

// An item's content in the terms of one version. Its words and its values are each a unit vector of
// TF-IDF weights, whose indexes are places in the vocabulary.
struct ItemContent {
  std::span<const ScoredItem> words;
  std::span<const ScoredItem> values;
  ItemFacts facts;
  std::span<const float>
      embedding;  // Empty if the version has none, and zero if the item has none.
};

// The content of some items.
struct ContentRows {
  size_t size() const { return facts.size(); }
  ItemContent operator[](ItemIndex item) const {
    return {words[item], values[item], facts[item],
            embeddings.values.empty() ? std::span<const float>() : embeddings[item]};
  }

  Rows<ScoredItem> words;
  Rows<ScoredItem> values;
  std::vector<ItemFacts> facts;
  ItemVectors embeddings;
};

// The terms that at least two of a catalogue's items share.
struct Vocabulary {
  // Appends an item to `rows`.
  void Encode(const Content& content, ContentRows& rows) const;

  std::vector<uint64_t> hashes;  // Ascending.
  std::vector<float> rarities;   // The logarithm of all items over those that have the term.
  std::vector<float> mean_embedding;
};

// What the second stage knows of what the items are.
struct ContentTable {
  // For all of the catalogue's items. Its vocabulary is empty if they share nothing.
  static ContentTable Of(const Catalog& catalog);

  bool empty() const { return vocabulary.hashes.empty(); }

  // Sets the last three members, for the items of `history`.
  void Count(const Catalog& catalog, const History& history, int threads);

  Vocabulary vocabulary;
  ContentRows items;
  Rows<ScoredItem> neighbours;  // Each item's nearest by content, with weights of up to 1.

  // By the place of a category's term.
  Rows<Link> category_links;
  std::vector<float> category_sessions;
};

}  // namespace spare
