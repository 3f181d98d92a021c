#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "compiler/host/binding.h"

namespace clang {
class FunctionDecl;
}  // namespace clang

namespace tunectl::v1 {
class Source;
}

namespace tunectl::frontend {

class Program;

/// A nest that is in no region, though some of its loops may be. Braces can go around it.
struct LeftLoop {
  size_t begin;  ///< Byte offsets in the main file, as a region's are.
  size_t end;
  Diagnostic obstacle;
};

/// A parsed translation unit. Belongs to one thread.
class Unit {
 public:
  /// Throws InputError at the first error in the source.
  explicit Unit(const v1::Source& source);
  ~Unit();

  /// The functions to tune when none is named: those with `#pragma scop`, or else the only one
  /// with a nest. Throws InputError, with a list or the reason, where there are several or none.
  std::vector<std::string> defaultFunctions() const;

  /// Those of the main file, in its order.
  std::vector<std::string> definedFunctions() const;

  /// Throws InputError where there is no such function or it has nothing to tune.
  host::BoundKernel kernel(const std::string& function) const;

  /// Those that lie in no other loop.
  std::vector<LeftLoop> leftLoops(const std::string& function) const;
  bool hasRegions(const std::string& function) const;

  Program& program() const;
  /// As people write it, with its signature where that tells overloads apart.
  std::string nameOf(const clang::FunctionDecl& function) const;
  /// By that name or a part of it. Throws InputError unless the main file defines just one such.
  const clang::FunctionDecl& definition(const std::string& function) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Runs `work` with room to recurse over any source within the limits, and rethrows what it throws.
void runOnDeepStack(const std::function<void()>& work);

}  // namespace tunectl::frontend
