#pragma once

// Where a size comes from, if neither the user nor the code gives it.

#include <map>
#include <string>
#include <vector>

#include "compiler/harness/inputs.h"
#include "compiler/harness/sizes.h"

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

/// A size that nobody gave a value.
struct OpenSize {
  bool inExtent = false;    ///< An array's declaration names it.
  bool boundsLoop = false;  ///< Some loop depends on it, inside a region or outside.
  int64_t largest = INT32_MAX;
};

struct ChosenSize {
  int64_t value;
  std::string origin;
};

/// Values for the open sizes: as large as arrays of fixed extents allow, or else such that the data
/// exceed the caches and the kernel runs for about 0.1 s. The choice is the same on every machine.
std::map<std::string, ChosenSize> chooseSizes(const ir::Kernel& kernel, const Inputs& inputs,
                                              const WorkEstimate& work, const ir::Sizes& known,
                                              const std::map<std::string, OpenSize>& open);

}  // namespace tunectl::harness
