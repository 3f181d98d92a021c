#pragma once

// How a kernel stands in the user's file: all that a front end knows of it in the host's language.
// Nothing between the region and the printing of its loops looks in here.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/host/entry.h"
#include "compiler/ir/kernel.h"

namespace tunectl::host {

/// A region's statements, which can be wrapped in braces where they stand. Each expression here is
/// valid, safe and free of side effects just before them, once the checks before it have passed.
struct CallSite {
  size_t begin = 0;  ///< Byte offset in the main file of the first token, or of its `#pragma omp`.
  size_t end = 0;    ///< Just past the last token.
  /// Conditions for `#if`. Where one is false, nothing else here is compiled.
  std::vector<Check> preprocessorChecks;
  /// Lines that declare what the arguments and the epilogue may use.
  std::string prologue;
  /// Of types, layouts, macros and null pointers. `TUNECTL_TEXT(...)` is available, and gives its
  /// argument's expansion as a string literal.
  std::vector<Check> checks;
  /// In a template, the first of them, which holds in this instance alone.
  std::string instanceTest;
  /// An expression for each of the region's Inputs, by its name: `N`, `m->cols`, `&p[0].x`.
  std::map<std::string, std::string> arguments;
  /// Statements that run after the tuned code only, such as the net effect of pointer swaps.
  std::string epilogue;

  bool holds(size_t offset) const { return begin <= offset && offset < end; }
};

enum class Language : uint8_t { C, Cpp };

struct Binding {
  std::string function;
  Language language = Language::C;
  /// Several files may hold the function's definition, which must then name the same helpers.
  bool isShared = false;
  /// Byte offset of the place at file scope, before the function and its comment, for helpers.
  size_t helpersAt = 0;
  std::vector<CallSite> sites;  ///< By region.
  /// Names that generated code must not declare: all macros, and identifiers that start `tunectl_`.
  std::set<std::string> reservedNames;

  /// For the functions among the helpers.
  const char* linkage() const { return isShared ? "inline" : "static"; }
};

/// What a front end makes of a function.
struct BoundKernel {
  ir::Kernel kernel;
  Binding binding;
};

}  // namespace tunectl::host
