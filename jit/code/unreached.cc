#include "jit/code/unreached.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include "compiler/frontend/unit.h"
#include "compiler/harness/usage.h"

namespace tunectl::jit {

std::vector<harness::Insertion> trapsInUnreached(const frontend::Unit& unit,
                                                 const std::string& kernel) {
  const clang::FunctionDecl& own = unit.definition(kernel);
  const clang::SourceManager& sources = own.getASTContext().getSourceManager();
  const harness::Usage reached({&own});
  const auto namesHelper = [&](const clang::Stmt& stmt) {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&stmt);
    const auto* function = name ? llvm::dyn_cast<clang::FunctionDecl>(name->getDecl()) : nullptr;
    return function != nullptr && function->getDefinition() != &own &&
           reached.functions.contains(function->getDefinition());
  };
  std::vector<harness::Insertion> traps;
  for (const std::string& name : unit.definedFunctions()) {
    const clang::FunctionDecl& function = unit.definition(name);
    const clang::SourceRange braces = function.getBody()->getSourceRange();
    if (reached.functions.contains(&function) || braces.getBegin().isMacroID() ||
        braces.getEnd().isMacroID() || !sources.isWrittenInMainFile(braces.getEnd()) ||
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
