#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "compiler/harness/insertions.h"
#include "compiler/harness/usage.h"

namespace tunectl::harness {
namespace {

using llvm::dyn_cast;

std::string callOf(const char* hook, const std::string& variable) {
  return fmt::format("{{ void {0}(void *, __SIZE_TYPE__); {0}((void *)&{1}, sizeof {1}); }}", hook,
                     variable);
}

/// Through a copy, so that the loops may still keep the variable in a register.
std::string callOnCopy(const char* hook, const std::string& variable) {
  return fmt::format("{{ __auto_type tunectl_copy = {}; {} }}", variable,
                     callOf(hook, "tunectl_copy"));
}

/// Whether tuned code must leave in it what the original does.
bool isResult(const std::string& name, const ir::Kernel& kernel) {
  for (const ir::Region& region : kernel.regions | std::views::reverse) {
    const auto array = std::ranges::find(region.arrays, name, &ir::Array::name);
    if (array != region.arrays.end()) return array->liveOut && !array->isTemporary;
  }
  return false;
}

/// Those that regions name, that the function's outermost block sees, and that have no namesake.
llvm::SetVector<const clang::VarDecl*> variablesOfLoops(const Inserter& inserter,
                                                        const clang::CompoundStmt& body) {
  std::set<const clang::Decl*> outermost;
  for (const clang::Stmt* stmt : body.body()) {
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
      outermost.insert(declarations->decl_begin(), declarations->decl_end());
    }
  }
  llvm::SetVector<const clang::VarDecl*> named;
  std::map<llvm::StringRef, int> namesakes;
  walk(&body, [&](const clang::Stmt& stmt) {
    const auto* reference = dyn_cast<clang::DeclRefExpr>(&stmt);
    const auto* variable = reference ? dyn_cast<clang::VarDecl>(reference->getDecl()) : nullptr;
    if (variable && inserter.isInRegion(reference->getLocation()) && named.insert(variable)) {
      ++namesakes[variable->getName()];
    }
  });
  named.remove_if([&](const clang::VarDecl* variable) {
    const bool isGlobalPointer = inserter.function().isMain() && variable->isFileVarDecl() &&
                                 variable->getType()->isPointerType();
    return namesakes[variable->getName()] > 1 || inserter.isInRegion(variable->getLocation()) ||
           !(outermost.contains(variable) || isGlobalPointer);
  });
  return named;
}

/// Elements that the program never sets must compare equal.
void clearAtDeclaration(const clang::VarDecl& array, const clang::CompoundStmt& body,
                        Inserter& inserter) {
  if (array.hasInit() || !array.hasLocalStorage()) return;
  for (const clang::Stmt* stmt : body.body()) {
    const auto* declarations = dyn_cast<clang::DeclStmt>(stmt);
    if (declarations == nullptr || !llvm::is_contained(declarations->decls(), &array)) continue;
    inserter.insertBefore(stmt->getEndLoc(), "; " + callOf(kClearHook, array.getNameAsString()));
  }
}

/// In the outermost block, and not between a pragma and its statement.
clang::SourceLocation placeAfterLoops(const Inserter& inserter, const clang::CompoundStmt& body) {
  const clang::SourceManager& sources = inserter.function().getASTContext().getSourceManager();
  const llvm::StringRef text = sources.getBufferData(sources.getMainFileID());
  size_t previousEnd = 0;
  for (const clang::Stmt* stmt : body.body()) {
    const size_t begin = inserter.offsetOf(stmt->getBeginLoc());
    const llvm::StringRef gap = text.slice(previousEnd, begin);
    const bool hasPragma = gap.count("pragma") + gap.count("_Pragma") > gap.count("endscop");
    if (begin >= inserter.sites().back().end && !hasPragma) return stmt->getBeginLoc();
    previousEnd = inserter.offsetOf(stmt->getEndLoc());
  }
  return body.getRBracLoc();
}

void returnInPlaceOfExit(const clang::Stmt& stmt, Inserter& inserter) {
  const auto* call = dyn_cast<clang::CallExpr>(&stmt);
  const clang::FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  if (callee == nullptr || callee->getNameAsString() != "exit") return;
  const bool isVoid = inserter.function().getReturnType()->isVoidType();
  inserter.insertBefore(stmt.getBeginLoc(), isVoid ? "return; " : "return 0; ");
}

}  // namespace

void exposeResults(Inserter& inserter) {
  const clang::FunctionDecl& function = inserter.function();
  const auto isOutlet = [](const clang::ParmVarDecl* p) {
    return p->getType()->isPointerType() && !frontend::isCommandLine(*p);
  };
  if (llvm::any_of(function.parameters(), isOutlet)) return;
  const auto& body = *llvm::cast<clang::CompoundStmt>(function.getBody());

  std::string calls;
  for (const clang::VarDecl* variable : variablesOfLoops(inserter, body)) {
    const std::string name = variable->getNameAsString();
    const clang::QualType type = variable->getType();
    const clang::QualType element = function.getASTContext().getBaseElementType(type);
    // A long double has padding.
    const bool isNumber = element->isArithmeticType() &&
                          !element->isSpecificBuiltinType(clang::BuiltinType::LongDouble);
    if (type->isPointerType() || type->isStructureType()) {
      calls += callOnCopy(kNoteBlocksHook, name);
    } else if (isNumber && isResult(name, inserter.kernel())) {
      calls += type->isArrayType() ? callOf(kNoteHook, name) : callOnCopy(kNoteHook, name);
      if (type->isArrayType()) clearAtDeclaration(*variable, body, inserter);
    }
  }
  if (calls.empty() && !function.isMain()) return;
  inserter.insertBefore(placeAfterLoops(inserter, body), calls);
  if (function.isMain() && !body.body_empty()) returnInPlaceOfExit(*body.body_back(), inserter);
}

}  // namespace tunectl::harness
