#include "storage/state/item_store.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "arrow/status.h"
#include "arrow/util/uri.h"
#include "storage/state/backends.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

// No message repeats the URL, which may hold a password.
absl::StatusOr<RedisAddress> ParseAddress(const StateOptions& options) {
  arrow::util::Uri uri;
  RedisAddress address;
  const bool parsed = uri.Parse(options.location).ok();
  const std::string database = parsed ? uri.path() : "";
  if (!parsed || (uri.scheme() != "redis" && uri.scheme() != "rediss") || uri.host().empty() ||
      !uri.query_string().empty() ||
      (database.size() > 1 && !absl::SimpleAtoi(database.substr(1), &address.database))) {
    return BadInput(
        "--state must be a folder, or redis://[USER@]HOST[:PORT][/DATABASE], with rediss:// for "
        "TLS");
  }
  address.host = uri.host();
  if (uri.port() >= 0) address.port = uri.port();
  if (!uri.username().empty()) address.user = uri.username();
  address.password = uri.password();
  address.tls = uri.scheme() == "rediss";
  if (!address.tls && !options.ca_file.empty())
    return BadInput("--state-ca needs a rediss:// address");
  for (const auto& [path, text] : {std::pair(&options.password_file, &address.password),
                                   std::pair(&options.ca_file, &address.authorities)}) {
    if (path->empty()) continue;
    const absl::StatusOr<std::string> read = ReadFile(*path);
    if (!read.ok()) return BadInput(read.status().message());
    *text = read->substr(0, read->find_last_not_of("\r\n") + 1);
    if (text->empty()) return BadInput(Printable(*path), " is empty");
  }
  return address;
}

// HOST:PORT counts, though it will be refused: as a folder, each replica would have its own state.
bool IsMeantAsAddress(std::string_view location) {
  const std::string_view first = location.substr(0, location.find('/'));
  return absl::StrContains(location, ":/") || absl::StrContains(first, ':');
}

}  // namespace

absl::StatusOr<std::vector<ItemState>> ItemStore::GetAll() const {
  SPARE_ASSIGN_OR_RETURN(std::vector<std::string> unparsed, GetAllUnparsed());
  return ParseStates(std::move(unparsed));
}

absl::StatusOr<std::vector<ItemState>> ParseStates(std::vector<std::string> unparsed) {
  std::vector<ItemState> states(unparsed.size());
  for (size_t i = 0; i < states.size(); ++i)
    SPARE_RETURN_IF_ERROR(ParseState(std::exchange(unparsed[i], {}), states[i]));
  return states;
}

absl::StatusOr<std::unique_ptr<ItemStore>> OpenState(const Store& store,
                                                     const StateOptions& options,
                                                     StateAccess access) {
  const std::string& location = options.location;
  if (IsMeantAsAddress(location)) {
    SPARE_ASSIGN_OR_RETURN(RedisAddress address, ParseAddress(options));
    return MakeSharedState(std::move(address), access);
  }
  if (!options.password_file.empty() || !options.ca_file.empty())
    return BadInput(
        "--state-password-file and --state-ca need a redis:// or rediss:// address as --state");
  if (location.empty() && store.IsInBucket()) {
    if (access != StateAccess::kOwn) return OpenEmbeddedState("", access);
    return BadInput(
        "updates on an s3:// store need --state: a redis:// address for all replicas to share, or "
        "a folder for a single server");
  }
  // A misspelt folder must not pass for one in which nothing is sold out.
  if (std::error_code ignored; !location.empty() && access != StateAccess::kOwn &&
                               !std::filesystem::is_directory(location, ignored))
    return BadInput("there is no folder ", Printable(location), " for --state");
  return OpenEmbeddedState(location.empty() ? store.StateFolder() : std::filesystem::path(location),
                           access);
}

}  // namespace spare
