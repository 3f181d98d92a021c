#pragma once

#include <string>
#include <vector>

#include "compiler/frontend/facts/program.h"

/// Which loops are worth a probe.
namespace tunectl::engine {

/// Whether the function's loops in this span are sure to run only a few iterations in all.
bool isBrief(frontend::Program& program, const clang::FunctionDecl& function, frontend::Span span);

struct HeaderNest {
  std::string header;  ///< Its absolute path.
  std::string function;
  frontend::Span span;  ///< Braces can go around it.
};

/// The outermost loops of the functions that the user's headers define, but for the brief ones.
std::vector<HeaderNest> nestsInHeaders(frontend::Program& program);

}  // namespace tunectl::engine
