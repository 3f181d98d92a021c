#pragma once

#include "client/arguments.h"
#include "client/profile/profile.h"
#include "client/program/user_program.h"

namespace tunectl::client {

/// Builds the files with a probe at each nest, and runs them with this process's standard input.
/// All their output goes to standard error. Throws InputError where they do not build.
Profile profileFiles(const Arguments& arguments);

/// A program's own build, with a probe at each nest.
class ProbedProgram {
 public:
  /// `known` is of an earlier build, and says where the procedures of other files are.
  ProbedProgram(UserProgram& program, Deadline deadline,
                const std::vector<v1::Compile::File>& known = {});

  struct Result {
    Profile profile;
    Run run;
  };
  Result run(Deadline deadline);

 private:
  UserProgram& program_;
  Probes probes_;
  Built built_;
};

}  // namespace tunectl::client
