#pragma once

#include <string>
#include <vector>

#include "compiler/frontend/facts/program.h"
#include "compiler/host/binding.h"
#include "engine/passage.h"

namespace tunectl::engine {

/// How the variables that a passage finds in its function reach it. In C, no part has a line break.
struct Handover {
  std::vector<std::string> parameters;
  /// In C++, the variables, each with the type of a pointer to it.
  std::vector<std::string> arguments;
  std::vector<std::string> pointerTypes;
  std::string prologue;
  std::string epilogue;
};

/// A passage as the body of a function of its own.
struct WrittenPassage {
  Handover handover;
  frontend::Span span;  ///< Of the passage, in the file.
  frontend::Span body;  ///< Of its function, without the braces.
  /// Stands for that body, with spaces for all but the passage. The passage's text is further on by
  /// the length of the prologue.
  std::string inside;
};

/// Throws InputError where a variable cannot be handed over.
WrittenPassage writePassage(frontend::Program& program, const clang::FunctionDecl& function,
                            const host::BoundKernel& bound, const Passage& passage,
                            const std::string& original);

}  // namespace tunectl::engine
