#pragma once

// What a back end makes of a region, as a host of any language sees it.

#include <optional>
#include <string>
#include <vector>

#include "compiler/ir/type.h"

namespace tunectl::host {

/// Something that tuned code relies on. Where it is false, the original loops run.
struct Check {
  std::string condition;
  std::string reason;  ///< What is the matter when it is false; shown by TUNECTL_TRACE.
};

/// A symbol, an array or a part of watched memory, by the region's name for it.
struct Input {
  std::string name;
  ir::Scalar type;
  bool isArray = false;  ///< It is passed by its address.
  std::string parameterType;
};

/// A C function that returns the reason why the original loops must run, or null.
struct Function {
  std::string name;
  std::vector<Input> inputs;
};

struct Entry {
  /// Conditions for `#if`. Where one is false, the functions are not there.
  std::vector<Check> needs;
  /// To be called first: it turns short calls away cheaply.
  std::optional<Function> shortcut;
  /// Does the region's work, unless it gives a reason. No name of the user's starts with its own.
  Function work;
};

}  // namespace tunectl::host
