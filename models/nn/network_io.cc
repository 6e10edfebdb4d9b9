#include "models/nn/network_io.h"

#include "core/status.h"
#include "models/nn/script.h"
#include "nlohmann/json.hpp"

namespace spare {

std::string ToTorchScript(const Network& network) {
  return network.module == nullptr ? network.torchscript : network.module->Serialise();
}

std::string ToSafetensors(const Network& network) {
  nlohmann::json index = nlohmann::json::object();
  std::string data;
  for (const auto& [name, weights] : network.weights) {
    const size_t begin = data.size();
    data.append(reinterpret_cast<const char*>(weights.values.data()),
                weights.values.size() * sizeof(float));
    index[name] = {
        {"dtype", "F32"}, {"shape", weights.shape}, {"data_offsets", {begin, data.size()}}};
  }
  std::string header = index.dump();
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + header + data;
}

absl::Status ReadSafetensors(std::string_view bytes, Network& network) {
  return Catching("reading the weights", [&] {
    uint64_t size = 0;
    bytes.copy(reinterpret_cast<char*>(&size), sizeof(size));
    const nlohmann::json index = nlohmann::json::parse(bytes.substr(sizeof(size), size));
    for (const auto& [name, entry] : index.items()) {
      const auto [begin, end] = entry.at("data_offsets").get<std::pair<size_t, size_t>>();
      const std::string_view data = bytes.substr(sizeof(size) + size + begin, end - begin);
      Network::Weights& weights = network.weights[name];
      entry.at("shape").get_to(weights.shape);
      weights.values.resize(data.size() / sizeof(float));
      data.copy(reinterpret_cast<char*>(weights.values.data()),
                weights.values.size() * sizeof(float));
    }
    return absl::OkStatus();
  });
}

}  // namespace spare
