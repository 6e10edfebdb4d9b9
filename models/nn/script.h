#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/blobs.h"

namespace spare {

using NamedTensors = std::vector<std::pair<std::string, at::Tensor>>;

// A TorchScript module: the one definition of a network, which is both trained and served.
// Copies share the module. Run is safe to call from several threads. It throws on failure.
class Script {
 public:
  struct Attributes {
    NamedTensors parameters;
    NamedTensors constants;
    std::vector<std::pair<std::string, bool>> switches;
  };

  // `source` holds the methods, which read the attributes from `self`.
  Script(const std::string& name, std::string_view source, const Attributes& attributes,
         at::Device device);

  // Loads what Save wrote. TorchScript accepts damaged bytes, so they must have been verified.
  static absl::StatusOr<std::unique_ptr<Script>> Take(std::string_view name, Blobs& blobs,
                                                      at::Device device);

  at::Tensor Run(const std::string& method, const std::vector<at::Tensor>& inputs) const;

  // A module with weights of its own.
  Script Clone() const;

  at::Device device() const;
  std::vector<at::Tensor> parameters() const;

  // A tensor's elements, row after row, and a switch.
  std::vector<float> Values(const std::string& name) const;
  bool IsOn(const std::string& name) const;

  // Adds the module as NAME.pt, and its bare weights as NAME.safetensors, which outlive
  // TorchScript.
  void Save(std::string_view name, Blobs& blobs) const;

 private:
  struct Module;

  Script() = default;

  std::shared_ptr<Module> module_;
};

}  // namespace spare
