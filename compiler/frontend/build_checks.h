#pragma once

#include "compiler/frontend/program.h"
#include "compiler/frontend/symbols.h"

namespace tunectl::frontend {

/// The checks, just before a site, that the build which compiles it reads the source as tunectl
/// did. Compilers settle all of them as they compile.
class BuildChecks {
 public:
  BuildChecks(Program& program, const Site& site, Symbols& symbols)
      : program(program), site(site), symbols_(symbols) {}

  void require(const std::string& condition, const std::string& reason);
  void requireOfPreprocessor(const std::string& condition, const std::string& reason);
  void requireNoMacros(const std::set<std::string>& names);

  /// That an `#if` or its like comes out as it did. Throws Refusal if the site cannot tell.
  void requireSameOutcome(const Directive& test);
  /// The same, for all that choose the text at a place.
  void requireSameGroupsAround(clang::SourceLocation place);
  /// That skipped text is still skipped, as far as the site can tell. Returns whether it can.
  bool keepSkipped(clang::SourceLocation place);

  /// Whether the macro has this definition at the site too, and can be expanded by itself.
  bool canTest(const MacroUse& use) const;
  // C conditions, for a macro that can be tested.
  /// Compares the macro with its present body, both expanded at the site. The macros in that body
  /// are thus free to change, and need checks of their own.
  std::string isUnchanged(const MacroUse& use) const;
  std::string lacks(const MacroUse& use, const std::string& word) const;

  const std::vector<ir::Check>& ofPreprocessor() const { return ofPreprocessor_; }

  Program& program;
  const Site& site;

 private:
  /// A word of the test that means something else at the site; or null.
  const std::string* unstableWordOf(const Directive& test) const;

  Symbols& symbols_;
  std::vector<ir::Check> ofPreprocessor_;
};

/// A C condition: the compiler's front end finds a value for the expression. By itself, the builtin
/// would also accept what the optimiser knows of a variable at this one place.
std::string isConstantInC(const std::string& expression);

}  // namespace tunectl::frontend
