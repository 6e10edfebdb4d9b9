#include "models/spare/native_encoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/nn/dense.h"

namespace spare {
namespace {

// The names are the script's.
class NativeEncoder : public Encoder {
 public:
  explicit NativeEncoder(const Network& network)
      : q_(network.weights.at("q").values),
        dimensions_(network.weights.at("w1").values.size() / q_.size()),
        w1_(dimensions_, network.weights.at("w1").values),
        w2_(q_.size(), network.weights.at("w2").values),
        w3_(dimensions_, network.weights.at("w3").values, network.weights.at("b2").values),
        positions_(network.weights.at("positions").values),
        scale_(network.weights.at("scale").values.at(0)),
        from_first_(std::ranges::count(network.switches, "from_first") > 0) {}

  void Encode(std::span<const Session> sessions, std::span<const float> inputs,
              std::span<float> vectors) const override {
    for (size_t s = 0; s < sessions.size(); ++s) {
      EncodeOne(inputs.first(sessions[s].size() * dimensions_),
                vectors.subspan(s * dimensions_, dimensions_));
      inputs = inputs.subspan(sessions[s].size() * dimensions_);
    }
  }

 private:
  void EncodeOne(std::span<const float> vectors, std::span<float> summed) const {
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

std::unique_ptr<Encoder> MakeNativeEncoder(const Network& network) {
  return std::make_unique<NativeEncoder>(network);
}

}  // namespace spare
