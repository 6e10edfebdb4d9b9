spare_library(scoring PUBLIC spare_core PRIVATE hwy::hwy hwy::hwy_contrib torch)
