#pragma once

#include <set>
#include <string>

#include "compiler/frontend/source/source_text.h"

namespace tunectl::frontend {

enum class PragmaRole : uint8_t {
  Hint,         ///< Leaves the meaning alone: `omp simd`, `GCC unroll`, and any unknown pragma.
  ParallelFor,  ///< `omp parallel for`, of which running in order is one valid outcome.
  Construct,    ///< Other OpenMP on a statement, which must stay, though regions may form inside.
  Foreign,      ///< Puts a statement on a device, where nothing may change.
  Standalone,   ///< Belongs to no statement, and no region may span it: `omp barrier`.
  BeginMarker,
  EndMarker,
};

/// A word of a directive, with the words other than commas in the parentheses after it.
struct Clause {
  std::string name;
  std::vector<std::string> arguments;
};

std::vector<Clause> clausesOf(const Directive& pragma);

/// `STDC FP_CONTRACT`, `clang fp` and their like.
bool setsFloatingPoint(const Directive& pragma);

/// Of a Pragma or an EmbeddedPragma.
PragmaRole roleOf(const Directive& pragma);

/// As a cause, for messages.
std::string mustStay(const Directive& pragma);

/// The pragmas that apply to a statement.
struct Prefix {
  PragmaRole role = PragmaRole::Hint;  ///< The strictest, up to Foreign.
  const Directive* strictest = nullptr;
  unsigned begin = 0;  ///< Where the statement starts, with them and the `#if` around them.
  int collapsed = 1;   ///< How many perfectly nested loops they bind.
  std::set<std::string> privates;
};

Prefix prefixOf(const SourceText& text, unsigned statement);

/// The names in an OpenMP directive whose values it reads.
std::vector<std::string> namesReadBy(const Directive& pragma);

}  // namespace tunectl::frontend
