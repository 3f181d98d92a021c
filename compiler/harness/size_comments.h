#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"

namespace clang {
class FunctionDecl;
}

namespace tunectl::harness {

struct CommentedSize {
  std::string name;
  int64_t value;
  Location location;
  bool isOwn;  ///< It stands in the function, or between it and the function before.
};

/// The sizes that `// tune: size(n=2000, m=30)` comments give: the function's own first, then
/// those before the file's first function. Throws InputError for one that is malformed.
std::vector<CommentedSize> commentedSizes(const clang::FunctionDecl& function);

}  // namespace tunectl::harness
