#pragma once

// What the preprocessor did, which the AST forgets.

#include <clang/Basic/SourceLocation.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace clang {
class MacroInfo;
class Preprocessor;
}  // namespace clang

namespace tunectl::frontend {

struct MacroUse {
  std::string name;
  const clang::MacroInfo* definition;
  clang::SourceLocation token;      ///< Of its name, which may itself come from a macro.
  clang::SourceLocation outermost;  ///< In a file: where the outermost expansion starts.
};

/// A `_Pragma` operator that took effect.
struct PragmaOperator {
  std::string text;
  clang::SourceLocation outermost;
};

/// An attribute as it is written. Clang drops those that only gcc knows.
struct WrittenAttribute {
  std::string name;       ///< Without the underscores that may surround it.
  std::string arguments;  ///< The spellings of their tokens.
  clang::SourceLocation outermost;
};

/// Outside the system's headers.
struct Preprocessing {
  std::vector<clang::FileID> files;
  std::multimap<clang::SourceLocation, WrittenAttribute> attributes;  ///< By `outermost`.
  std::vector<MacroUse> macroUses;
  std::vector<PragmaOperator> pragmaOperators;
  std::vector<clang::SourceRange> skipped;
  /// The outcome of each `#if` and its like that was evaluated, by the place of its keyword.
  std::map<clang::SourceLocation, bool> outcomes;
  /// The outermost expansions that gave the parser at least one token.
  std::set<clang::SourceLocation> productive;
};

/// `optimize` for `__optimize__`.
llvm::StringRef plainAttributeName(llvm::StringRef name);

/// Fills `record` while `preprocessor` runs.
void recordPreprocessing(clang::Preprocessor& preprocessor, Preprocessing& record);

}  // namespace tunectl::frontend
