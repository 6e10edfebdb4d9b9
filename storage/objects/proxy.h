#pragma once

#include <string_view>

namespace spare::objects {

// Whether a NO_PROXY list covers `authority`, which is HOST or HOST:PORT. An entry is `*`, a domain
// with its subdomains, an address or a CIDR block, and may have a port.
bool IsExempt(std::string_view authority, std::string_view no_proxy);

}  // namespace spare::objects
