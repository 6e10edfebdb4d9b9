#include "cli/flags/client_flags.h"

#include "cli/flags/shared_flags.h"
#include "core/status.h"
#include "core/text.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  if (path.empty()) return "";
  absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return BadInput(text.status().message());
  if (text->find("-----BEGIN") == std::string::npos)
    return BadInput(Printable(path), " is not PEM");
  return text;
}

}  // namespace

std::vector<Flag> ClientFlags::With(std::vector<Flag> others, bool required) {
  others.insert(others.end(),
                {{.names = "--server",
                  .value = &server,
                  .help = "Ask the server at HOST:PORT",
                  .required = required,
                  .yields_to = required ? "" : "--store"},
                 {"--tls", &tls, "Use TLS, trusting the system's authorities"},
                 {"--tls-ca", &ca, "Use TLS, trusting the authorities in this PEM file"},
                 {"--tls-cert", &cert, "For mutual TLS: this client's certificate"},
                 {"--tls-key", &key, "And its key"}});
  return others;
}

absl::StatusOr<std::shared_ptr<const Client>> ClientFlags::Connect() const {
  if (cert.empty() != key.empty()) return BadInput("--tls-cert and --tls-key go together");
  ClientOptions options = {.tls = tls || !ca.empty() || !cert.empty()};
  SPARE_ASSIGN_OR_RETURN(options.ca, ReadPem(ca));
  SPARE_ASSIGN_OR_RETURN(options.cert, ReadPem(cert));
  SPARE_ASSIGN_OR_RETURN(options.key, ReadPem(key));
  if (!token_file.empty()) {
    SPARE_ASSIGN_OR_RETURN(options.token, ReadToken(token_file));
  }
  return std::make_shared<Client>(server, options);
}

}  // namespace spare
