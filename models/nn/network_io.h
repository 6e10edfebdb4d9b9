#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "models/artifacts.h"

// A network's two stored forms. Its bare weights will outlive TorchScript, which is deprecated.
namespace spare {

std::string ToTorchScript(const Network& network);

std::string ToSafetensors(const Network& network);
absl::Status ReadSafetensors(std::string_view bytes, Network& network);

}  // namespace spare
