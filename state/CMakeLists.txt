spare_library(state PUBLIC spare_store PRIVATE RocksDB::rocksdb-shared)
