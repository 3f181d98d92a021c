// tune-engine: answers the requests of proto/engine.proto on its standard input and output.

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <string_view>

#include <csignal>
#include "base/confinement.h"
#include "base/framing.h"
#include "compiler/frontend/unit.h"
#include "engine/engine.h"

namespace {

[[noreturn]] void serve() {
  tunectl::engine::Engine engine;
  tunectl::v1::EngineRequest request;
  while (tunectl::readMessage(STDIN_FILENO, request)) {
    tunectl::writeMessage(STDOUT_FILENO, engine.answer(request));
  }
  std::_Exit(EXIT_SUCCESS);  // Freeing syntax trees and models would only make the caller wait.
}

}  // namespace

int main(int argumentCount, char** arguments) {
  const bool isConfined = argumentCount >= 2 && std::string_view(arguments[1]) == "--confined";
  if ((argumentCount > 1 && !isConfined) || isatty(STDIN_FILENO) != 0) {
    fmt::print(stderr, "tune-engine is started by tunectl, and not by hand\n");
    return 2;
  }
  std::signal(SIGTERM, SIG_IGN);  // A scheduler sends it to all; the parent drains, and ends us.
  try {
    if (isConfined) tunectl::confineToComputing({arguments + 2, arguments + argumentCount});
    tunectl::frontend::runOnDeepStack(serve);
  } catch (const std::exception& error) {
    fmt::print(stderr, "tune-engine: {}\n", error.what());
  }
  return EXIT_FAILURE;
}
