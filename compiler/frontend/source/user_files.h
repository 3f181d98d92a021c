#pragma once

// The main file and the user's headers, with the lines that this build skips and another may take.

#include <llvm/ADT/StringMap.h>

#include <set>
#include <string>
#include <vector>

#include "compiler/frontend/source/source_text.h"

namespace tunectl::frontend {

class UserFiles {
 public:
  UserFiles(const clang::SourceManager& sources, const std::vector<const SourceText*>& texts);

  /// In the order of the translation unit, skipped or not.
  const std::vector<const Directive*>& pragmas() const { return pragmas_; }
  /// Each `#define` and `#undef` of the name, skipped or not.
  std::vector<const Directive*> linesOfMacro(llvm::StringRef name) const {
    return macroLines_.lookup(name);
  }
  /// The names that any line defines or tests.
  const std::set<std::string>& possibleMacros() const { return possibleMacros_; }
  /// The names that these may expand to in some build, through any number of macros.
  std::set<std::string> namesBehind(const std::set<std::string>& macros) const;
  /// Where skipped code has the name in the position of a declarator.
  std::vector<clang::SourceLocation> skippedDeclarationsOf(llvm::StringRef name) const {
    return skippedDeclarations_.lookup(name);
  }

 private:
  void readDirective(const Directive& directive);

  std::vector<const Directive*> pragmas_;
  llvm::StringMap<std::vector<const Directive*>> macroLines_;
  std::set<std::string> possibleMacros_;
  llvm::StringMap<std::vector<clang::SourceLocation>> skippedDeclarations_;
};

/// The identifiers in the body of a macro, other than its parameters and the names of fields.
std::vector<llvm::StringRef> freeNamesOf(const clang::MacroInfo& macro);
/// The same, of a `#define` that may be skipped.
std::vector<llvm::StringRef> freeNamesOf(const Directive& definition);

}  // namespace tunectl::frontend
