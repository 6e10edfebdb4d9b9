#pragma once

#include <array>
#include <cstdint>

namespace spare {

enum class Method : uint8_t {
  kRecommend,
  kBatchRecommend,
  kRank,
  kGetModel,
  kUpdateItems,
  kGetItem,
  kListItems
};

// In that order.
inline constexpr std::array kMethodNames = {"Recommend",   "BatchRecommend", "Rank",     "GetModel",
                                            "UpdateItems", "GetItem",        "ListItems"};

inline const char* NameOf(Method method) { return kMethodNames[static_cast<size_t>(method)]; }

// Whether it belongs to the Catalog service, and so needs the token.
inline bool IsAdmin(Method method) { return method >= Method::kUpdateItems; }

enum class Encoding : uint8_t { kProtobuf, kJson };

// For both gRPC and HTTP. Well above the largest single request within the limits, so that those
// get their own message.
inline constexpr int kMaxMessageBytes = 64 << 20;

}  // namespace spare
