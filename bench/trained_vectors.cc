#include "bench/trained_vectors.h"

#include "core/status.h"
#include "data/event_log.h"
#include "models/neural/first_stage.h"
#include "store/store.h"

namespace spare {

absl::StatusOr<TrainedVectors> LoadTrainedVectors(const std::string& store_folder,
                                                  const std::string& log_path, size_t queries) {
  const Store store(store_folder);
  SPARE_ASSIGN_OR_RETURN(const std::string current, store.Current());
  SPARE_ASSIGN_OR_RETURN(Version version, store.Read(current));
  SPARE_ASSIGN_OR_RETURN(const Catalog catalog, Catalog::Take(version.blobs));
  SPARE_ASSIGN_OR_RETURN(const auto stage, FirstStage::Take(version.blobs, Device::kCpu));
  SPARE_ASSIGN_OR_RETURN(const EventLog log, ReadEventLog({&log_path, 1}, {}));

  std::vector<Query> sessions;
  for (size_t i = 0; i < queries; ++i) {
    Query query;
    for (const ItemIndex item : log.sessions[i * log.sessions.size() / queries]) {
      if (const auto known = catalog.Find(log.catalog.id(item))) query.session.push_back(*known);
    }
    if (!query.session.empty()) sessions.push_back(std::move(query));
  }
  SPARE_ASSIGN_OR_RETURN(const auto results, stage->Retrieve(sessions));
  TrainedVectors vectors = {stage->vectors(), {.dimensions = stage->vectors().dimensions}};
  for (const FirstStage::Result& result : results) {
    std::ranges::copy(result.session_vector, std::back_inserter(vectors.queries.values));
  }
  return vectors;
}

}  // namespace spare
