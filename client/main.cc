#include "client/command_line.h"
#include "client/lookup.h"
#include "client/output.h"
#include "client/program/shell.h"
#include "proto/refusal.h"

int main(int argc, char** argv) {
  using namespace tunectl::client;
  Arguments arguments;
  try {
    const Command command = parseCommandLine(argc, argv, arguments);
    return static_cast<int>(command == nullptr ? Exit::Done : command(arguments));
  } catch (const Interrupted&) {
    printError(arguments, "tunectl: interrupted");
    return static_cast<int>(Exit::Interrupted);
  } catch (const NoResult& miss) {
    printError(arguments, miss.what());
    return static_cast<int>(Exit::NoResult);
  } catch (const std::exception& error) {
    const tunectl::v1::Failure failure = tunectl::failureOf(error);
    printError(arguments, failure.message());
    return static_cast<int>(failure.bad_input() ? Exit::BadInput : Exit::Failed);
  }
}
