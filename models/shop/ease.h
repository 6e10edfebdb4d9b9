#pragma once

#include "core/rows.h"
#include "core/sessions.h"

namespace spare {

struct EaseOptions {
  size_t items;    // Only this many of the commonest take part. Time follows its cube.
  size_t weights;  // Each item keeps this many, the largest by size.
  float regularisation;
  float recency;  // A set counts exp(-recency * age), age being a fraction of the log.
  int threads;
};

// EASE (Steck 2019): for each item, how much it speaks for each other being in the same set. Each
// of `sets` holds distinct items. May throw, as LibTorch does.
Rows<ScoredItem> FitEase(const History& sets, const EaseOptions& options);

}  // namespace spare
