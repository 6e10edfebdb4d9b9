spare_library(graph PUBLIC spare_core)
