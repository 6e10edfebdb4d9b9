#include "storage/objects/proxy.h"

#include <arpa/inet.h>

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace spare::objects {
namespace {

bool IsInBlock(const std::string& host, std::string_view block) {
  const std::pair<std::string, std::string_view> parts = absl::StrSplit(block, '/');
  in_addr address = {};
  in_addr network = {};
  uint32_t bits = 0;
  return inet_pton(AF_INET, host.c_str(), &address) == 1 &&
         inet_pton(AF_INET, parts.first.c_str(), &network) == 1 &&
         absl::SimpleAtoi(parts.second, &bits) && bits <= 32 &&
         uint64_t{ntohl(address.s_addr ^ network.s_addr)} >> (32 - bits) == 0;
}

bool IsInDomain(std::string_view name, std::string_view domain) {
  return absl::ConsumeSuffix(&name, domain) && (name.empty() || name.ends_with('.'));
}

}  // namespace

bool IsExempt(std::string_view authority, std::string_view no_proxy) {
  const std::string whole = absl::AsciiStrToLower(authority);
  const std::string host = whole.starts_with('[') ? whole.substr(1, whole.find(']') - 1)
                                                  : whole.substr(0, whole.find(':'));
  const std::vector<std::string> entries =
      absl::StrSplit(absl::AsciiStrToLower(no_proxy), absl::ByAnyChar(", "), absl::SkipEmpty());
  return std::ranges::any_of(entries, [&](std::string_view entry) {
    const std::string_view domain = absl::StripPrefix(absl::StripPrefix(entry, "*"), ".");
    return entry == "*" || IsInDomain(host, domain) || IsInDomain(whole, domain) ||
           IsInBlock(host, entry);
  });
}

}  // namespace spare::objects
