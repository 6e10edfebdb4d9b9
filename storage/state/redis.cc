#include "storage/state/redis.h"

#include <openssl/ssl.h>

#include <optional>

#include "absl/strings/match.h"
#include "boost/asio/io_context.hpp"
#include "boost/asio/ssl/host_name_verification.hpp"
#include "boost/redis/connection.hpp"
#include "boost/redis/src.hpp"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

namespace asio = boost::asio;
namespace redis = boost::redis;

constexpr std::chrono::seconds kTimeout(3);

const int kHostSlot = SSL_CTX_get_ex_new_index(0, nullptr, nullptr, nullptr, nullptr);

// Boost.Redis verifies nothing unless it is told to. The address must outlive the result.
asio::ssl::context Verifying(const RedisAddress& address) {
  asio::ssl::context context(asio::ssl::context::tls_client);
  if (!address.tls) return context;
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  address.authorities.empty()
      ? context.set_default_verify_paths()
      : context.add_certificate_authority(asio::buffer(address.authorities));
  context.set_verify_mode(asio::ssl::verify_peer);
  context.set_verify_callback(asio::ssl::host_name_verification(address.host));

  // Boost.Redis sends no server name, and the way to its stream is deprecated. So the name is set
  // as each handshake starts. An address must not be sent as one.
  if (boost::system::error_code is_name; asio::ip::make_address(address.host, is_name), is_name) {
    SSL_CTX_set_ex_data(context.native_handle(), kHostSlot,
                        const_cast<char*>(address.host.c_str()));
    SSL_CTX_set_info_callback(context.native_handle(), [](const SSL* ssl, int where, int /*code*/) {
      if ((where & SSL_CB_HANDSHAKE_START) == 0) return;
      SSL_set_tlsext_host_name(const_cast<SSL*>(ssl),
                               SSL_CTX_get_ex_data(SSL_get_SSL_CTX(ssl), kHostSlot));
    });
  }
  return context;
}

redis::config ConfigOf(const RedisAddress& address) {
  redis::config config;
  config.addr = {address.host, std::to_string(address.port)};
  config.use_ssl = address.tls;
  config.username = address.user;
  config.password = address.password;
  config.database_index = address.database;
  config.clientname = "spare";
  config.health_check_interval = config.reconnect_wait_interval = {};
  config.read_buffer_append_size = 65536;
  return config;
}

absl::Status Failure(std::string_view message) {
  // Such a refusal repeats the command's arguments, and those of HELLO hold the password.
  if (absl::StrContains(message, "unknown command") || absl::StrContains(message, "NOPROTO"))
    return absl::FailedPreconditionError(
        "it must be Valkey, or Redis 6 or later, with the commands HELLO and EVAL");
  for (const char* lasting :
       {"WRONGPASS", "NOAUTH", "NOPERM", "certificate verify failed", "DB index"}) {
    if (absl::StrContains(message, lasting))
      return absl::FailedPreconditionError(Printable(message));
  }
  return absl::UnavailableError(Printable(message.substr(0, 300)));
}

}  // namespace

// Its work is all done on the caller's thread, during a call.
class Redis::Connection {
 public:
  explicit Connection(const RedisAddress& address)
      : address_(address),
        connection_(io_, Verifying(address_),
                    {redis::logger::level::err, [this](auto /*level*/, std::string_view line) {
                       if (complaint_.empty()) complaint_ = line;
                     }}) {
    connection_.async_run(ConfigOf(address),
                          [this](boost::system::error_code error) { ended_ = error; });
  }

  absl::StatusOr<std::vector<std::string>> Call(std::string_view command,
                                                std::span<const std::string> arguments) {
    request_.clear();
    request_.push_range(command, arguments);
    response_ = {};
    answered_.reset();
    connection_.async_exec(
        request_, response_,
        [this](boost::system::error_code error, size_t /*bytes*/) { answered_ = error; });
    const auto deadline = std::chrono::steady_clock::now() + kTimeout;
    while (!answered_ && !ended_ && io_.run_one_until(deadline) > 0) continue;

    if (response_.has_error()) return Failure(complaint_ + " " + response_.error().diagnostic);
    if (!answered_ || answered_->failed()) {
      if (!complaint_.empty()) return Failure(complaint_);
      return Failure(answered_ || ended_ ? "the connection was lost" : "it did not answer in time");
    }
    std::vector<std::string> texts;
    for (redis::resp3::node& node : response_.value()) {
      if (!redis::resp3::is_aggregate(node.data_type)) texts.push_back(std::move(node.value));
    }
    return texts;
  }

 private:
  const RedisAddress address_;

  // Members, since an unfinished call refers to them until the connection goes.
  redis::request request_;
  redis::generic_response response_;
  std::optional<boost::system::error_code> answered_;
  std::optional<boost::system::error_code> ended_;
  std::string complaint_;

  asio::io_context io_{1};
  redis::connection connection_;
};

Redis::Redis(const RedisAddress& address) : connection_(std::make_unique<Connection>(address)) {}
Redis::~Redis() = default;

absl::StatusOr<std::vector<std::string>> Redis::Call(std::string_view command,
                                                     std::span<const std::string> arguments) {
  return connection_->Call(command, arguments);
}

}  // namespace spare
