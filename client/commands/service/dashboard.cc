#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/host.h"
#include "base/pattern.h"
#include "base/process.h"
#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"

namespace tunectl::client {
namespace {

std::atomic<bool> isEnding = false;

std::string addressOf(Connection& connection, const Arguments& arguments) {
  const std::string url = connection.dashboard();
  if (url.empty()) {
    throw SystemError("the server has no dashboard; its admin can start it with --http HOST:PORT");
  }
  // It goes into a page and to a browser.
  if (!Pattern(R"(https?://[-\w.:/?=%\[\]]+)").matches(url.substr(0, 2000))) {
    throw SystemError("what the server gave as its dashboard is no web address");
  }
  if (arguments.program != 0) return fmt::format("{}#/programs/{}", url, arguments.program);
  if (arguments.job == 0) return url;
  return fmt::format("{}#/jobs/{}", url, connection.job(arguments.job).id());
}

/// Other users can read a command line, so the browser is given a file of ours that leads on.
bool openInBrowser(const std::string& url, const TemporaryFolder& folder) {
  if (environmentVariable("DISPLAY").empty() && environmentVariable("WAYLAND_DISPLAY").empty()) {
    return false;
  }
  const std::string page = folder.write(
      "open.html", fmt::format(R"(<meta http-equiv="refresh" content="0;url={}">)", url));
  try {
    startDaemon({.arguments = {"xdg-open", page}}, "/dev/null");
    return true;
  } catch (const SystemError& error) {
    printLine(fmt::format("No browser was opened: {}", error.what()));
    return false;
  }
}

void waitUntil(Deadline deadline) {
  while (!isEnding && Clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
}

/// Asking starts the server again if it has died.
void keepServing(Connection& connection, const Arguments& arguments, std::string url) {
  for (waitUntil(secondsFromNow(1)); !isEnding; waitUntil(secondsFromNow(1))) {
    const std::string now = addressOf(connection, arguments);
    if (now != std::exchange(url, now)) printLine("The dashboard has moved to " + now);
  }
}

}  // namespace

Exit dashboard(const Arguments& arguments) {
  constexpr double kBrowserStartSeconds = 10;
  for (const int number : {SIGINT, SIGTERM, SIGHUP})
    std::signal(number, [](int) { isEnding = true; });
  Connection connection(arguments);
  const std::string url = addressOf(connection, arguments);
  arguments.json ? printJson({{"url", url}}) : printResult(url + '\n');
  const TemporaryFolder folder;
  const bool opened = !arguments.json && !arguments.noBrowser && openInBrowser(url, folder);
  if (connection.isPrivate()) {
    printLine("The dashboard is served until you press Ctrl-C.");
    keepServing(connection, arguments, url);
  } else if (opened) {
    waitUntil(secondsFromNow(kBrowserStartSeconds));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
