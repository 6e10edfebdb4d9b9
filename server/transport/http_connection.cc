#include "server/transport/http_connection.h"

#include <poll.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <span>
#include <utility>

#include "absl/time/clock.h"
#include "boost/asio/as_tuple.hpp"
#include "boost/asio/co_spawn.hpp"
#include "boost/asio/ssl/stream.hpp"
#include "boost/asio/steady_timer.hpp"
#include "boost/asio/use_awaitable.hpp"
#include "boost/beast/core/flat_buffer.hpp"
#include "boost/beast/http.hpp"
#include "core/status.h"

namespace spare {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::awaitable;
using asio::ip::tcp;
using boost::system::error_code;
using Parser = http::request_parser<http::string_body>;

// Gives an operation's error beside its result. Clients hang up too often for that to throw.
constexpr auto kWithError = asio::as_tuple(asio::use_awaitable);

constexpr size_t kMaxHeaderBytes = 32768;
constexpr size_t kSmallBuffer = 2048;
constexpr size_t kLargeBuffer = 65536;
constexpr absl::Duration kUploadGrace = absl::Seconds(2);

// A Beast body that is sent from a reply's pieces, without joining them.
struct PiecesBody {
  using value_type = std::vector<asio::const_buffer>;

  struct writer {  // NOLINT(readability-identifier-naming): Beast's name.
    using const_buffers_type = std::span<const asio::const_buffer>;

    writer(const auto& /*header*/, const value_type& pieces) : left(pieces) {}
    static void init(error_code& error) { error = {}; }

    boost::optional<std::pair<const_buffers_type, bool>> get(error_code& error) {
      error = {};
      if (left.empty()) return boost::none;
      const const_buffers_type next = left.first(std::min<size_t>(left.size(), 16));
      left = left.subspan(next.size());
      return {{next, !left.empty()}};
    }

