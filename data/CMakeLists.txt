spare_library(data
  PUBLIC spare_core
  PRIVATE spare_objects spare_store Arrow::arrow_shared EXPAT::EXPAT iconv nlohmann_json::nlohmann_json Parquet::parquet_shared)
