#include "storage/versions/component.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace spare {
namespace {

constexpr size_t kFieldBytes = 4;

bool IsRecord(std::string_view type) { return absl::StrContains(type, ':'); }

std::string WithFields(const Tensor& stored, std::string_view type) {
  const std::vector<std::string_view> from = absl::StrSplit(stored.type, ' ');
  const std::vector<std::string_view> to = absl::StrSplit(type, ' ');
  const size_t count = stored.owned.size() / ElementBytes(stored.type);
  std::string bytes(count * ElementBytes(type), 0);
  for (size_t field = 0; field < to.size(); ++field) {
    const size_t source = std::ranges::find(from, to[field]) - from.begin();
    for (size_t i = 0; i < count && source < from.size(); ++i)
      stored.owned.copy(&bytes[(i * to.size() + field) * kFieldBytes], kFieldBytes,
                        (i * from.size() + source) * kFieldBytes);
  }
  return bytes;
}

}  // namespace

size_t ElementBytes(std::string_view type) {
  if (IsRecord(type)) return kFieldBytes * std::ranges::count(type, ':');
  return type.ends_with("64") ? 8 : type.ends_with("32") ? 4 : 1;
}

Tensor Component::LoadTensor(const std::string& name, std::string_view type) {
  auto found = tensors.extract(name);
  Tensor stored = found ? std::move(found.mapped()) : Tensor();
  if (stored.type == type) return stored;
  if (IsRecord(stored.type) && IsRecord(type))
    return {std::string(type), stored.shape, WithFields(stored, type)};
  Fail(absl::StrCat(name, " is missing, or is not ", type));
  return {.shape = {1}};
}

void Component::SetNumber(const std::string& name, double number) {
  attributes[name] = absl::StrFormat("%.9g", number);
}

double Component::LoadNumber(const std::string& name) {
  double number = 0;
  if (!absl::SimpleAtod(attributes[name], &number)) Fail(name + " is missing");
  return number;
}

}  // namespace spare
