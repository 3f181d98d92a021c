#include "jit/code/unreached.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include "compiler/frontend/facts/program.h"
#include "compiler/frontend/unit.h"
#include "compiler/harness/usage.h"

namespace tunectl::jit {
namespace {

/// Also in pragmas, attributes, macros and skipped code, where no call shows in the tree.
std::set<std::string> wordsIn(frontend::Program& program, const clang::FunctionDecl& function) {
  const frontend::SourceText& text = program.textAt(function.getLocation());
  const frontend::Span span = program.spanOf(function.getSourceRange());
  std::set<std::string> words;
  for (const frontend::RawToken& token : text.tokensIn(span)) words.insert(token.text.str());
  for (const frontend::Directive& directive : text.directivesIn(span))
    words.insert(directive.words.begin(), directive.words.end());
  words.merge(program.userFiles().namesBehind(words));
  return words;
}

harness::Usage mayBeReachedFrom(const frontend::Unit& unit, const clang::FunctionDecl& kernel) {
  std::vector<const clang::FunctionDecl*> roots = {&kernel};
  // No call of these need show in the tree.
  for (const clang::FunctionDecl* function : unit.program().definitions) {
    const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(function);
    if (method && (method->isVirtual() || llvm::isa<clang::CXXDestructorDecl>(method)))
      roots.push_back(method);
  }
  std::set<const clang::FunctionDecl*> read;
  while (true) {
    harness::Usage reached(roots);
    if (reached.functions.size() == read.size()) return reached;
    for (const clang::FunctionDecl* function : reached.functions) {
      if (!read.insert(function).second) continue;
      const std::set<std::string> words = wordsIn(unit.program(), *function);
      for (const clang::FunctionDecl* other : unit.program().functions) {
        if (words.contains(other->getNameAsString())) roots.push_back(other);
      }
    }
  }
}

}  // namespace

std::vector<harness::Insertion> trapsInUnreached(const frontend::Unit& unit,
                                                 const std::string& kernel) {
  const clang::FunctionDecl& own = unit.definition(kernel);
  const clang::SourceManager& sources = own.getASTContext().getSourceManager();
  const harness::Usage reached = mayBeReachedFrom(unit, own);
  const auto namesHelper = [&](const clang::Stmt& stmt) {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&stmt);
    const auto* function = name ? llvm::dyn_cast<clang::FunctionDecl>(name->getDecl()) : nullptr;
    // What a header shares is inlined whoever else calls it.
    return function != nullptr && !(unit.program().isCpp() && function->isInlined()) &&
           function->getDefinition() != &own &&
           reached.functions.contains(function->getDefinition());
  };
  std::vector<harness::Insertion> traps;
  for (const std::string& name : unit.definedFunctions()) {
    const clang::FunctionDecl& function = unit.definition(name);
    const clang::SourceRange braces = function.getBody()->getSourceRange();
    if (reached.functions.contains(&function) || function.isTemplateInstantiation() ||
        function.isConstexpr() || braces.getBegin().isMacroID() || braces.getEnd().isMacroID() ||
        !sources.isWrittenInMainFile(braces.getEnd()) ||
        frontend::anyPart(function.getBody(), namesHelper)) {
      continue;
    }
    // In a block of its own, the body may still start with declarations and pragmas.
    traps.push_back({sources.getFileOffset(braces.getBegin()), "{ __builtin_trap(); "});
    traps.push_back({sources.getFileOffset(braces.getEnd()), "}"});
  }
  return traps;
}

}  // namespace tunectl::jit
