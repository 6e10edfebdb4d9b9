#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/catalog.h"
#include "core/sessions.h"
#include "recommend/recommender.h"

// A version carries a few requests with the replies that its trainer got. Replaying them shows that
// this build, on this processor or GPU, still computes the same model.
namespace spare {

inline constexpr std::string_view kSelfTestBlob = "self_test.pb";

// Returns the blob, made from sessions across `history`.
absl::StatusOr<std::string> RecordSelfTest(const Recommender& recommender, const Catalog& catalog,
                                           const History& history);

absl::Status RunSelfTest(const std::string& blob, const Recommender& recommender);

}  // namespace spare
