#pragma once

#include <set>
#include <string>

#include "gtest/gtest.h"
#include "hwy/targets.h"
#include "search/kernels.h"

namespace spare {

// Runs `test` with each instruction set that was compiled and that this processor has.
inline void OnEveryInstructionSet(const auto& test) {
  std::set<std::string> tested;
  for (int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) {
    hwy::SetSupportedTargetsForTest(left);  // The best of those left, if it was compiled.
    if (!tested.insert(kernels::InstructionSet()).second) continue;
    SCOPED_TRACE(kernels::InstructionSet());
    test();
  }
  hwy::SetSupportedTargetsForTest(0);
  EXPECT_GT(tested.size(), 1);
}

}  // namespace spare
