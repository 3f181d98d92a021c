// tune-fortran: answers one request of proto/fortran_tree.proto on its standard input and output.

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>

#include "base/confinement.h"
#include "base/framing.h"
#include "base/process.h"
#include "compiler/fortran/reader/parsing.h"

int main(int argumentCount, char** /*arguments*/) {
  if (argumentCount > 1 || isatty(STDIN_FILENO) != 0) {
    fmt::print(stderr, "tune-fortran is started by tunectl, and not by hand\n");
    return 2;
  }
  try {
    const std::string modules = tunectl::siblingProgram("../lib/tunectl/fortran");
    // It is the user's own process, and their files may include any other.
    if (!tunectl::obstacleToConfinement()) tunectl::confineToComputing({"/"});
    tunectl::fortran::tree::Request request;
    if (tunectl::readMessage(STDIN_FILENO, request))
      tunectl::writeMessage(STDOUT_FILENO, tunectl::fortran::treeFor(request, modules));
    std::_Exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    fmt::print(stderr, "tune-fortran: {}\n", error.what());
  }
  return EXIT_FAILURE;
}
