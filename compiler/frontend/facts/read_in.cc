#include "compiler/frontend/facts/read_in.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include <set>

#include "compiler/frontend/facts/syntax.h"

namespace tunectl::frontend {
namespace {

using llvm::dyn_cast;

bool isReader(const clang::FunctionDecl& function) {
  static const std::set<std::string> readers = {
      "atoi",   "atol",   "atoll", "atof",   "strtol", "strtoll", "strtoul", "strtoull",
      "strtod", "strtof", "scanf", "fscanf", "sscanf", "getenv",  "fgets",   "getline"};
  if (readers.contains(function.getNameAsString())) return true;
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  return !function.isDefined() && function.getBuiltinID() == 0 &&
         !sources.isInSystemHeader(function.getFirstDecl()->getLocation());
}

}  // namespace

bool isCommandLine(const clang::ValueDecl& declaration) {
  if (!llvm::isa<clang::ParmVarDecl>(declaration)) return false;
  const auto* owner = dyn_cast<clang::FunctionDecl>(declaration.getDeclContext());
  return (owner != nullptr && owner->isMain()) || declaration.getName() == "argc" ||
         declaration.getName() == "argv";
}

bool readsIn(const clang::Stmt& stmt) {
  return anyPart(&stmt, [](const clang::Stmt& part) {
    const auto* reference = dyn_cast<clang::DeclRefExpr>(&part);
    if (reference == nullptr) return false;
    const auto* function = dyn_cast<clang::FunctionDecl>(reference->getDecl());
    return function != nullptr ? isReader(*function) : isCommandLine(*reference->getDecl());
  });
}

std::vector<Reading> readingsIn(const clang::FunctionDecl& function) {
  std::vector<Reading> readings;
  const auto add = [&](const clang::ValueDecl* target, const clang::Expr* source, bool isAddress) {
    if (target != nullptr && !isCommandLine(*target))
      readings.push_back({target, source, isAddress});
  };
  if (!readsIn(*function.getBody())) return readings;
  walk(function.getBody(), [&](const clang::Stmt& part) {
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(&part)) {
      for (const clang::Decl* decl : declarations->decls()) {
        const auto* variable = dyn_cast<clang::VarDecl>(decl);
        if (variable && variable->hasInit() && readsIn(*variable->getInit())) {
          add(variable, variable->getInit(), false);
        }
      }
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&part)) {
      if (binary->getOpcode() == clang::BO_Assign && readsIn(*binary->getRHS())) {
        add(declarationOf(*binary->getLHS()), binary->getRHS(), false);
      }
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&part)) {
      for (const clang::Expr* argument : call->arguments()) {
        const auto* address = dyn_cast<clang::UnaryOperator>(argument->IgnoreParenCasts());
        if (address && address->getOpcode() == clang::UO_AddrOf && readsIn(*call)) {
          add(declarationOf(*address->getSubExpr()), address, true);
        }
      }
    }
  });
  return readings;
}

}  // namespace tunectl::frontend
