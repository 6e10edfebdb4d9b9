spare_library(eval PUBLIC spare_recommend nlohmann_json::nlohmann_json PRIVATE pantor::inja)
spare_embed(spare_eval report.html)
