spare_library(core PRIVATE spare_proto absl::random_random nlohmann_json::nlohmann_json utf8_range::utf8_validity)
