spare_library(report PUBLIC spare_data nlohmann_json::nlohmann_json PRIVATE pantor::inja)
spare_embed(spare_report page.html)
