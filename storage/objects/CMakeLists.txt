spare_library(objects PUBLIC spare_core PRIVATE Arrow::arrow_shared)
