spare_library(trainer PUBLIC spare_data spare_eval)
