#include "models/nn/encoder.h"

#include <c10/core/InferenceMode.h>

#include "models/nn/session_batch.h"
#include "search/tensors.h"

namespace spare {
namespace {

class ScriptEncoder : public Encoder {
 public:
  explicit ScriptEncoder(const Network& network) : script_(network, at::kCPU) {}

  void Encode(std::span<const Session> sessions, std::span<const float> inputs,
              std::span<float> vectors) const override {
    const SessionBatch batch(sessions);
    const c10::InferenceMode no_gradients;
    const at::Tensor rows = AsTensor(inputs, at::kCPU).view({std::ssize(batch.items()), -1});
    const at::Tensor output = batch.Encode(script_, rows);
    std::ranges::copy(Elements<float>(output), vectors.begin());
  }

 private:
  Script script_;
};

}  // namespace

std::unique_ptr<Encoder> MakeScriptEncoder(const Network& network) {
  return std::make_unique<ScriptEncoder>(network);
}

}  // namespace spare
