// tune-engine: answers the requests of proto/engine.proto on its standard input and output.

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>

#include "base/framing.h"
#include "compiler/frontend/parse.h"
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

int main(int argumentCount, char** /*arguments*/) {
  if (argumentCount > 1 || isatty(STDIN_FILENO) != 0) {
    fmt::print(stderr, "tune-engine is started by tunectl, and takes no arguments\n");
    return 2;
  }
  try {
    tunectl::frontend::runOnDeepStack(serve);
  } catch (const std::exception& error) {
    fmt::print(stderr, "tune-engine: {}\n", error.what());
  }
  return EXIT_FAILURE;
}
