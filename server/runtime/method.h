#pragma once

#include <array>
#include <cstdint>

namespace spare {

// By service.
enum class Method : uint8_t {
  kRecommend,
  kBatchRecommend,
  kRank,
  kSearchItems,
  kGetModel,
  kUpdateItems,
  kGetItem,
  kListItems,
  kRecord
};

// In that order.
inline constexpr std::array kMethodNames = {"Recommend",   "BatchRecommend", "Rank",
                                            "SearchItems", "GetModel",       "UpdateItems",
                                            "GetItem",     "ListItems",      "Record"};

inline const char* NameOf(Method method) { return kMethodNames[static_cast<size_t>(method)]; }

enum class Service : uint8_t { kRecommender, kCatalog, kEvents };

inline Service ServiceOf(Method method) {
  return method < Method::kUpdateItems ? Service::kRecommender
         : method < Method::kRecord    ? Service::kCatalog
                                       : Service::kEvents;
}

inline const char* NameOf(Service service) {
  return std::array{"spare.v1.Recommender", "spare.v1.Catalog",
                    "spare.v1.Events"}[static_cast<size_t>(service)];
}

enum class Encoding : uint8_t { kProtobuf, kJson };

// For both gRPC and HTTP. Well above the largest single request within the limits, so that those
// get their own message.
inline constexpr int kMaxMessageBytes = 64 << 20;

}  // namespace spare
