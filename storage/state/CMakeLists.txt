spare_library(state
  PUBLIC spare_store
  PRIVATE absl::random_random Arrow::arrow_shared OpenSSL::SSL RocksDB::rocksdb-shared)
spare_embed(spare_state shared_state.lua)
