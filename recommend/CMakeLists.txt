spare_library(recommend PUBLIC spare_models spare_store PRIVATE absl::random_random)
