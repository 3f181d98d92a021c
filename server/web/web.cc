#include "server/web/web.h"

#include <fmt/core.h>
#include <httplib.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <fstream>
#include <thread>

#include "base/descriptor.h"
#include "proto/address.h"
#include "proto/refusal.h"
#include "server/web/routes.h"

namespace tunectl::server {
namespace {

using httplib::Request;
using httplib::Response;
using Handled = httplib::Server::HandlerResponse;

/// A browser keeps six connections open, and each holds a thread for the keep-alive time.
constexpr size_t kThreads = 48;

void refuse(Response& response, int status, const std::string& why) {
  response.status = status;
  response.set_content(why + '\n', "text/plain; charset=utf-8");
}

/// No cookie holds the secret, since a browser would send it to every other port of the host.
std::optional<Caller> admit(Gate& gate, const Request& request, Response& response) {
  const std::string bearer = bearerOf(request.get_header_value("Authorization"));
  try {
    return gate.admitReader(bearer.empty() ? request.get_param_value("token") : bearer);
  } catch (const Denied& denial) {
    const bool lacksToken = denial.cause() == Denied::Cause::NoToken;
    if (lacksToken) response.set_header("WWW-Authenticate", "Bearer");
    refuse(response,
           lacksToken                                 ? 401
           : denial.cause() == Denied::Cause::TooFast ? 429
                                                      : 403,
           lacksToken ? "This needs a token. `tunectl dashboard` gives an address that has one."
                      : denial.diagnostic().cause);
    return std::nullopt;
  }
}

Handled refuseWriting(Gate& gate, const Request& request, Response& response) {
  if (request.method == "GET" || request.method == "HEAD") return Handled::Unhandled;
  if (admit(gate, request, response)) {
    response.set_header("Allow", "GET, HEAD");
    refuse(response, 405, "This server is read-only.");
  }
  return Handled::Handled;
}

void answer(Gate& gate, const Route& route, const Request& request, Response& response) {
  const std::optional<Caller> caller = admit(gate, request, response);
  if (!caller) return;
  try {
    Reply reply = route.answer(
        {*caller, {request.matches.begin() + 1, request.matches.end()}, request.params});
    // Given like this, it is not compressed: the library would spend seconds on Brotli.
    const auto body = std::make_shared<std::string>(std::move(reply.body));
    response.set_content_provider(body->size(), reply.type,
                                  [body](size_t offset, size_t length, httplib::DataSink& sink) {
                                    return sink.write(body->data() + offset, length);
                                  });
    response.set_header("Content-Security-Policy", reply.policy);
  } catch (const Unavailable& error) {
    refuse(response, 503, error.what());
  } catch (const BadQuery& error) {
    refuse(response, 400, error.diagnostic().cause);
  } catch (const InputError& error) {
    refuse(response, 404, error.diagnostic().cause);
  } catch (const std::exception& error) {
    refuse(response, failureOf(error).bad_input() ? 422 : 500, error.what());
  }
}

/// The library trusts a range to lie within what is sent, and nothing here needs one.
void dropRanges(const Request& request) { const_cast<Request&>(request).ranges.clear(); }

std::unique_ptr<httplib::Server> serverFor(const std::optional<Identity>& identity) {
  if (!identity) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>(identity->certificate.c_str(), identity->key.c_str());
}

}  // namespace

class Web::Server {
 public:
  Server(const Service& service, const std::string& address, const std::string& publicName)
      : server_(serverFor(service.identity)) {
    std::signal(SIGPIPE, SIG_IGN);
    server_->new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
    server_->set_socket_options([](socket_t socket) {  // By default, another could share the port.
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    server_->set_keep_alive_timeout(1).set_tcp_nodelay(true).set_payload_max_length(0);
    server_->set_default_headers({{"Cache-Control", "no-store"},
                                  {"Referrer-Policy", "no-referrer"},
                                  {"X-Content-Type-Options", "nosniff"},
                                  {"X-Frame-Options", "DENY"}});
    server_->set_pre_routing_handler([&](const Request& request, Response& response) {
      dropRanges(request);
      return refuseWriting(service.gate, request, response);
    });
    for (const Route& route : routesOf(service)) {
      server_->Get(patternOf(route), [&service, route](const Request& request, Response& response) {
        answer(service.gate, route, request, response);
      });
    }
    server_->Get(".*", [&](const Request& request, Response& response) {
      if (admit(service.gate, request, response))
        refuse(response, 404, "There is nothing at this address.");
    });
    int port = portOf(address);
    if (port == 0) {
      port = server_->bind_to_any_port(hostOf(address));
    } else if (!server_->bind_to_port(hostOf(address), port)) {
      port = -1;
    }
    if (port < 0) throwErrno("cannot serve HTTP on " + address);
    address_ = withPort(address, port);
    const bool needsBrackets = publicName.find(':') != std::string::npos;
    origin_ = fmt::format("{}://{}:{}", service.identity ? "https" : "http",
                          needsBrackets ? '[' + publicName + ']' : publicName, port);
    thread_ = std::jthread([this] { server_->listen_after_bind(); });
    while (!server_->is_running()) std::this_thread::yield();  // Until then, `stop` does nothing.
    spdlog::info("the dashboard and /metrics are at {}", origin_);
  }
  ~Server() { server_->stop(); }

  const std::string& address() const { return address_; }
  const std::string& origin() const { return origin_; }

 private:
  std::unique_ptr<httplib::Server> server_;
  std::string address_;
  std::string origin_;
  std::jthread thread_;
};

Web::Web(const Service& service, const std::string& address, const std::string& publicName)
    : service_(service) {
  if (address.empty()) return;
  checkAddress(address);
  if (!socketPathOf(address).empty()) throw InputError("--http takes HOST:PORT");
  const std::string host = hostOf(address);
  if (!service.identity && host != "localhost" && host != "127.0.0.1" && host != "::1") {
    throw InputError("beside a Unix socket there is no TLS, so --http must be on loopback",
                     "give --http 127.0.0.1:PORT, or listen on TCP");
  }
  server_ = std::make_unique<Server>(service, address, service.identity ? publicName : host);
}

Web::~Web() = default;

/// On the port of the last time where that is free, so that an open page outlasts a restart.
void Web::listenOnLoopback() {
  const std::string note = service_.ledger.store().path().string() + ".port";
  int port = 0;
  std::ifstream(note) >> port;
  const auto listen = [&](int on) {
    server_ = std::make_unique<Server>(service_, withPort("127.0.0.1:0", on), "127.0.0.1");
  };
  try {
    listen(port);
  } catch (const SystemError&) {
    listen(0);
  }
  std::ofstream(note) << portOf(server_->address()) << '\n';
}

std::string Web::addressFor(const Caller& caller) {
  const std::lock_guard lock(mutex_);
  if (!server_ && service_.identity) return "";
  if (!server_) listenOnLoopback();
  return fmt::format("{}/?token={}", server_->origin(), service_.gate.ticketFor(caller));
}

}  // namespace tunectl::server
