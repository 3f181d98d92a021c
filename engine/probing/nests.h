#pragma once

#include <string>
#include <vector>

#include "compiler/frontend/facts/program.h"
#include "compiler/frontend/unit.h"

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

/// Those that a job settles. None where it could not; whoever submits it then learns why.
std::set<std::string> sizesOf(const frontend::Unit& unit, const host::BoundKernel& kernel);

}  // namespace tunectl::engine
