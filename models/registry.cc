#include "models/registry.h"

#include <array>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/status.h"
#include "core/text.h"
#include "models/baselines/baselines.h"
#include "models/spare/spare.h"
#include "models/srgnn/srgnn.h"

namespace spare {

std::span<const Architecture> Architectures() {
  static const std::array kAll = {
      SpareArchitecture(),         SparePaperArchitecture(),    SrgnnArchitecture(),
      SrgnnLastSideArchitecture(), SrgnnMeanSideArchitecture(), SrgnnAdaptiveArchitecture(),
      PopularArchitecture(),       RecentArchitecture(),        ItemKnnArchitecture(),
      SessionKnnArchitecture(),
  };
  return kAll;
}

absl::StatusOr<const Architecture*> FindArchitecture(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Architecture& architecture : Architectures()) {
    if (architecture.name == name) return &architecture;
    names.push_back(architecture.name);
  }
  return BadInput("there is no model ", Quoted(name), "; the models are ",
                  absl::StrJoin(names, ", "));
}

}  // namespace spare
