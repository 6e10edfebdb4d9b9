spare_library(core PRIVATE spare_proto utf8_range::utf8_validity)
