#pragma once
#include <cstdlib>
#include <string>
namespace spare {
inline float Tune(const char* name, float usual) {
  const char* value = std::getenv((std::string("T_") + name).c_str());
  return value ? std::strtof(value, nullptr) : usual;
}
}  // namespace spare
