spare_library(store PUBLIC spare_core spare_proto PRIVATE OpenSSL::Crypto RocksDB::rocksdb-shared)
