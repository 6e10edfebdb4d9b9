#pragma once

#include <filesystem>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/match.h"
#include "data/logs/event_log.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

#define ASSERT_OK(expression) ASSERT_EQ(::spare::StatusIn(expression), absl::OkStatus())

namespace spare {

using Ids = std::vector<std::string>;

// The value of a result that a test needs in order to go on.
template <typename T>
T Must(absl::StatusOr<T> result) {
  return std::move(result).value();
}

inline absl::Status StatusIn(const absl::Status& status) { return status; }

template <typename T>
absl::Status StatusIn(const absl::StatusOr<T>& result) {
  return result.status();
}

// Matches a Status or StatusOr with this code, whose message holds this text.
MATCHER_P2(FailsWith, code, text, "") {
  *result_listener << StatusIn(arg);
  return StatusIn(arg).code() == code && absl::StrContains(StatusIn(arg).message(), text);
}

inline auto IsBadInput(const std::string& text) {
  return FailsWith(absl::StatusCode::kInvalidArgument, text);
}

// A new folder that is removed afterwards.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

  // Returns the file's path.
  std::string Write(std::string_view name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

// Each string is a session of ids separated by spaces.
EventLog LogOf(const std::vector<std::string>& sessions);

// Sessions of 2 to 9 events, in which some items are far more common than others.
EventLog RandomLog(size_t sessions, size_t items, std::mt19937& random);

// A message from protobuf's text format.
template <typename Message>
Message Proto(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message)) << text;
  return message;
}

Ids IdsOf(const Catalog& catalog, Session session);

}  // namespace spare
