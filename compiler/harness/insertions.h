#pragma once

// A function such as `main` takes its sizes from outside the program, and keeps its results to
// itself. The harness reaches both through text that it inserts, alike into the original and every
// candidate. None of it is in a region, or in what the user gets.

#include <clang/AST/Decl.h>
#include <clang/AST/Expr.h>

#include <set>
#include <string>

#include "compiler/harness/harness.h"
#include "compiler/host/binding.h"

namespace tunectl::harness {

struct Usage;

/// Collects insertions. Those that would go into a macro's body, a header or a region are dropped.
class Inserter {
 public:
  /// Both must outlive it.
  Inserter(const clang::FunctionDecl& function, const host::BoundKernel& bound)
      : function_(function), bound_(bound) {}

  const clang::FunctionDecl& function() const { return function_; }
  const ir::Kernel& kernel() const { return bound_.kernel; }
  const std::vector<host::CallSite>& sites() const { return bound_.binding.sites; }

  /// Where the expansion that holds it stands in its file.
  size_t offsetOf(clang::SourceLocation place) const;
  bool isInRegion(clang::SourceLocation place) const;
  bool holdsRegion(const clang::Stmt* stmt) const;

  void wrap(clang::SourceRange tokens, const std::string& before, const std::string& after);
  void insertBefore(clang::SourceLocation token, const std::string& text);

  /// In the order of the text.
  std::vector<Insertion> insertions() const;

 private:
  const clang::FunctionDecl& function_;
  const host::BoundKernel& bound_;
  std::vector<Insertion> openings_;
  std::vector<Insertion> closings_;
  std::set<std::tuple<size_t, size_t, std::string>> wrapped_;  ///< A macro may repeat its argument.
};

/// The global through which the harness gives a value to variables of that name that are read in.
std::string givenSymbol(const std::string& name);
clang::QualType givenType(const clang::ValueDecl& target);

/// Gives the `given` variables the harness's values in place of what they would read in, and steers
/// tests of the command line and its like towards the loops.
void supplyReadings(const Usage& usage, const std::set<std::string>& given, Inserter& inserter);

/// Shows the runner what the loops leave in the function's own variables and blocks.
void exposeResults(Inserter& inserter);

}  // namespace tunectl::harness
