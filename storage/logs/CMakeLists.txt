spare_library(logs PUBLIC spare_core PRIVATE spare_objects spare_store)