    const_buffers_type left;
  };
};

absl::Status StatusOf(error_code error) {
  if (error == http::error::body_limit)
    return BadInput("the body is over the limit of ", kMaxMessageBytes >> 20, " MiB");
  if (error == http::error::header_limit)
    return BadInput("the headers are over the limit of ", kMaxHeaderBytes >> 10, " KiB");
  const bool is_malformed =
      error.category() == make_error_code(http::error::bad_method).category() &&
      error != http::error::end_of_stream && error != http::error::partial_message;
  if (is_malformed) return BadInput("the request is not valid HTTP/1.1: ", error.message());
  return error ? absl::CancelledError("the request did not arrive whole") : absl::OkStatus();
}

class Connection final : public HttpConnection, public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const Shared& shared)
      : shared_(shared), socket_(std::move(socket)) {
    if (shared.tls != nullptr) tls_.emplace(socket_, *shared.tls);
  }

  absl::Time idle_since() const override {
    return phase_ == Phase::kIdle && !is_closed_ ? since_ : absl::InfiniteFuture();
  }

  void StopBy(absl::Time deadline) override {
    stopped_at_ = absl::Now();
    stop_by_ = deadline;
    Watch();
  }

  // The descriptor stays open, since a worker may be polling it.
  void Close() override {
    is_closed_ = true;
    error_code ignored;
    std::ignore = socket_.shutdown(tcp::socket::shutdown_both, ignored);
    std::ignore = socket_.cancel(ignored);
    timer_.cancel();
  }

  awaitable<void> Run() {
    Enter(Phase::kReading);
    if (tls_) {
      const auto [error] =
          co_await tls_->async_handshake(asio::ssl::stream_base::server, kWithError);
      if (error) co_return;
    }
    bool keeps_alive = true;
    while (keeps_alive) {
      if (!co_await AwaitRequest()) co_return;
      Parser parser;
      HttpReply reply = co_await Answer(parser);
      keeps_alive = parser.is_done() && parser.keep_alive() && !shared_.api.is_draining();
      if (!co_await Send(std::move(reply), parser.get(), keeps_alive)) co_return;
    }
    co_await Linger();
  }

 private:
  enum class Phase : uint8_t { kIdle, kReading, kAnswering, kWriting };

  void Enter(Phase phase) {
    phase_ = phase;
    since_ = absl::Now();
    transferred_ = 0;
    Watch();
  }

  absl::Time Deadline() const {
    const absl::Time transfer_end =
        since_ +
        shared_.options.transfer_timeout * (1 + static_cast<double>(transferred_) / (1 << 20));
    switch (phase_) {
      case Phase::kIdle:
        return std::min(since_ + shared_.options.idle_timeout, stopped_at_);
      case Phase::kReading:
        return std::min({transfer_end, stopped_at_ + kUploadGrace, stop_by_});
      case Phase::kWriting:
        return std::min(transfer_end, stop_by_);
      default:
        return stop_by_;
    }
  }

  // Closes the connection at its deadline. The timer is set again only to bring it forward, so a
  // busy connection seldom touches it.
  void Watch() {
    const absl::Time deadline = Deadline();
    if (is_closed_ || deadline >= alarm_) return;
    alarm_ = deadline;
    timer_.expires_after(absl::ToChronoNanoseconds(deadline - absl::Now()));
    timer_.async_wait([self = shared_from_this()](error_code cancelled) {
      if (cancelled) return;
      self->alarm_ = absl::InfiniteFuture();
      self->Deadline() <= absl::Now() ? self->Close() : self->Watch();
    });
  }

  // Starts an operation on whichever stream carries the requests.
  auto OnStream(const auto& start) { return tls_ ? start(*tls_) : start(socket_); }

  awaitable<bool> AwaitRequest() {
    if (buffer_.size() == 0) {
      Enter(Phase::kIdle);
      if (buffer_.capacity() > kSmallBuffer) buffer_.shrink_to_fit();
      const auto [error, bytes] = co_await OnStream([&](auto& stream) {
        return stream.async_read_some(buffer_.prepare(kSmallBuffer), kWithError);
      });
      if (error) co_return false;
      buffer_.commit(bytes);
    }
    Enter(Phase::kReading);
    co_return !is_closed_;
  }

  // It reads the body only of a call that may be made.
  awaitable<HttpReply> Answer(Parser& parser) {
    parser.header_limit(kMaxHeaderBytes);
    parser.body_limit(kMaxMessageBytes);
    const auto [error, bytes] = co_await OnStream(
        [&](auto& stream) { return http::async_read_header(stream, buffer_, parser, kWithError); });
    if (error) co_return HttpReply::Of(StatusOf(error));

    auto& request = parser.get();
    const std::string_view path = request.target().substr(0, request.target().find('?'));
    if (request.method() == http::verb::get || request.method() == http::verb::head)
      co_return shared_.routes.Get(path);
    const std::optional<Method> method = shared_.routes.FindCall(path);
    if (!method || request.method() != http::verb::post) co_return HttpRoutes::NotFound();

    Caller caller = {.method = *method,
                     .encoding = Encoding::kJson,
                     .max_wait = shared_.options.max_wait,
                     .authorization = request[http::field::authorization],
                     .trace = {request["traceparent"], request["tracestate"]},
                     .has_gone = [this] { return HasGone(); }};
    absl::StatusOr<HeldMemory> memory = shared_.api.Authorise(caller);
    absl::Status status = memory.status();
    if (status.ok()) status = co_await ReadBody(parser, **memory);
    if (!status.ok()) {
      std::string().swap(request.body());
      shared_.api.CountRefusal(*method, status);
      co_return HttpReply::Of(status);
    }
    Enter(Phase::kAnswering);
    absl::StatusOr<Reply> reply =
        co_await Call(std::move(request.body()), *std::move(memory), std::move(caller));
    co_return reply.ok() ? HttpReply{.body = *std::move(reply)} : HttpReply::Of(reply.status());
  }

  awaitable<absl::Status> ReadBody(Parser& parser, MemoryBudget::Reservation& memory) {
    const auto& request = parser.get();
    if (const auto encoding = request[http::field::content_encoding];
        !encoding.empty() && !boost::beast::iequals(encoding, "identity"))
      co_return BadInput("the body must be plain JSON, without a Content-Encoding");
    if (!parser.is_done() && boost::beast::iequals(request[http::field::expect], "100-continue")) {
      constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
      co_await OnStream([&](auto& stream) {
        return asio::async_write(stream, asio::buffer(kContinue), kWithError);
      });
    }
    // Beast reads as much at a time as the buffer has room for.
    if (parser.content_length().value_or(kLargeBuffer) > kSmallBuffer)
      buffer_.reserve(kLargeBuffer);
    parser.eager(true);
    absl::Status status;
    while (status.ok() && !parser.is_done()) {
      const auto [error, bytes] = co_await OnStream(
          [&](auto& stream) { return http::async_read_some(stream, buffer_, parser, kWithError); });
      transferred_ = request.body().size();
      status = error ? StatusOf(error) : memory.Resize(transferred_);
    }
    co_return status;
  }

  awaitable<absl::StatusOr<Reply>> Call(std::string body, HeldMemory memory, Caller caller) {
    const auto start = [this](auto handler, std::string bytes, HeldMemory held, Caller asker) {
      asker.finish = [resume = std::make_shared<decltype(handler)>(std::move(handler)),
                      executor = socket_.get_executor()](absl::StatusOr<Reply> reply) {
        asio::post(executor, [resume = std::move(*resume), reply = std::move(reply)]() mutable {
          resume(std::move(reply));
        });
      };
      shared_.api.Handle(std::move(bytes), std::move(held), std::move(asker));
    };
    return asio::async_initiate<const asio::use_awaitable_t<>&, void(absl::StatusOr<Reply>)>(
        start, asio::use_awaitable, std::move(body), std::move(memory), std::move(caller));
  }

  // From any thread.
  bool HasGone() {
    pollfd hung_up = {descriptor_, POLLRDHUP, 0};
    return is_closed_ || poll(&hung_up, 1, 0) > 0;
  }

  awaitable<bool> Send(HttpReply reply, const http::request<http::string_body>& request,
                       bool keeps_alive) {
    Enter(Phase::kWriting);
    http::response<PiecesBody> response;
    response.version(request.version() == 10 ? 10 : 11);
    response.result(reply.status);
    response.keep_alive(keeps_alive);
    response.set(http::field::content_type, reply.content_type);
    response.set("X-Content-Type-Options", "nosniff");
    if (reply.status == 401) response.set(http::field::www_authenticate, "Bearer");
    for (const std::string& piece : reply.body.pieces)
      response.body().push_back(asio::buffer(piece));
    response.content_length(asio::buffer_size(response.body()));
    if (request.method() == http::verb::head) response.body().clear();

    for (http::response_serializer<PiecesBody> serializer(response); !serializer.is_done();) {
      const auto [error, bytes] = co_await OnStream(
          [&](auto& stream) { return http::async_write_some(stream, serializer, kWithError); });
      if (error) co_return false;
      transferred_ += bytes;
    }
    co_return true;
  }

  // Closing a socket with unread bytes resets it, and the client would then lose the reply. So what
  // it still sends is discarded until it closes too, or its time is up.
  awaitable<void> Linger() {
    Enter(Phase::kReading);
    if (tls_) co_await tls_->async_shutdown(kWithError);
    error_code error;
    std::ignore = socket_.shutdown(tcp::socket::shutdown_send, error);
    buffer_.clear();
    while (!error && !is_closed_) {
      const size_t room = std::max(buffer_.capacity(), kSmallBuffer);
      error = std::get<0>(co_await socket_.async_read_some(buffer_.prepare(room), kWithError));
    }
  }

  const Shared shared_;
  tcp::socket socket_;
  const int descriptor_ = socket_.native_handle();
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  boost::beast::flat_buffer buffer_{kLargeBuffer};
  std::atomic<bool> is_closed_ = false;

  Phase phase_ = Phase::kReading;
  absl::Time since_ = absl::Now();  // When the phase began.
  size_t transferred_ = 0;          // During it.
  absl::Time stopped_at_ = absl::InfiniteFuture();
  absl::Time stop_by_ = absl::InfiniteFuture();
  asio::steady_timer timer_{socket_.get_executor()};
  absl::Time alarm_ = absl::InfiniteFuture();  // When the timer goes off.
};

}  // namespace

HttpConnection* HttpConnection::Start(tcp::socket socket, const Shared& shared,
                                      std::function<void(HttpConnection*)> on_end) {
  const auto executor = socket.get_executor();
  const auto connection = std::make_shared<Connection>(std::move(socket), shared);
  // An exception, as for want of memory, ends this connection alone.
  asio::co_spawn(executor, connection->Run(),
                 [connection, on_end = std::move(on_end)](const std::exception_ptr& /*error*/) {
                   connection->Close();
                   on_end(connection.get());
                 });
  return connection.get();
}

}  // namespace spare
