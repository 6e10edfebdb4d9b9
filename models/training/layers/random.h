#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <cstdint>
#include <random>

namespace spare {

// One learner's source of randomness. It touches no global state, so a seed decides the model.
class Random {
 public:
  Random(uint32_t seed, at::Device device);

  std::mt19937_64& engine() { return engine_; }

  // A whole number from 0 up to, and not including, `count`.
  size_t Below(size_t count) {
    return std::uniform_int_distribution<size_t>(0, count - 1)(engine_);
  }

  // Floats between -spread and spread, on the device.
  at::Tensor Uniform(at::IntArrayRef shape, double spread);

  // Zeroes each element with probability `rate`, and scales the rest to keep the mean.
  at::Tensor Dropout(const at::Tensor& values, double rate);

 private:
  std::mt19937_64 engine_;
  at::Generator generator_;
  at::Device device_;
};

}  // namespace spare
