#pragma once

#include <cstddef>
#include <string_view>

namespace spare {

// Hears how training is going. This base class ignores it.
class Progress {
 public:
  virtual ~Progress() = default;

  // A phase of `steps` calls to Step begins.
  virtual void Begin(std::string_view /*phase*/, size_t /*steps*/) {}
  virtual void Step(float /*loss*/) {}
  virtual void End() {}
};

}  // namespace spare
