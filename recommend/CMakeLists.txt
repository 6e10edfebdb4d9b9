spare_library(recommend PUBLIC spare_models PRIVATE absl::random_random)
