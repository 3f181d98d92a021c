#include "engine/passage.h"

#include <clang/Basic/Builtins.h>

#include <clang/AST/ExprCXX.h>
#include <algorithm>
#include <set>
#include "compiler/frontend/facts/classes.h"

namespace tunectl::engine {
namespace {

using llvm::dyn_cast;
using Statements = std::vector<const clang::Stmt*>;

class PassageFinder {
 public:
  PassageFinder(frontend::Program& program, const host::Binding& binding, std::vector<int> wanted)
      : program_(program), binding_(binding), wanted_(std::move(wanted)) {}

  /// A call that never returns ends the program, so it is not on the way to any loop.
  bool callsOut(const clang::Stmt* stmt, bool isOwn = true) {
    for (llvm::SmallVector<const clang::Stmt*> pending = {stmt}; !pending.empty();) {
      const clang::Stmt& part = *pending.pop_back_val();
      if ((isOwn && isInRegion(part) && llvm::isa<clang::Expr>(part)) ||
          llvm::isa<clang::CXXThrowExpr>(part))
        continue;
      if (leavesFile(part)) return true;
      llvm::append_range(pending, frontend::partsOf(part));
    }
    return false;
  }

  /// Inner blocks come last and win ties, so a loop that tests for convergence is left out.
  void search(const clang::Stmt& stmt, Passage& best) {
    const bool isBlock = llvm::isa<clang::CompoundStmt>(stmt);
    for (const clang::Stmt* child : stmt.children()) {
      if (child == nullptr || !overlaps(*child, wanted_[0])) continue;
      const Statements siblings =
          isBlock ? Statements(stmt.child_begin(), stmt.child_end()) : Statements{child};
      for (auto first = siblings.begin(); first != siblings.end(); ++first) {
        if (regionsIn({*first}).empty()) continue;
        Passage found = passageFrom({first, siblings.end()});
        found.isInBlock = isBlock;
        if (std::ranges::count(found.regions, wanted_[0]) > 0 &&
            found.regions.size() >= best.regions.size()) {
          best = std::move(found);
        }
        if (*first == child) break;
      }
      if (!isInRegion(*child)) search(*child, best);
      return;
    }
  }

 private:
  /// By itself, whatever its operands do.
  bool leavesFile(const clang::Stmt& part) {
    const auto hasDestructor = [](const clang::VarDecl* one) {
      return !frontend::hasIdleDestructor(one->getType());
    };
    const auto* temporary = dyn_cast<clang::CXXBindTemporaryExpr>(&part);
    if (llvm::isa<clang::CXXNewExpr, clang::CXXDeleteExpr>(part) ||
        llvm::any_of(frontend::declaredBy(&part), hasDestructor) ||
        (temporary && !frontend::hasIdleDestructor(temporary->getType()))) {
      return true;
    }
    if (!llvm::isa<clang::CallExpr, clang::CXXConstructExpr>(part)) return false;
    const clang::FunctionDecl* callee = frontend::calleeOf(&part);
    if (callee == nullptr) return true;
    if (callee->isNoReturn() || callee->isTrivial() || isComputation(*callee)) return false;
    const auto* method = dyn_cast<clang::CXXMethodDecl>(callee);
    if (!callee->hasBody() || (method && method->isVirtual())) return true;
    const auto [known, isNew] = callingOut_.emplace(callee->getCanonicalDecl(), false);
    if (isNew) {
      known->second = llvm::any_of(frontend::partsOf(*callee), [&](const clang::Stmt* one) {
        return callsOut(one, /*isOwn=*/false);
      });
    }
    return known->second;
  }

  bool isComputation(const clang::FunctionDecl& callee) const {
    const clang::Builtin::Context& builtins = program_.context.BuiltinInfo;
    const unsigned id = callee.getBuiltinID();
    const unsigned kind = callee.getMemoryFunctionKind();
    return kind == clang::Builtin::BImemset || kind == clang::Builtin::BImemcpy ||
           kind == clang::Builtin::BImemmove ||
           id == clang::Builtin::BI__builtin_is_constant_evaluated ||
           id == clang::Builtin::BI__builtin_unreachable ||
           id == clang::Builtin::BI__builtin_addressof ||
           (id != 0 && (builtins.isConst(id) || builtins.isPure(id) ||
                        builtins.isConstWithoutErrnoAndExceptions(id) ||
                        builtins.isConstWithoutExceptions(id)));
  }

