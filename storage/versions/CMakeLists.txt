spare_library(store PUBLIC spare_core spare_proto
  PRIVATE spare_objects absl::random_random OpenSSL::Crypto RocksDB::rocksdb-shared)
