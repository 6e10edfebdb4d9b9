spare_library(trainer PUBLIC spare_data spare_eval PRIVATE prometheus-cpp::core prometheus-cpp::push)
