#include "proto/transport.h"

#include <absl/synchronization/mutex.h>
#include <grpc/support/log.h>

#include <mutex>
#include <thread>

#include "base/host.h"

/// Makes gRPC look at its timers. It is exported, though no installed header has it.
void grpc_kick_poller();  // NOLINT(readability-identifier-naming)

namespace tunectl {
namespace {

constexpr int kMaxRequestBytes = 64 << 20;

// A frozen or cut-off peer is noticed within the sum of these, which is therefore a lease's length.
constexpr int kPingEveryMs = 5'000;
constexpr int kPingTimeoutMs = 10'000;

std::mutex logMutex;
std::string lastLogged;

/// gRPC's timers are monotonic, but Abseil waits for the next one by the calendar. With that set
/// back by an hour, no deadline would pass and no ping be sent for an hour.
void keepTimersAwake() {
  grpc_init();  // For as long as the thread runs.
  std::thread([] {
    while (true) {
      std::this_thread::sleep_for(std::chrono::seconds(1));
      grpc_kick_poller();
    }
  }).detach();
}

void setUpLibrary() {
  // Debian's Abseil checks every lock for deadlock, which slows a busy server.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // gRPC would print several lines for each failed handshake. Its own variable brings them back.
  if (environmentVariable("GRPC_VERBOSITY").empty()) {
    gpr_set_log_function([](gpr_log_func_args* entry) {
      const std::lock_guard lock(logMutex);
      lastLogged = entry->message;
    });
  }
  static std::once_flag once;
  std::call_once(once, keepTimersAwake);
}

std::shared_ptr<grpc::ChannelCredentials> credentialsFor(const Endpoint& endpoint) {
  if (!socketPathOf(endpoint.address).empty()) return grpc::InsecureChannelCredentials();
  auto tls = grpc::SslCredentials({.pem_root_certs = authorityFor(endpoint)});
  const std::string token = tokenFor(endpoint);
  return token.empty()
             ? tls
             : grpc::CompositeChannelCredentials(tls, grpc::AccessTokenCredentials(token));
}

}  // namespace

std::shared_ptr<grpc::Channel> openChannel(const Endpoint& endpoint) {
  checkAddress(endpoint.address);
  setUpLibrary();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(2 * kMaxRequestBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);  // It would capture loopback too.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingEveryMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // A new channel then dials at once, whatever an earlier one had backed off to.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  return grpc::CreateCustomChannel(endpoint.address, credentialsFor(endpoint), arguments);
}

bool isRefused(const grpc::Status& status) {
  return status.error_code() == grpc::StatusCode::UNAUTHENTICATED ||
         status.error_code() == grpc::StatusCode::PERMISSION_DENIED;
}

std::string describe(const grpc::Status& status) {
  const std::string& message = status.error_message();
  if (message.find("Ssl handshake failed") != std::string::npos) {
    return "its certificate is not trusted; give its server.crt with --ca or TUNECTL_CA";
  }
  if (message.find("is not in peer certificate") != std::string::npos) {
    return "its certificate does not have that host name; use one that it has";
  }
  if (message.find("ALPN") != std::string::npos)
    return "it is not a gRPC port; is it the dashboard's?";
  return message;
}

std::string lastSystemError() {
  constexpr std::string_view kField = "os_error:\"";
  const std::lock_guard lock(logMutex);
  const size_t field = lastLogged.rfind(kField);
  if (field == std::string::npos) return lastLogged;
  const size_t start = field + kField.size();
  return lastLogged.substr(start, lastLogged.find('"', start) - start);
}

void configureServer(grpc::ServerBuilder& builder) {
  setUpLibrary();
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  // With fewer, a burst of results would start and end a thread for each.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 32);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Two servers would share one port.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingEveryMs);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMs);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kPingEveryMs / 2);
}

std::chrono::system_clock::time_point callDeadline(double seconds) {
  return std::chrono::system_clock::now() +
         std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000));
}

}  // namespace tunectl
