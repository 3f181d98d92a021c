#include "compiler/frontend/source/expansion.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "compiler/frontend/source/compiler_macros.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/source/invocation.h"

namespace tunectl::frontend {
namespace {

/// Whether the macro stands for several entries of a list.
bool isList(const clang::MacroInfo& macro) {
  int depth = 0;
  for (const clang::Token& token : macro.tokens()) {
    if (token.is(clang::tok::l_paren)) ++depth;
    if (token.is(clang::tok::r_paren)) --depth;
    if (depth == 0 && token.isOneOf(clang::tok::comma, clang::tok::semi)) return true;
  }
  return false;
}

void findConstant(const clang::Preprocessor& preprocessor, clang::SourceLocation place,
                  ExpandedToken& token) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  while (place.isMacroID()) {
    if (sources.isMacroArgExpansion(place)) {
      place = sources.getImmediateSpellingLoc(place);
      continue;
    }
    const clang::CharSourceRange use = sources.getImmediateExpansionRange(place);
    if (use.getBegin() == use.getEnd()) {
      llvm::SmallString<32> buffer;
      const llvm::StringRef name =
          preprocessor.getSpelling(sources.getSpellingLoc(use.getBegin()), buffer);
      const clang::MacroInfo* macro =
          preprocessor.getMacroInfo(preprocessor.getIdentifierInfo(name));
      if (macro == nullptr || isList(*macro)) return;
      token.constant = name;
      token.use = static_cast<int>(use.getBegin().getRawEncoding());
    }
    place = use.getBegin();
  }
}

}  // namespace

ExpandedFile expand(const v1::Source& source) {
  ExpandedFile file;
  FirstError errors;
  preprocess(
      source, {}, fileSystemOf(source), errors.engine(), [&](clang::Preprocessor& preprocessor) {
        showCompilerMacros(preprocessor, source);
        const clang::SourceManager& sources = preprocessor.getSourceManager();
        preprocessor.IgnorePragmas();
        preprocessor.EnterMainSourceFile();
        for (clang::Token token; preprocessor.Lex(token), token.isNot(clang::tok::eof);) {
          const clang::CharSourceRange range = sources.getExpansionRange(token.getLocation());
          if (token.isAnnotation() || !sources.isWrittenInMainFile(range.getBegin())) continue;
          const unsigned length =
              clang::Lexer::MeasureTokenLength(range.getEnd(), sources, preprocessor.getLangOpts());
          const char* punctuator = clang::tok::getPunctuatorSpelling(token.getKind());
          file.tokens.push_back(
              {punctuator != nullptr ? punctuator : preprocessor.getSpelling(token),
               token.getIdentifierInfo() != nullptr, sources.getFileOffset(range.getBegin()),
               sources.getFileOffset(range.getEnd()) + length, token.getLocation().isMacroID()});
          findConstant(preprocessor, token.getLocation(), file.tokens.back());
        }
        for (const auto& macro : preprocessor.macros()) file.macros.emplace(macro.first->getName());
      });
  errors.raise();
  return file;
}

}  // namespace tunectl::frontend
