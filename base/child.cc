#include "base/child.h"

#include <fmt/core.h>

#include <csignal>

namespace tunectl {
namespace {

/// The end of what a child printed, which is where it says why it died.
std::string lastWords(const std::string& errors) {
  constexpr size_t kKeptBytes = 2000;
  const size_t end = errors.find_last_not_of('\n') + 1;
  const size_t length = std::min(end, kKeptBytes);
  return end == 0 ? "" : ":\n" + errors.substr(end - length, length);
}

}  // namespace

Child::Child(const ProcessOptions& options)
    : name_(std::filesystem::path(options.arguments.front()).filename()), process_(options) {}

void Child::call(const google::protobuf::MessageLite& request, google::protobuf::MessageLite& reply,
                 double limitSeconds) {
  const Deadline deadline = secondsFromNow(limitSeconds);
  bool answered = false;
  try {
    writeMessage(process_.input(), request, deadline);
    answered = readMessage(process_.output(), reply, deadline);
  } catch (const TimedOut&) {
    process_.kill();
    throw ChildLost(ChildLost::Cause::Timeout,
                    fmt::format("{} gave no answer within {:.0f} s", name_, limitSeconds));
  } catch (const SystemError&) {
    answered = false;  // How the child ended says more than the broken pipe does.
  }
  if (!answered) throw explainLoss();
  process_.takeErrors();
}

ChildLost Child::explainLoss() {
  const std::optional<ExitStatus> status = process_.wait(secondsFromNow(1));
  process_.kill();
  const std::string errors = process_.takeErrors();
  // Past a limit on address space, allocation fails. Past the machine's memory, Linux sends
  // SIGKILL.
  const bool outOfMemory = (status && status->signal == SIGKILL) ||
                           errors.find("std::bad_alloc") != std::string::npos ||
                           errors.find("out of memory") != std::string::npos;
  return {outOfMemory ? ChildLost::Cause::OutOfMemory : ChildLost::Cause::Crash,
          fmt::format("{} {}{}", name_, status ? status->describe() : "sent a malformed reply",
                      lastWords(errors))};
}

}  // namespace tunectl
