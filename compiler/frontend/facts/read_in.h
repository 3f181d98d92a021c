#pragma once

// Values that a program gets from outside: from its command line, its environment, its standard
// input, or a function of another file.

#include "compiler/frontend/facts/syntax.h"

namespace tunectl::frontend {

/// A parameter of `main`, or one that is named as those are.
bool isCommandLine(const clang::ValueDecl& declaration);

/// Whether any part of it reads such a value.
bool readsIn(const clang::Stmt& stmt);

/// A place where a variable or a field gets one.
struct Reading {
  const clang::ValueDecl* target;
  const clang::Expr* source;  ///< The value, or else the `&target` that a call is given.
  bool isAddress;
};

std::vector<Reading> readingsIn(const FunctionDecl& function);

}  // namespace tunectl::frontend
