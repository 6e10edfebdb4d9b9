spare_library(recommend PUBLIC spare_models spare_state PRIVATE absl::random_random spare_data)
