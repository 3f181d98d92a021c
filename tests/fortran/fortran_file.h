#pragma once

#include <gmock/gmock.h>

#include "base/child.h"
#include "base/parts.h"
#include "proto/engine.pb.h"
#include "tests/support/scratch.h"

namespace tunectl {

using Words = std::vector<std::string>;

/// Reads and tunes Fortran files as the commands do, and builds them.
class FortranFile : public testing::Test {
 protected:
  /// Throws InputError with the engine's message.
  v1::EngineReply ask(const v1::EngineRequest& request) {
    v1::EngineReply reply;
    engine.call(request, reply, 120);
    if (reply.has_failure()) throw InputError(reply.failure().message());
    return reply;
  }

  v1::InspectReply read(const std::string& path, const Words& functions, const Words& command = {},
                        const std::map<std::string, int>& sizes = {}) {
    v1::EngineRequest request;
    v1::InspectRequest& inspect = *request.mutable_inspect();
    inspect.set_path(path);
    inspect.mutable_functions()->Add(functions.begin(), functions.end());
    inspect.mutable_command()->Add(command.begin(), command.end());
    for (const auto& [name, value] : sizes) {
      v1::Size& size = *inspect.add_sizes();
      size.set_name(name);
      size.set_value(value);
    }
    return ask(request).inspected();
  }

  std::string refusalOf(const std::string& path, const Words& functions,
                        const Words& command = {}) try {
    read(path, functions, command);
    return "none";
  } catch (const InputError& error) {
    return error.what();
  }

  /// The Fortran and the C of what was last read, with the search's first recipe for each kernel.
  Words tuned(const v1::InspectReply& inspected) {
    v1::EngineRequest splice;
    for (const v1::InspectedKernel& kernel : inspected.kernels()) {
      v1::EngineRequest request;
      *request.mutable_open()->mutable_spec() = kernel.spec();
      v1::Machine& machine = *request.mutable_open()->mutable_machine();
      for (const int bytes : {2 << 10, 32 << 10}) machine.add_cache_bytes(bytes);
      machine.set_vector_bytes(32);
      machine.set_vector_registers(16);
      machine.set_cores(1);
      ask(request);
      request.mutable_candidates()->set_count(1);
      const auto found = ask(request).candidates().candidates();
      request.mutable_lower()->set_recipe(found.empty() ? "" : found[0].recipe());
      v1::SpliceRequest::Function& function = *splice.mutable_splice()->add_functions();
      function.set_name(kernel.spec().function());
      *function.mutable_code() = ask(request).lowered().code();
    }
    return partsOf(ask(splice).file_text());
  }

  ProgramResult compile(const Words& words) const {
    Words command = {"gfortran",
                     "-O1",
                     "-ffp-contract=off",
                     "-DTUNECTL_TRACE",
                     "-DTUNECTL_THRESHOLDS=0",
                     "-J" + scratch.path("")};
    command.insert(command.end(), words.begin(), words.end());
    const ProgramResult built = runProgram({.arguments = command});
    EXPECT_TRUE(built.status.succeeded()) << built.errors.substr(0, 5000);
    return built;
  }

  ProgramResult run(Words words) const {
    words.insert(words.end(), {"-o", scratch.path("program")});
    compile(words);
    return runProgram({.arguments = {scratch.path("program")}});
  }

  Scratch scratch;
  Child engine{{.arguments = {TUNECTL_BIN_DIR "/tune-engine"}}};
};

}  // namespace tunectl
