#pragma once

#include <cstdint>
#include <exception>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define SPARE_RETURN_IF_ERROR(expression) \
  SPARE_RETURN_IF_ERROR_AS(SPARE_JOIN(spare_status, __LINE__), expression)

#define SPARE_ASSIGN_OR_RETURN(target, expression) \
  SPARE_ASSIGN_OR_RETURN_AS(SPARE_JOIN(spare_result, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are names and declarations.
#define SPARE_RETURN_IF_ERROR_AS(name, expression)                 \
  do {                                                             \
    if (absl::Status name = (expression); !name.ok()) return name; \
  } while (false)

#define SPARE_ASSIGN_OR_RETURN_AS(name, target, expression) \
  auto name = (expression);                                 \
  if (!name.ok()) return name.status();                     \
  target = *std::move(name)
// NOLINTEND(bugprone-macro-parentheses)

#define SPARE_JOIN(a, b) SPARE_JOIN_EXPANDED(a, b)
#define SPARE_JOIN_EXPANDED(a, b) a##b

namespace spare {

// An error in what the user gave us. The program exits 2 for it, and the server does not log it.
template <typename... Parts>
absl::Status BadInput(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// Why something failed, where a caller acts on that. It travels as a payload, so that no code has
// to read a message.
enum class Cause : uint8_t { kGateRefusal, kNotFinite, kDeviceLost, kEmptyFile };

inline constexpr char kCausePayload[] = "spare/cause";

inline absl::Status WithCause(Cause cause, absl::Status status) {
  status.SetPayload(kCausePayload, absl::Cord(std::string_view(absl::StrCat(cause))));
  return status;
}

inline bool HasCause(const absl::Status& status, Cause cause) {
  return !status.ok() && status.GetPayload(kCausePayload) == absl::StrCat(cause);
}

// A model's numbers have overflowed. `what` ends in "is" or "are".
inline absl::Status NotFinite(std::string_view what) {
  return WithCause(Cause::kNotFinite, absl::InternalError(absl::StrCat(what, " not finite")));
}

// Returns `status` with "context: " before its message.
inline absl::Status WithContext(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  absl::Status longer(status.code(), absl::StrCat(context, ": ", status.message()));
  status.ForEachPayload(
      [&](auto type, const absl::Cord& payload) { longer.SetPayload(type, payload); });
  return longer;
}

// Calls `function`, which returns a Status or StatusOr, and turns a library's exception into one.
template <typename Function>
auto Catching(std::string_view context, Function&& function) -> decltype(function()) {
  try {
    return std::forward<Function>(function)();
  } catch (const std::exception& error) {
    // LibTorch appends a stack trace, which tells a user nothing.
    const std::string_view message = error.what();
    return absl::InternalError(
        absl::StrCat(context, ": ", message.substr(0, message.find("\nException raised from"))));
  }
}

}  // namespace spare
