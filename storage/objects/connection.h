#pragma once

#include <memory>
#include <string>

#include "arrow/filesystem/filesystem.h"
#include "arrow/result.h"

namespace spare::objects {

// Arrow's file system for a bucket, set up from the AWS variables. It is made once.
arrow::Result<std::shared_ptr<arrow::fs::FileSystem>> Connect(const std::string& bucket);

}  // namespace spare::objects
