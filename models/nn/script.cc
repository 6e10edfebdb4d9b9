#include "models/nn/script.h"

#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>

#include <sstream>

namespace spare {

struct Script::Module {
  torch::jit::Module module;
  at::Device device;
};

Script::Script(const std::string& name, std::string_view source, const Attributes& attributes,
               at::Device device)
    : module_(std::make_shared<Module>(torch::jit::Module(name), device)) {
  torch::jit::Module& module = module_->module;
  module.register_attribute("training", c10::BoolType::get(), false);
  for (const auto& [parameter, tensor] : attributes.parameters) {
    module.register_parameter(parameter, tensor.to(device).requires_grad_(), /*is_buffer=*/false);
  }
  for (const auto& [buffer, tensor] : attributes.constants)
    module.register_buffer(buffer, tensor.to(device));
  for (const auto& [flag, value] : attributes.switches)
    module.register_attribute(flag, c10::BoolType::get(), value);
  module.define(std::string(source));
}

Script::Script(const Network& network, at::Device device) {
  if (network.module == nullptr) {
    std::istringstream stream(network.torchscript);
    module_ = std::make_shared<Module>(torch::jit::load(stream, device), device);
  } else if (network.module->device() == device) {
    module_ = network.module->module_;
  } else {
    const c10::NoGradGuard no_gradients;
    module_ = std::make_shared<Module>(network.module->module_->module.deepcopy(device), device);
  }
}

at::Tensor Script::Run(const std::string& method, const std::vector<at::Tensor>& inputs) const {
  // The optimising executor stalls a method's first calls, and gains nothing on graphs this small.
  const torch::jit::GraphOptimizerEnabledGuard unoptimised(false);
  return module_->module.get_method(method)(std::vector<c10::IValue>(inputs.begin(), inputs.end()))
      .toTensor();
}

Script Script::Clone() const {
  Script clone;
  const c10::NoGradGuard no_gradients;
  clone.module_ = std::make_shared<Module>(module_->module.deepcopy(), device());
  for (const at::Tensor& parameter : clone.parameters()) parameter.requires_grad_();
  return clone;
}

at::Device Script::device() const { return module_->device; }

std::vector<at::Tensor> Script::parameters() const {
  const auto parameters = module_->module.parameters();
  std::vector<at::Tensor> tensors;
  for (const at::Tensor& tensor : parameters) tensors.push_back(tensor);
  return tensors;
}

Network Script::ToNetwork() const {
  Network network = {.module = std::make_shared<Script>(*this)};
  for (const auto& [name, value] : module_->module.named_attributes()) {
    if (value.isBool() && value.toBool()) network.switches.push_back(name);
    if (!value.isTensor()) continue;
    const at::Tensor tensor = value.toTensor().detach().cpu().contiguous();
    const auto* const values = tensor.const_data_ptr<float>();
    network.weights[name] = {tensor.sizes().vec(), {values, values + tensor.numel()}};
  }
  return network;
}

std::string Script::Serialise() const {
  torch::jit::Module portable = module_->module.copy();
  for (const auto& [name, value] : module_->module.named_attributes()) {
    if (value.isTensor()) portable.setattr(name, value.toTensor().detach().cpu().contiguous());
  }
  std::ostringstream stream;
  portable.save(stream);
  return std::move(stream).str();
}

}  // namespace spare
