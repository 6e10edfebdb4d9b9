#include "models/spare/encoder.h"

#include <ATen/ops/full.h>

#include "models/spare/spare.h"
#include "scoring/tensors.h"

namespace spare {
namespace {

constexpr char kSource[] =
#include "models/spare/encoder.torchscript.inc"
    ;

}  // namespace

void SessionBatch::Add(Session session) {
  const Session read = Newest(session, kMaxEvents);
  for (int64_t age = std::ssize(read); const ItemIndex item : read) {
    items_.push_back(item);
    sessions_.push_back(std::ssize(lengths_));
    ages_.push_back(--age);
  }
  lengths_.push_back(std::ssize(read));
}

at::Tensor SessionBatch::Encode(const Script& encoder, const at::Tensor& vectors) const {
  const at::Device device = encoder.device();
  return encoder.Run("encode", {vectors, AsTensor(lengths_, device), AsTensor(sessions_, device),
                                AsTensor(ages_, device)});
}

Script NewEncoder(const Settings& settings, Random& random, at::Device device) {
  constexpr double kSpread = 0.1;
  const auto dimensions = static_cast<int64_t>(settings.Count("dimensions"));
  const auto width = static_cast<int64_t>(settings.Count("attention"));
  return {"Encoder",
          kSource,
          {{"positions", random.Uniform({kMaxEvents, width}, kSpread)},
           {"w1", random.Uniform({dimensions, width}, kSpread)},
           {"w2", random.Uniform({width, width}, kSpread)},
           {"w3", random.Uniform({dimensions, width}, kSpread)},
           {"b2", random.Uniform({width}, kSpread)},
           {"q", random.Uniform({width, 1}, kSpread)}},
          {{"scale", at::full({}, settings.Number("w_z"))}},
          device};
}

}  // namespace spare
