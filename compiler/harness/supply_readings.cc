#include <clang/AST/ASTContext.h>
#include <fmt/format.h>

#include "compiler/frontend/facts/read_in.h"
#include "compiler/harness/insertions.h"
#include "compiler/harness/usage.h"

namespace tunectl::harness {
namespace {

using llvm::dyn_cast;

/// Whether it ends by leaving the program, or if `mayJump`, the function or the block.
bool leaves(const clang::Stmt* stmt, bool mayJump = true, int depth = 0) {
  constexpr int kDeepestCall = 3;
  while (const auto* block = llvm::dyn_cast_or_null<clang::CompoundStmt>(stmt)) {
    stmt = block->body_back();
  }
  if (stmt == nullptr) return false;
  if (llvm::isa<clang::ReturnStmt, clang::GotoStmt>(stmt)) return mayJump;
  const auto* call = dyn_cast<clang::CallExpr>(stmt);
  const clang::FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  return callee != nullptr &&
         (callee->isNoReturn() ||
          (depth < kDeepestCall && leaves(callee->getBody(), false, depth + 1)));
}

class Supplier {
 public:
  Supplier(const Usage& usage, const std::set<std::string>& given, Inserter& inserter)
      : inserter_(inserter) {
    for (const frontend::Reading& reading : usage.readings) {
      const bool isGiven = reading.target->getType()->isRealType() &&
                           given.contains(reading.target->getNameAsString());
      (isGiven ? given_ : unknown_).insert(reading.target);
      if (isGiven) readings_.emplace(reading.source, reading);
    }
  }

  void visit(const clang::FunctionDecl& function, const clang::Stmt& stmt) {
    if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) {
      steer(*branch, &function == &inserter_.function());
    } else if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) {
      for (const clang::Decl* decl : declarations->decls()) {
        const auto* variable = dyn_cast<clang::VarDecl>(decl);
        if (variable && variable->hasLocalStorage()) initialise(*variable);
      }
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt)) {
      // A field's or a global's default is assigned, where a local's would be its initialiser.
      const clang::ValueDecl* target = declarationOf(*binary->getLHS());
      if (binary->getOpcode() == clang::BO_Assign && target) {
        replaceDefault(*target, *binary->getRHS());
      }
    }
    const auto found = readings_.find(&stmt);
    if (found == readings_.end()) return;
    if (!found->second.isAddress) return replace(*found->second.target, *found->second.source);
    const auto& address = *llvm::cast<clang::UnaryOperator>(&stmt);
    inserter_.wrap(
        address.getSourceRange(), "((void)(*(",
        fmt::format(") = {}), (void *)(long double[1]){{0}})", valueOf(*found->second.target)));
  }

 private:
  static std::string valueOf(const clang::ValueDecl& target) {
    return fmt::format("({{ extern {1} {0}; {0}; }})", givenSymbol(target.getNameAsString()),
                       givenType(target).getAsString());
  }

  void replace(const clang::ValueDecl& target, const clang::Expr& value) {
    inserter_.wrap(value.getSourceRange(), fmt::format("(1 ? {} : (", valueOf(target)), "))");
  }

  void replaceDefault(const clang::ValueDecl& target, const clang::Expr& value) {
    if (given_.contains(&target) && !llvm::isa<clang::InitListExpr>(value) &&
        value.isEvaluatable(target.getASTContext())) {
      replace(target, value);
    }
  }

  void initialise(const clang::VarDecl& variable) {
    const auto* list = llvm::dyn_cast_or_null<clang::InitListExpr>(variable.getInit());
    if (list != nullptr && variable.getType()->isStructureType()) {
      unsigned next = 0;
      for (const clang::FieldDecl* field : variable.getType()->getAsRecordDecl()->fields()) {
        if (field->isUnnamedBitField() || next == list->getNumInits()) continue;
        replaceDefault(*field, *list->getInit(next++));
      }
    } else if (variable.hasInit()) {
      replaceDefault(variable, *variable.getInit());
    } else if (given_.contains(&variable)) {
      inserter_.wrap(variable.getLocation(), "", " = " + valueOf(variable));
    }
  }

  bool isOfTheOutside(const clang::Expr& condition) const {
    bool found = frontend::readsIn(condition);
    walk(&condition, [&](const clang::Stmt& part) {
      const auto* expr = dyn_cast<clang::Expr>(&part);
      found |= expr != nullptr && unknown_.contains(declarationOf(*expr));
    });
    return found;
  }

  void steer(const clang::IfStmt& branch, bool isInKernel) {
    if (!isOfTheOutside(*branch.getCond())) return;
    const auto rank = [&](const clang::Stmt* side) {
      return isInKernel && inserter_.holdsRegion(side) ? 1 : leaves(side) ? -1 : 0;
    };
    const int taken = rank(branch.getThen());
    const int other = rank(branch.getElse());
    if (taken == other) return;
    // What it reads may be unset, since the call that would set it has been replaced.
    const bool mustRun = branch.getCond()->HasSideEffects(inserter_.function().getASTContext());
    inserter_.wrap(branch.getCond()->getSourceRange(), mustRun ? "((void)(" : "((void)(0 && (",
                   fmt::format("{}, {:d})", mustRun ? ")" : "))", taken > other));
  }

  Inserter& inserter_;
  std::set<const clang::ValueDecl*> given_;
  std::set<const clang::ValueDecl*> unknown_;  ///< Read in too, but given no value.
  std::map<const clang::Stmt*, frontend::Reading> readings_;
};

}  // namespace

std::string givenSymbol(const std::string& name) { return "tunectl_given_" + name; }

clang::QualType givenType(const clang::ValueDecl& target) {
  const clang::ASTContext& context = target.getASTContext();
  return target.getType()->isIntegerType() ? context.LongTy : context.DoubleTy;
}

void supplyReadings(const Usage& usage, const std::set<std::string>& given, Inserter& inserter) {
  Supplier supplier(usage, given, inserter);
  for (const clang::FunctionDecl* function : usage.functions) {
    walk(function->getBody(), [&](const clang::Stmt& stmt) { supplier.visit(*function, stmt); });
  }
}

}  // namespace tunectl::harness
