spare_library(data PUBLIC spare_core PRIVATE Arrow::arrow_shared)
