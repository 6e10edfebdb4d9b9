#include "cli/output/log_format.h"

#include <iostream>
#include <mutex>
#include <streambuf>

#include "absl/strings/strip.h"
#include "core/json_line.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

class JsonLines : public std::streambuf {
 public:
  explicit JsonLines(std::streambuf* out) : out_(out) {}

 private:
  int_type overflow(int_type byte) override {
    if (byte != '\n') {
      line_ += traits_type::to_char_type(byte);
    } else if (!line_.empty()) {
      std::string_view message = line_;
      const char* level = absl::ConsumePrefix(&message, "spare: ")     ? "error"
                          : absl::ConsumePrefix(&message, "Warning: ") ? "warning"
                                                                       : "info";
      const std::string text = JsonLine({{"level", level}, {"message", message}});
      out_->sputn(text.data(), std::ssize(text));
      line_.clear();
    }
    return byte;
  }

  std::streambuf* out_;
  std::string line_;
};

}  // namespace

absl::Status SetLogFormat(std::string_view format) {
  if (format != "text" && format != "json")
    return BadInput("--log-format must be text or json, not ", Quoted(format));
  if (format == "json")
    std::cerr.rdbuf(new JsonLines(std::cerr.rdbuf()));  // Used until the very end.
  return absl::OkStatus();
}

bool IsLogJson() { return dynamic_cast<JsonLines*>(std::cerr.rdbuf()) != nullptr; }

void LogLine(const std::string& line) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::cerr << line + "\n";
}

}  // namespace spare
