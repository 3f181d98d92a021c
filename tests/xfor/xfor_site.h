#pragma once

#include "tests/service/site.h"

namespace tunectl {

/// A site that also builds and runs what tunectl writes.
class XforSite : public Site {
 protected:
  /// Expects success.
  ProgramResult succeed(const Words& arguments) const {
    ProgramResult result = tunectl(arguments);
    EXPECT_TRUE(result.status.succeeded()) << testing::PrintToString(arguments) << '\n'
                                           << result.errors;
    return result;
  }

  ProgramResult compile(const Words& inputs, const std::string& compiler = "gcc") const {
    Words command = {compiler,  "-Wall",    "-Wextra",          "-Wshadow",
                     "-Werror", "-fopenmp", "-ffp-contract=off"};
    command.insert(command.end(), inputs.begin(), inputs.end());
    command.insert(command.end(), {"-lm", "-o", "program"});
    return runProgram({.arguments = command, .directory = scratch.path()});
  }

  /// What these C files print, once built without a warning.
  std::string outputOf(const Words& inputs, const std::string& compiler = "gcc") const {
    const ProgramResult built = compile(inputs, compiler);
    if (!built.status.succeeded()) return built.errors;
    const ProgramResult ran = runProgram(
        {.arguments = {scratch.path("program")}, .environment = {{"OMP_NUM_THREADS", "2"}}});
    EXPECT_TRUE(ran.status.succeeded()) << ran.errors;
    return ran.output;
  }

  /// What a program with xfors prints.
  std::string run(const std::string& text) const {
    scratch.write("input.c", text);
    succeed({"xfor", "input.c", "-o", "plain.c"});
    return outputOf({"plain.c"});
  }
};

}  // namespace tunectl
