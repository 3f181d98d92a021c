#pragma once

#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/facts/site.h"
#include "compiler/frontend/values/symbols.h"

namespace tunectl::frontend {

/// The checks, just before a site, that the build which compiles it reads the source as tunectl
/// did. Compilers settle all of them as they compile.
class BuildChecks {
 public:
  BuildChecks(const Site& site, Symbols& symbols) : site(site), symbols(symbols) {}

  void requireOfPreprocessor(const std::string& condition, const std::string& reason);
  void requireNoMacros(const std::set<std::string>& names);

  /// That an `#if` or its like comes out as it did. Throws Refusal if the site cannot tell.
  void requireSameOutcome(const Directive& test);
  /// The same, for all that choose the text at a place.
  void requireSameGroupsAround(SourceLocation place);
  /// That skipped text is still skipped, as far as the site can tell. Returns whether it can.
  bool keepSkipped(SourceLocation place);
  /// The same, for the skipped lines that define or undefine a macro, and that matter.
  void keepLinesSkipped(llvm::StringRef macro,
                        llvm::function_ref<bool(const Directive&)> matters = {});

  /// Whether the macro has this definition at the site too, and can be expanded by itself.
  bool canTest(const MacroUse& use) const;
  // C conditions, for a macro that can be tested.
  /// Compares the macro with its present body, both expanded at the site. The macros in that body
  /// are thus free to change, and need checks of their own.
  std::string isUnchanged(const MacroUse& use) const;
  std::string lacks(const MacroUse& use, const std::string& word) const;

  const Site& site;
  Program& program = site.program;
  Symbols& symbols;
  std::vector<host::Check> ofPreprocessor;

 private:
  /// A word of the test that means something else at the site; or null.
  const std::string* unstableWordOf(const Directive& test) const;
};

// The kinds of check, each in a file of its own.

/// Requires the variables, fields and enumerations in the reach to have their present types and
/// layout. Returns the structs that the site cannot name, for which only their text can vouch.
std::vector<const clang::RecordDecl*> checkTypes(BuildChecks& checks, const Reach& reach);

/// The macros in the rest of the site's function may expand to anything in another build. Requires
/// them to leave alone what the translation assumed of that rest: that it does not read a local
/// again, or change one, or hide a name.
void checkOutsideMacros(BuildChecks& checks, const Reach& reach);

/// Whether a run of skipped tokens is more than whole statements that run and go on.
bool steersControl(std::span<const RawToken> run);

/// Requires those lines outside the site to stay skipped that would give it another meaning: other
/// declarations of its names, other control flow around it, and attributes and pragmas that tuned
/// code would not carry. Other skipped lines are free, so that a debugging build stays tuned.
void checkSkippedCode(BuildChecks& checks, const Reach& reach);

/// For a helper in a header, which can be edited after the tuned file is written. C has no way to
/// compare a function's text, so only generating the file again covers every edit. For a function
/// of numbers, this tests its type, and stops a build whose optimiser finds that it returns other
/// values than it did. Comes after the checks of the helper's macros and types.
void checkHeaderHelper(BuildChecks& checks, const FunctionDecl& helper);

}  // namespace tunectl::frontend
