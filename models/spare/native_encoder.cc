#include "models/spare/native_encoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/nn/dense.h"
#include "models/nn/script.h"

namespace spare {
namespace {

// The names are the script's.
class Twin {
 public:
  explicit Twin(const Script& script)
      : q_(script.Values("q")),
        dimensions_(script.Values("w1").size() / q_.size()),
        w1_(dimensions_, script.Values("w1")),
        w2_(q_.size(), script.Values("w2")),
        w3_(dimensions_, script.Values("w3"), script.Values("b2")),
        positions_(script.Values("positions")),
        scale_(script.Values("scale").at(0)),
        from_first_(script.IsOn("from_first")) {}

  void operator()(std::span<const float> vectors, std::span<float> summed) const {
    thread_local std::vector<float> placed;
    thread_local std::vector<float> context;
    thread_local std::vector<float> gates;
    const size_t length = vectors.size() / dimensions_;
    const size_t width = w1_.width();
    const auto sum_with = [&](const auto& weight_of) {
      std::ranges::fill(summed, 0);
      for (size_t i = 0; i < length; ++i) {
        const float weight = weight_of(i);
        for (size_t d = 0; d < dimensions_; ++d) summed[d] += weight * vectors[i * dimensions_ + d];
      }
    };

    sum_with([&](size_t /*event*/) { return 1 / static_cast<float>(length); });
    w3_.Apply(summed, dimensions_, context);
    w1_.Apply(vectors, dimensions_, placed);
    for (size_t i = 0; i < length; ++i) {
      const float* position = &positions_[(from_first_ ? i : length - 1 - i) * q_.size()];
      for (size_t a = 0; a < q_.size(); ++a) placed[i * width + a] += position[a];
    }
    ApplyTanh(placed);
    w2_.Apply(placed, width, gates);
    // sigmoid(x) = (1 + tanh(x / 2)) / 2.
    for (size_t i = 0; i < length; ++i) {
      for (size_t a = 0; a < width; ++a)
        gates[i * width + a] = (gates[i * width + a] + context[a]) / 2;
    }
    ApplyTanh(gates);
    const float q_sum = std::reduce(q_.begin(), q_.end());
    sum_with([&](size_t i) {
      return std::transform_reduce(q_.begin(), q_.end(), &gates[i * width], q_sum) / 2;
    });
    const float square =
        std::transform_reduce(summed.begin(), summed.end(), summed.begin(), 1e-12F);
    for (const float factor = scale_ / std::sqrt(square); float& value : summed) value *= factor;
  }

 private:
  std::vector<float> q_;
  size_t dimensions_;
  Dense w1_;
  Dense w2_;
  Dense w3_;
  std::vector<float> positions_;
  float scale_;
  bool from_first_;
};

}  // namespace

EncoderTwin MakeNativeEncoder(const Script& encoder) { return Twin(encoder); }

}  // namespace spare
