#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>

// What rankers' features are written with. Each feature is scaled to about unit range.
namespace spare {

// One candidate's features, by name. `kNames` is an array of them.
template <const auto& kNames>
class FeatureRow {
 public:
  // A feature's place in a row, found when compiling. A name that is not listed does not compile.
  struct Name {
    consteval Name(const char* name) {  // NOLINT(google-explicit-constructor)
      while (kNames.at(place) != name) ++place;
    }
    size_t place = 0;
  };

  FeatureRow(std::span<float> rows, size_t row) : values_(&rows[row * kNames.size()]) {}
  float& operator[](Name name) const { return values_[name.place]; }

 private:
  float* values_;
};

inline float Flag(bool value) { return value ? 1 : 0; }

// `count` is a whole number, and mostly a small one.
float LogCount(auto count) {
  const auto compute = [](auto number) { return std::log(1 + static_cast<float>(number)) / 2; };
  static const auto kSmall = [&] {
    std::array<float, 256> logs{};
    for (size_t i = 0; i < logs.size(); ++i) logs[i] = compute(i);
    return logs;
  }();
  const auto whole = static_cast<size_t>(count);
  return whole < kSmall.size() ? kSmall[whole] : compute(count);
}

// Strengths and chances span orders of magnitude.
inline float Spread(float small) { return 1.5F * std::sqrt(std::sqrt(small)); }

}  // namespace spare