  bool isInRegion(const clang::Stmt& stmt) const {
    const unsigned begin = program_.offsetOf(stmt.getBeginLoc());
    return std::ranges::any_of(binding_.sites, [&](const auto& site) { return site.holds(begin); });
  }

  bool overlaps(const clang::Stmt& stmt, int region) const {
    const frontend::Span span = program_.spanOf(stmt.getSourceRange());
    return span.begin < binding_.sites[region].end && binding_.sites[region].begin < span.end;
  }

  std::vector<int> regionsIn(const Statements& statements) const {
    std::vector<int> held = wanted_;
    std::erase_if(held, [&](int region) {
      return std::ranges::none_of(statements, [&](auto* one) { return overlaps(*one, region); });
    });
    return held;
  }

  /// A timer or an exchange with other processes is left out, with all that needs a variable from
  /// it.
  Passage passageFrom(const Statements& statements) {
    frontend::Variables lost;
    Statements kept;
    size_t upToLastRegion = 0;
    for (const clang::Stmt* stmt : statements) {
      const bool holdsRegion = !regionsIn({stmt}).empty();
      const bool needsLost = frontend::anyPart(stmt, [&](const clang::Stmt& part) {
        const auto* name = dyn_cast<clang::DeclRefExpr>(&part);
        return name && frontend::variableOf(name) && lost.contains(frontend::variableOf(name));
      });
      if (!needsLost && !callsOut(stmt) && !program_.effectsOf(stmt).jumps()) {
        kept.push_back(stmt);
        if (holdsRegion) upToLastRegion = kept.size();
      } else if (holdsRegion) {
        break;
      } else {
        addOutputs(*stmt, lost);
      }
    }
    kept.resize(upToLastRegion);
    return {kept, regionsIn(kept)};
  }

  void addOutputs(const clang::Stmt& stmt, frontend::Variables& outputs) {
    frontend::walk(&stmt, [&](const clang::Stmt& part) {
      const auto* address = dyn_cast<clang::UnaryOperator>(&part);
      const clang::Expr* target = address && address->getOpcode() == clang::UO_AddrOf
                                      ? address->getSubExpr()
                                      : frontend::targetOf(part);
      const clang::VarDecl* variable = target ? frontend::variableOf(target) : nullptr;
      if (variable != nullptr && !isReassigned(*variable)) outputs.insert(variable);
    });
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) {
      for (const clang::Decl* decl : declarations->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) outputs.insert(variable);
      }
    }
  }

  /// As an iterator is that the loops share with one that prints.
  bool isReassigned(const clang::VarDecl& variable) const {
    const clang::FunctionDecl* owner = frontend::ownerOf(variable);
    return owner != nullptr &&
           std::ranges::any_of(program_.usageOf(*owner).of(variable).changes, [&](unsigned place) {
             return std::ranges::any_of(
                 wanted_, [&](int region) { return binding_.sites[region].holds(place); });
           });
  }

  frontend::Program& program_;
  const host::Binding& binding_;
  std::vector<int> wanted_;
  std::map<const clang::FunctionDecl*, bool> callingOut_;
};

}  // namespace

bool canBeCalledAlone(frontend::Program& program, const clang::FunctionDecl& function,
                      const host::Binding& binding) {
  const auto isCopied = [&](const clang::ParmVarDecl* one) {
    return one->getType()->isRecordType() &&
           !one->getType().isTriviallyCopyableType(program.context);
  };
  return !function.isMain() &&
         !llvm::isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function) &&
         llvm::none_of(function.parameters(), isCopied) &&
         !PassageFinder(program, binding, {}).callsOut(function.getBody());
}

Passage passageAround(frontend::Program& program, const clang::FunctionDecl& function,
                      const host::Binding& binding, const std::vector<int>& regions) {
  Passage best;
  PassageFinder(program, binding, regions).search(*function.getBody(), best);
  return best;
}

}  // namespace tunectl::engine
