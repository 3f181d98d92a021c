#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "client/arguments.h"
#include "client/profile/sampler.h"

namespace tunectl::client {

/// Where one run of a program spent its time.
struct Profile {
  using Values = std::map<std::string, long>;  ///< By the names that `--size` takes.

  /// The calls of a function that have the same sizes.
  struct Shape {
    Values sizes;
    double seconds = 0;
  };

  /// A function with regions, as one compile reads it: what a job tunes.
  struct Kernel {
    std::string file;
    std::string function;
    std::vector<std::string> command;  ///< The compiler and its flags, for any folder.
    std::vector<v1::FortranCallee> callees;
    double seconds = 0;         ///< Of the nests that are tuned with it.
    double secondsPerCall = 0;  ///< Of its regions, weighted by their time.
    std::vector<Shape> shapes;  ///< Longest first.
    std::vector<int> lines;     ///< Of the regions that are worth tuning, longest first.
    Values switches;            ///< Those that have one value for much of the time.
  };

  struct Nest {
    std::string file;
    v1::InstrumentReply::Nest place;
    double seconds = 0;  ///< Without the nests that run inside it.
    long calls = 0;
    Values sizes;                  ///< At which most of its time was spent.
    std::optional<size_t> kernel;  ///< That tunes it: its own function, or else a caller.
    int regionLine = 0;            ///< Of the region there that holds or calls it.
  };

  std::vector<Nest> nests;                      ///< Those that took any time, longest first.
  std::vector<Kernel> kernels;                  ///< Longest first.
  std::map<std::string, std::string> unprobed;  ///< Files whose nests are not known, and why.
  double seconds = 0;                           ///< Of the whole run.
  ExitStatus status;
};

/// For a `Sampler` of the program that was built from these.
std::vector<int> valueCountsOf(const std::vector<v1::Compile::File>& files);

Profile profileOf(const std::vector<v1::Compile::File>& files, const Samples& samples);

}  // namespace tunectl::client
