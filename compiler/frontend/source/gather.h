#pragma once

#include <set>
#include <string>
#include <vector>

#include "proto/kernel.pb.h"

namespace tunectl::frontend {

struct Gathered {
  v1::Source source;
  std::set<std::string> absent;  ///< A file that appeared at one of these could change the source.
  std::set<std::string> ofTheSystem;  ///< The headers that were read, and are not in the source.
};

/// Reads a C file and the headers that it includes, other than the system's, so that the result
/// parses anywhere. `text` stands for the file's content, and `flags` are `-I`, `-D` and their
/// like. `predefined` is as in the source. No other function of the front end reads the user's
/// files. Throws InputError.
Gathered gather(const std::string& path, const std::string& text,
                const std::vector<std::string>& flags,
                const std::vector<std::string>& predefined = {});

}  // namespace tunectl::frontend
