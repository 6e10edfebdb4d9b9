spare_library(search PUBLIC spare_core PRIVATE hwy::hwy hwy::hwy_contrib torch)
