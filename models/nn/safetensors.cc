#include "models/nn/safetensors.h"

#include <cstdint>

#include "nlohmann/json.hpp"

namespace spare {

std::string ToSafetensors(const NamedTensors& tensors) {
  nlohmann::json index = nlohmann::json::object();
  std::string data;
  for (const auto& [name, tensor] : tensors) {
    index[name] = {{"dtype", "F32"},
                   {"shape", tensor.sizes().vec()},
                   {"data_offsets", {data.size(), data.size() + tensor.nbytes()}}};
    data.append(static_cast<const char*>(tensor.const_data_ptr()), tensor.nbytes());
  }
  std::string header = index.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + header + data;
}

}  // namespace spare
