#pragma once

#include <cstddef>

#include "core/catalog.h"
#include "core/sessions.h"

namespace spare {

struct Overlap {
  size_t telling = 0;  // Sessions with enough different items that a match is hardly ever chance.
  size_t matched = 0;  // Those of them that are the start of a training session, or all of one.
  size_t matched_end = 0;  // From this session on, none is the first to match a training session.

  // Shoppers do repeat each other's paths, so a few matches mean nothing.
  bool IsSuspect() const { return matched * 10 > telling && matched >= 3; }
};

// Looks for the sessions of a test log among those that a model learned from.
Overlap FindOverlap(const Catalog& test_catalog, const Sessions& test,
                    const Catalog& training_catalog, const Sessions& training);

}  // namespace spare
