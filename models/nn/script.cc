#include "models/nn/script.h"

#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/python/update_graph_executor_opt.h>
#include <torch/csrc/jit/runtime/graph_executor.h>
#include <torch/csrc/jit/serialization/import.h>

#include <sstream>

#include "models/nn/safetensors.h"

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

absl::StatusOr<std::unique_ptr<Script>> Script::Take(std::string_view name, Blobs& blobs,
                                                     at::Device device) {
  SPARE_ASSIGN_OR_RETURN(std::string bytes, TakeBlob(absl::StrCat(name, ".pt"), blobs));
  return Catching(
      absl::StrCat("loading the ", name), [&]() -> absl::StatusOr<std::unique_ptr<Script>> {
        std::istringstream stream(std::move(bytes));
        std::unique_ptr<Script> script(new Script);
        script->module_ = std::make_shared<Module>(torch::jit::load(stream, device), device);
        return script;
      });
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

std::vector<float> Script::Values(const std::string& name) const {
  const at::Tensor tensor = module_->module.attr(name).toTensor().detach().cpu().contiguous();
  return {tensor.const_data_ptr<float>(), tensor.const_data_ptr<float>() + tensor.numel()};
}

bool Script::IsOn(const std::string& name) const { return module_->module.attr(name).toBool(); }

void Script::Save(std::string_view name, Blobs& blobs) const {
  torch::jit::Module portable = module_->module.copy();
  NamedTensors weights;
  for (const auto& [attribute, value] : module_->module.named_attributes()) {
    if (!value.isTensor()) continue;
    weights.emplace_back(attribute, value.toTensor().detach().cpu().contiguous());
    portable.setattr(attribute, weights.back().second);
  }
  std::ostringstream stream;
  portable.save(stream);
  blobs[absl::StrCat(name, ".pt")] = std::move(stream).str();
  blobs[absl::StrCat(name, ".safetensors")] = ToSafetensors(weights);
}

}  // namespace spare
