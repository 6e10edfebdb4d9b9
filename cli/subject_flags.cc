#include "cli/subject_flags.h"

#include <memory>

#include "cli/shared_flags.h"
#include "client/client.h"
#include "core/status.h"
#include "recommend/recommender.h"

namespace spare {

std::vector<Flag> SubjectFlags::With(const std::vector<Flag>& others) {
  std::vector<Flag> flags = {
      {"--store", &store, "Load the model from this folder of versions"},
      {.names = "--server",
       .value = &server,
       .help = "Or ask the server at HOST:PORT",
       .yields_to = "--store"},
      {"--model-version", &version, "A version in the store other than the current one"},
      DeviceFlag(device),
  };
  flags.insert(flags.end(), others.begin(), others.end());
  return flags;
}

absl::StatusOr<Subject> SubjectFlags::Open() const {
  if (!server.empty()) {
    if (!version.empty()) return BadInput("--model-version cannot be used with --server");
    const auto client = std::make_shared<Client>(server);
    SPARE_ASSIGN_OR_RETURN(v1::GetModelResponse info, client->GetModel());
    return Subject{std::move(info),
                   [client](const auto& batch) { return client->BatchRecommend(batch); }};
  }
  if (store.empty()) return BadInput("--store or --server is required; see --help");
  SPARE_ASSIGN_OR_RETURN(const Device chosen, ChooseDevice(device));
  const Store versions(store);
  SPARE_ASSIGN_OR_RETURN(const std::string name, VersionOrCurrent(versions, version));
  SPARE_ASSIGN_OR_RETURN(auto recommender, Recommender::Open(versions, name, chosen));
  return SubjectOf(std::move(recommender));
}

}  // namespace spare
