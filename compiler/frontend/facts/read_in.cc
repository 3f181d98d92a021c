#include "compiler/frontend/facts/read_in.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include <set>

namespace tunectl::frontend {
namespace {

bool isReader(const FunctionDecl& function) {
  static const std::set<std::string> readers = {
      "atoi",   "atol",   "atoll", "atof",   "strtol", "strtoll", "strtoul", "strtoull",
      "strtod", "strtof", "scanf", "fscanf", "sscanf", "getenv",  "fgets",   "getline"};
  if (readers.contains(function.getNameAsString())) return true;
  const clang::SourceManager& sources = function.getASTContext().getSourceManager();
  return !function.isDefined() && !isa<clang::CXXMethodDecl>(function) &&
         function.getIdentifier() && function.getBuiltinID() == 0 &&
         !sources.isInSystemHeader(function.getFirstDecl()->getLocation());
}

}  // namespace

bool isCommandLine(const clang::ValueDecl& declaration) {
  if (!isa<clang::ParmVarDecl>(declaration)) return false;
  const auto* owner = dyn_cast<FunctionDecl>(declaration.getDeclContext());
  return (owner != nullptr && owner->isMain()) || declaration.getName() == "argc" ||
         declaration.getName() == "argv";
}

bool readsIn(const clang::Stmt& stmt) {
  return anyPart(&stmt, [](const clang::Stmt& part) {
    if (const auto* function = namedBy<FunctionDecl>(&part)) return isReader(*function);
    const auto* parameter = namedBy<clang::ParmVarDecl>(&part);
    return parameter && isCommandLine(*parameter);
  });
}

std::vector<Reading> readingsIn(const FunctionDecl& function) {
  std::vector<Reading> readings;
  const auto add = [&](const clang::ValueDecl* target, const clang::Expr* source, bool isAddress) {
    if (target != nullptr && !isCommandLine(*target))
      readings.push_back({target, source, isAddress});
  };
  if (!readsIn(*function.getBody())) return readings;
  walk(function.getBody(), [&](const clang::Stmt& part) {
    for (const auto& [target, value] : valuesGivenBy(&part)) {
      if (readsIn(*value)) add(target, value, false);
    }
    const auto* call = dyn_cast<clang::CallExpr>(&part);
    if (!call) return;
    for (const clang::Expr* argument : call->arguments()) {
      const clang::Expr* address = argument->IgnoreParenCasts();
      const clang::Expr* target = operandOf(address, clang::UO_AddrOf);
      if (target && readsIn(*call)) add(declarationOf(*target), address, true);
    }
  });
  return readings;
}

}  // namespace tunectl::frontend
