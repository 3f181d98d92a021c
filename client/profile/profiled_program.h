#pragma once

#include "base/files.h"
#include "base/process.h"
#include "client/arguments.h"
#include "proto/profile.pb.h"

namespace tunectl::client {

struct Profile {
  struct Nest {
    std::string file;
    v1::InstrumentReply::Nest place;
    double seconds = 0;
    long calls = 0;
    std::vector<std::pair<std::string, long>> sizes;  ///< At which most of that time was spent.
  };

  std::vector<Nest> nests;
  double seconds = 0;  ///< Of the whole run.
  ExitStatus status;
};

/// Builds the files with a probe at each nest, and runs them with this process's standard input.
/// All their output goes to standard error. Throws InputError where they do not build.
Profile profileProgram(const Arguments& arguments);

}  // namespace tunectl::client
