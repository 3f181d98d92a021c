#pragma once

#include <string>
#include <vector>

/// What a command for gcc or clang reads and writes.
namespace tunectl::client {

/// Where the C files are among the words; none unless the command compiles C from files alone.
std::vector<size_t> inputsOf(const std::vector<std::string>& command);

/// The files in which the compiler may have listed what it read.
std::vector<std::string> depfilesOf(const std::vector<std::string>& command,
                                    const std::vector<size_t>& inputs);

/// Whether a response file asks for a depfile, of which `depfilesOf` knows nothing.
bool mayHideDepfile(const std::vector<std::string>& command);

/// A flag such as `-ffile-prefix-map=FROM=TO`.
struct PrefixMap {
  std::string flag;  ///< Up to its first `=`, with that.
  std::string from;
  std::string to;
};

/// In order, with those of response files.
std::vector<PrefixMap> prefixMapsOf(const std::vector<std::string>& command);

}  // namespace tunectl::client
