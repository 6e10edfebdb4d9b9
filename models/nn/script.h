#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "models/artifacts.h"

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

  // The network's module on `device`. TorchScript accepts damaged bytes, so any must have been
  // verified.
  Script(const Network& network, at::Device device);

  at::Tensor Run(const std::string& method, const std::vector<at::Tensor>& inputs) const;

  // A module with weights of its own.
  Script Clone() const;

  at::Device device() const;
  std::vector<at::Tensor> parameters() const;

  // It shares this module, which must not be trained further.
  Network ToNetwork() const;

  // The module as a file that loads on the CPU.
  std::string Serialise() const;

 private:
  struct Module;

  Script() = default;

  std::shared_ptr<Module> module_;
};

}  // namespace spare
