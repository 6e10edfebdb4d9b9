spare_library(data
  PUBLIC spare_core
  PRIVATE spare_objects Arrow::arrow_shared iconv nlohmann_json::nlohmann_json Parquet::parquet_shared)
