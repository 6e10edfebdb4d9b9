#include "cli/version.h"

#include "absl/strings/str_cat.h"
#include "revision.h"
#include "search/device.h"
#include "search/kernels.h"

namespace spare {

std::string VersionText() {
  return absl::StrCat("spare " SPARE_VERSION " (" SPARE_REVISION ")\ninstructions: ",
                      kernels::InstructionSet(), "\nCUDA: ",
                      !HasCudaSupport()           ? "not in this build"
                      : ChooseDevice("cuda").ok() ? "yes"
                                                  : "in this build, but no GPU was found");
}

}  // namespace spare
