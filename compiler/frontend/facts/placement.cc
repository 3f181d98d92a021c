#include "compiler/frontend/facts/placement.h"

#include <algorithm>

namespace tunectl::frontend {
namespace {

using Kind = Directive::Kind;

bool includesItsEnd(const clang::Stmt& stmt) {
  if (isa<clang::CompoundStmt, clang::NullStmt, clang::DeclStmt>(stmt)) return true;
  return isa<clang::ForStmt, clang::WhileStmt, clang::IfStmt, clang::SwitchStmt,
             clang::AttributedStmt>(stmt) &&
         includesItsEnd(*partsOf(stmt).back());
}

/// Whether it must stay next to the function that follows it.
bool isAttached(const Directive& directive) {
  return directive.kind == Kind::EmptyMacro ||
         (directive.kind == Kind::Pragma &&
          (directive.text.starts_with("omp declare") || directive.text.starts_with("acc")));
}

/// The declaration at file scope that holds the function's body: itself, its class or its
/// namespace.
clang::SourceRange outermostAround(Program& program, const FunctionDecl& function) {
  const unsigned body = program.offsetOf(function.getBody()->getBeginLoc());
  for (const clang::Decl* decl : program.context.getTranslationUnitDecl()->decls()) {
    if (program.isCpp() && !decl->isImplicit() && program.isInMainFile(decl->getBeginLoc()) &&
        program.spanOf(decl->getSourceRange()).contains(body)) {
      return decl->getSourceRange();
    }
  }
  return function.getSourceRange();
}

/// The start of the comments that stand directly above `gap.end`. The gap holds no token.
unsigned startOfComments(const Program& program, Span gap) {
  const clang::FileID file = program.sources.getMainFileID();
  const llvm::StringRef buffer = program.sources.getBufferData(file);
  clang::Lexer lexer(program.sources.getLocForStartOfFile(file), program.context.getLangOpts(),
                     buffer.begin(), buffer.begin() + gap.begin, buffer.end());
  lexer.SetCommentRetentionState(true);
  unsigned start = gap.end;
  unsigned previous = gap.begin;
  bool isOpen = false;
  for (clang::Token token; previous <= gap.end;) {
    lexer.LexFromRawLexer(token);
    const unsigned begin = program.offsetOf(token.getLocation());
    const llvm::StringRef blank = buffer.slice(previous, begin);
    const size_t lines = std::max(blank.count('\n'), blank.count('\r'));
    if (!isOpen || lines > 1) start = begin;
    isOpen = isOpen || lines > 0 || gap.begin == 0;
    if (token.isNot(tok::comment)) break;
    previous = begin + token.getLength();
  }
  return std::min(start, gap.end);
}

}  // namespace

unsigned endOf(Program& program, const clang::Stmt& stmt) {
  const unsigned end = program.spanOf(stmt.getSourceRange()).end;
  const RawToken* next = program.textAt(stmt.getBeginLoc()).tokenFrom(end);
  return !includesItsEnd(stmt) && next && next->kind == tok::semi ? next->end() : end;
}

unsigned placeForHelpers(Program& program, const FunctionDecl& function) {
  const SourceText& text = program.textAt(function.getLocation());
  // Attributes and macros may stand before what Clang takes for the function's start.
  const clang::SourceRange whole = outermostAround(program, function);
  unsigned first = program.offsetOf(whole.getBegin());
  const RawToken* previous = text.tokenBefore(first);
  for (; previous && previous->kind != tok::semi && previous->kind != tok::r_brace;
       previous = text.tokenBefore(first)) {
    first = previous->begin;
  }
  const unsigned after = previous ? previous->end() : 0;
  for (const Directive& directive : text.directivesIn({after, first})) {
    if (isAttached(directive)) first = std::min(first, directive.span.begin);
  }
  const unsigned end = program.offsetOf(whole.getEnd());
  for (const int group : text.groupsAt(first)) {
    if (text.chainOf(group).end <= end) first = text.chainOf(group).begin;
  }
  const auto directives = text.directivesIn({after, first});
  const unsigned from = directives.empty() ? std::min(after, first) : directives.back().span.end;
  return startOfComments(program, {from, first});
}

std::set<std::string> reservedNamesOf(Program& program) {
  std::set<std::string> names;
  for (const auto& entry : program.preprocessor.getIdentifierTable()) {
    if (entry.second->hadMacroDefinition() || entry.first().starts_with("tunectl_")) {
      names.insert(entry.first().str());
    }
  }
  // Trials read the helpers as C.
  if (program.isCpp()) names.insert({"restrict", "typeof", "typeof_unqual", "this"});
  const std::set<std::string>& possible = program.userFiles().possibleMacros();
  names.insert(possible.begin(), possible.end());
  return names;
}

}  // namespace tunectl::frontend
