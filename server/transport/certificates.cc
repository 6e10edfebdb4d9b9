#include "server/transport/certificates.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <utility>

#include "absl/time/clock.h"
#include "core/status.h"
#include "core/text.h"
#include "storage/versions/files.h"

namespace spare {
namespace {

absl::StatusOr<TlsFiles> ReadAll(const TlsFiles& files) {
  TlsFiles pem;
  for (const auto part : {&TlsFiles::cert, &TlsFiles::key, &TlsFiles::client_ca}) {
    if ((files.*part).empty()) continue;
    const absl::StatusOr<std::string> text = ReadFile(files.*part);
    if (!text.ok()) return BadInput(text.status().message());
    pem.*part = *text;
  }
  return pem;
}

absl::Status Unusable(std::string_view flag, std::string_view path) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return BadInput("cannot use ", flag, " ", Printable(path), ": ",
                  reason == nullptr ? "it is not PEM" : reason);
}

absl::StatusOr<std::shared_ptr<SSL_CTX>> MakeContext(const TlsFiles& files) {
  std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  ERR_clear_error();
  SSL_CTX_set_default_passwd_cb(context,
                                [](char*, int, int, void*) { return 0; });  // Never prompt.
  if (SSL_CTX_use_certificate_chain_file(context, files.cert.c_str()) != 1)
    return Unusable("--tls-cert", files.cert);
  if (SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1)
    return Unusable("--tls-key", files.key);
  if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0)
    return BadInput("cannot use --tls-cert ", Printable(files.cert), ": it has expired");
  if (!files.client_ca.empty() && SSL_CTX_load_verify_file(context, files.client_ca.c_str()) != 1)
    return Unusable("--tls-client-ca", files.client_ca);
  return owner;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Certificates>> Certificates::Open(const TlsFiles& files, Log log) {
  if (files.cert.empty() || files.key.empty())
    return BadInput("TLS needs both --tls-cert and --tls-key");
  auto certificates = std::make_unique<Certificates>();
  certificates->files_ = files;
  certificates->log_ = std::move(log);
  SPARE_RETURN_IF_ERROR(certificates->Refresh());
  return certificates;
}

std::shared_ptr<const Certificates::Set> Certificates::Current() {
  const std::scoped_lock lock(mutex_);
  if (absl::AbsDuration(absl::Now() - read_at_) < absl::Seconds(1)) return current_;
  const absl::Status status = Refresh();
  if (std::exchange(last_failure_, status) != status && !status.ok())
    log_(absl::StrCat("Warning: keeping the old certificates: ", status.message()));
  return current_;
}

absl::Status Certificates::Refresh() {
  read_at_ = absl::Now();
  SPARE_ASSIGN_OR_RETURN(const TlsFiles pem, ReadAll(files_));
  if (current_ != nullptr && current_->pem == pem) return absl::OkStatus();
  SPARE_ASSIGN_OR_RETURN(auto context, MakeContext(files_));
  SPARE_ASSIGN_OR_RETURN(const TlsFiles again, ReadAll(files_));
  if (again != pem)
    return absl::UnavailableError("the TLS files changed while they were being read");
  if (current_ != nullptr) log_("Took up the renewed certificates.");
  current_ = std::make_shared<Set>(pem, std::move(context));
  return absl::OkStatus();
}

}  // namespace spare
