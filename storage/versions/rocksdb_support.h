#pragma once

#include <cstdarg>

#include "core/status.h"
#include "rocksdb/env.h"
#include "rocksdb/status.h"

namespace spare {

inline absl::Status ToStatus(const rocksdb::Status& status) {
  if (status.ok()) return absl::OkStatus();
  return {status.IsIOError() ? absl::StatusCode::kUnavailable : absl::StatusCode::kDataLoss,
          absl::StrCat("RocksDB: ", status.ToString())};
}

// Keeps RocksDB from writing a LOG file.
class NoLog : public rocksdb::Logger {
 public:
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

}  // namespace spare
