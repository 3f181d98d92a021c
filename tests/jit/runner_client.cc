#include "tests/jit/runner_client.h"

#include <algorithm>
#include <regex>
#include <stdexcept>

#include "base/framing.h"

namespace tunectl::jit {
namespace {

std::string expanded(const std::string& text, const std::string& ran, const std::string& count) {
  return std::regex_replace(std::regex_replace(text, std::regex(R"(\bRAN\b)"), ran),
                            std::regex(R"(\bCOUNT\((\d+)\))"), count);
}

}  // namespace

v1::PrepareRequest requestFor(const std::string& text, const ir::Sizes& sizes) {
  v1::PrepareRequest request;
  v1::KernelSpec& spec = *request.mutable_spec();
  spec.set_function("kernel");
  spec.mutable_source()->mutable_main()->set_path("k.c");
  spec.mutable_source()->mutable_main()->set_text(text);
  for (const auto& [name, value] : sizes) {
    v1::Size& size = *spec.add_sizes();
    size.set_name(name);
    size.set_value(value);
  }
  for (size_t at = text.find("COUNT("); at != std::string::npos; at = text.find("COUNT(", at + 1)) {
    request.add_counted_lines(1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n')));
  }
  request.set_memory_limit_bytes(int64_t{2} << 30);
  return request;
}

std::string edited(std::string text, const std::string& from, const std::string& to) {
  const size_t at = text.find(from);
  if (at == std::string::npos || at != text.rfind(from)) {
    throw std::invalid_argument("the text must hold exactly one " + from);
  }
  return text.replace(at, from.size(), to);
}

RunnerClient::RunnerClient(const v1::PrepareRequest& request)
    : process_({.arguments = {TUNECTL_BIN_DIR "/tune-runner"}, .inheritErrors = true}),
      text_(request.spec().source().main().text()) {
  v1::RunnerRequest wrapped;
  v1::PrepareRequest& prepare = *wrapped.mutable_prepare() = request;
  prepare.mutable_spec()->mutable_source()->mutable_main()->set_text(expanded(text_, "", ""));
  prepare.set_counting_text(expanded(text_, "TUNECTL_RAN(0);", "TUNECTL_COUNT($1),"));
  prepared_ = ask(wrapped);
}

v1::RunReply RunnerClient::run(const std::string& from, const std::string& to,
                               v1::RunRequest request) {
  if (prepared_.has_failure()) throw std::runtime_error(prepared_.failure().message());
  request.mutable_candidate()->set_file_text(
      expanded(from.empty() ? text_ : edited(text_, from, to), "TUNECTL_RAN(0);", ""));
  v1::RunnerRequest wrapped;
  *wrapped.mutable_run() = std::move(request);
  const v1::RunnerReply reply = ask(wrapped);
  if (reply.has_failure()) throw std::runtime_error(reply.failure().message());
  return reply.ran();
}

v1::RunReply RunnerClient::confirm(const std::string& from, const std::string& to) {
  v1::RunRequest request;
  request.set_confirm(true);
  return run(from, to, request);
}

v1::RunnerReply RunnerClient::ask(const v1::RunnerRequest& request) const {
  writeMessage(process_.input(), request);
  v1::RunnerReply reply;
  if (!readMessage(process_.output(), reply)) throw std::runtime_error("the runner died");
  return reply;
}

}  // namespace tunectl::jit
