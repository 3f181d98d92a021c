#pragma once

#include <set>
#include <string>
#include <vector>

#include "proto/kernel.pb.h"

namespace tunectl::frontend {

struct Gathered {
  v1::Source source;
  std::set<std::string> absent;  ///< A file that appeared at one of these could change the source.
};

/// `gatherSource`, with the places where it looked in vain. `predefined` is as in the source.
Gathered gather(const std::string& path, const std::string& text,
                const std::vector<std::string>& flags, const std::vector<std::string>& predefined);

}  // namespace tunectl::frontend
