spare_library(recommend PUBLIC spare_models PRIVATE spare_data nlohmann_json::nlohmann_json)
