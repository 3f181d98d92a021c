#pragma once

#include <clang/Frontend/ASTUnit.h>

#include <functional>
#include <memory>

#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/source/preprocessing.h"

namespace tunectl::v1 {
class Source;
}

namespace tunectl::frontend {

/// Clang's view of a source. OpenMP directives are not in the AST, though `_OPENMP` is defined
/// where the flags ask for OpenMP.
struct Parse {
  /// Throws InputError at the first error in the source.
  explicit Parse(const v1::Source& source);

  FirstError errors;
  Preprocessing preprocessing;
  std::unique_ptr<clang::ASTUnit> ast;
};

/// Runs `work` with room to recurse over any source within the limits, and rethrows what it throws.
void runOnDeepStack(const std::function<void()>& work);

}  // namespace tunectl::frontend
