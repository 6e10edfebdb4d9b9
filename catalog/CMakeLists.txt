spare_library(catalog PUBLIC spare_search spare_state PRIVATE spare_data ICU::uc)
