#pragma once

#include <span>
#include <string>
#include <vector>

/// What a command for gcc or clang reads and writes.
namespace tunectl::client {

/// With the words of each `@FILE` in its place. The functions below take such a command.
std::vector<std::string> withResponsesRead(const std::vector<std::string>& command);

/// The text of a response file.
std::string responseWith(std::span<const std::string> words);

/// What `-o` names; empty if nothing.
std::string outputOf(const std::vector<std::string>& command);

/// Where the C, C++ and Fortran files are among the words; none unless the command compiles such
/// files alone.
std::vector<size_t> inputsOf(const std::vector<std::string>& command);

/// The files in which the compiler may have listed what it read.
std::vector<std::string> depfilesOf(const std::vector<std::string>& command,
                                    const std::vector<size_t>& inputs);

/// A flag such as `-ffile-prefix-map=FROM=TO`.
struct PrefixMap {
  std::string flag;  ///< Up to its first `=`, with that.
  std::string from;
  std::string to;
};

std::vector<PrefixMap> prefixMapsOf(const std::vector<std::string>& command);

/// Those of `-O3 -march=native` that would add something.
std::vector<std::string> fastFlagsLackedBy(const std::vector<std::string>& command);

/// After the command's own, so that they prevail.
void addFlags(std::vector<std::string>& command, const std::vector<std::string>& flags);

}  // namespace tunectl::client
