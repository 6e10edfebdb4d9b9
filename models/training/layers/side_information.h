#pragma once

#include "core/catalog.h"
#include "core/rows.h"
#include "models/training/layers/term.h"

namespace spare {

// The items' attributes as numbered pairs of an attribute and one of its values. A pair that only
// one item has, such as a name, says nothing about any other and is left out.
struct SideInformation {
  explicit SideInformation(const Catalog& catalog);

  // With the terms of the items' content as the pairs, words included.
  static SideInformation OfContent(const Catalog& catalog);

  size_t pairs = 0;
  Rows<Term> matrix;  // A row for each item, which takes the mean of its pairs.
};

}  // namespace spare
