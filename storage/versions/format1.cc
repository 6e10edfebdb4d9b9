#include "storage/versions/format1.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <string_view>

#include "absl/strings/numbers.h"
#include "storage/versions/component.h"

// Everything here is fixed by the released format, and must not follow the program's own types.
namespace spare {
namespace {

struct Blob {
  std::string_view name;
  const char* component;
  const char* tensor;
  const char* type;
  bool is_matrix = false;
};

constexpr char kCatalog[] = "spare.store.v1.Catalog";

constexpr auto kBlobs = std::to_array<Blob>({
    {"catalog.pb", "catalog", "items", kCatalog},
    {"listing.pb", "listing", "items", kCatalog},
    {"listing.time", "listing", "time", "i64"},
    {"popular", "popularity", "recent", "item:i32 score:f32"},
    {"standing", "popularity", "long_term", "f32"},
    {"sessions.offsets", "sessions", "items.offsets", "u64"},
    {"sessions.values", "sessions", "items.values", "i32"},
    {"self_test.pb", "self_test", "cases", "spare.store.v1.SelfTest"},
    {"encoder.pt", "retriever", "torchscript", "torchscript"},
    {"encoder.safetensors", "retriever", "weights", "safetensors"},
    {"item_vectors.f32", "retriever", "item_vectors", "f32", true},
    {"side_vectors.f32", "retriever", "side_vectors", "f32", true},
    {"graph.links.offsets", "graph", "links.offsets", "u64"},
    {"graph.links.values", "graph", "links.values",
     "item:i32 strength:f32 together:u32 after:u32 before:u32"},
    {"graph.neighbours.offsets", "graph", "neighbours.offsets", "u64"},
    {"graph.neighbours.values", "graph", "neighbours.values", "item:i32 strength:f32 via:i32"},
    {"ranker.pt", "ranker", "torchscript", "torchscript"},
    {"ranker.safetensors", "ranker", "weights", "safetensors"},
    {"item_traits", "ranker", "item_statistics",
     "events:f32 log_events:f32 log_sessions:f32 log_season_sessions:f32 log_recent_sessions:f32 "
     "log_latest_sessions:f32 return_rate:f32 stay_rate:f32 entry_rate:f32 exit_rate:f32 "
     "first_seen:f32 last_seen:f32"},
    {"priors", "item_knn", "priors", "f32"},
    {"appearances.offsets", "session_knn", "appearances.offsets", "u64"},
    {"appearances.values", "session_knn", "appearances.values",
     "session:i32 position:i32 weight:f32"},
    {"past.offsets", "session_knn", "past.offsets", "u64"},
    {"past.values", "session_knn", "past.values", "i32"},
});

constexpr char kFeatures[] =
    "log_probability gap_to_best cosine_to_last cosine_to_previous highest_cosine mean_cosine "
    "in_session log_views freshness log_age log_distinct_age is_last is_second_last is_first "
    "decayed_views followed_last preceded_last log_after_last chance_after_last log_before_last "
    "log_with_last link_to_last path_from_last link_to_previous decayed_links decayed_paths "
    "decayed_chance_after strongest_link mean_chance_together log_together log_linked_items "
    "linked_share log_events log_sessions log_season_sessions log_recent_sessions "
    "log_latest_sessions return_rate stay_rate entry_rate first_seen last_seen best_logit "
    "log_length distinct_share last_repeats_itself last_is_a_return last_log_events "
    "last_return_rate last_exit_rate last_recent_sessions coherence";

}  // namespace

void UpgradeFormat1(store::v1::Manifest& manifest) {
  std::map<std::string, std::string> settings(manifest.training().settings().begin(),
                                              manifest.training().settings().end());
  auto& components = *manifest.mutable_components();
  size_t dimensions = 0;
  if (!absl::SimpleAtoi(settings["dimensions"], &dimensions)) dimensions = 1;
  for (const store::v1::Blob& stored : manifest.blobs()) {
    // The other blobs hold a few numbers that the settings have too, or the cluster index, which
    // an exact search does without.
    const auto* const blob = std::ranges::find(kBlobs, stored.name(), &Blob::name);
    if (blob == kBlobs.end()) continue;
    store::v1::Tensor& tensor = (*components[blob->component].mutable_tensors())[blob->tensor];
    tensor.set_key(stored.name());
    tensor.set_type(blob->type);
    tensor.add_shape(stored.bytes() / ElementBytes(blob->type) /
                     (blob->is_matrix ? dimensions : 1));
    if (blob->is_matrix) tensor.add_shape(dimensions);
  }
  manifest.clear_blobs();

  const auto set = [&](const char* component, const char* name, const std::string& value) {
    if (components.contains(component)) (*components[component].mutable_attributes())[name] = value;
  };
  set("retriever", "events", settings.contains("p") ? settings["p"] : "50");
  set("retriever", "switches", settings["positions"] == "from_first" ? "from_first" : "");
  set("ranker", "features", kFeatures);
  set("item_knn", "decay", settings["decay"]);
  for (const char* name : {"neighbours", "decay", "closeness"})
    set("session_knn", name, settings[name]);
}

}  // namespace spare
