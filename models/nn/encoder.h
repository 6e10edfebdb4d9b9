#pragma once

#include <memory>
#include <span>

#include "models/artifacts.h"

namespace spare {

// Turns sessions into vectors on the CPU. Safe to call from several threads. It throws on failure.
class Encoder {
 public:
  virtual ~Encoder() = default;

  // `inputs` has a row for each event of each session, in order. `vectors` gets one for each
  // session.
  virtual void Encode(std::span<const Session> sessions, std::span<const float> inputs,
                      std::span<float> vectors) const = 0;
};

// Each throws if the network is not of its kind.
using MakeEncoder = std::unique_ptr<Encoder> (*)(const Network& network);

// Runs the network's TorchScript, so it serves any encoder. A model may bring a native one too.
std::unique_ptr<Encoder> MakeScriptEncoder(const Network& network);

}  // namespace spare
