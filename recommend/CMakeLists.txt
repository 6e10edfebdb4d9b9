spare_library(recommend PUBLIC spare_models PRIVATE spare_data absl::random_random)
