// What C lets a program notice of the order in which things are evaluated.

#include "compiler/frontend/checks/obstacles.h"

#include <fmt/core.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>

#include "compiler/frontend/values/body.h"

namespace tunectl::frontend {
namespace {

constexpr const clang::FieldDecl* kPointee = nullptr;

/// A variable, and the fields and pointers that lead on from it. Subscripts are left out.
/// Different roots count as different memory: where they overlap after all, the guard sends the
/// call to the original loops.
struct Path {
  const VarDecl* root;
  std::vector<const clang::FieldDecl*> steps;

  auto operator<=>(const Path&) const = default;
};
using Paths = std::set<Path>;

Paths followedBy(const Paths& paths, std::span<const clang::FieldDecl* const> steps) {
  Paths longer;
  for (Path path : paths) {
    path.steps.insert(path.steps.end(), steps.begin(), steps.end());
    longer.insert(std::move(path));
  }
  return longer;
}

bool overlap(const Path& a, const Path& b) {
  const auto [restOfA, restOfB] = std::ranges::mismatch(a.steps, b.steps);
  return a.root == b.root && (restOfA == a.steps.end() || restOfB == b.steps.end()) &&
         std::find(restOfA, a.steps.end(), kPointee) == a.steps.end() &&
         std::find(restOfB, b.steps.end(), kPointee) == b.steps.end();
}

/// Whether the path names memory that is gone when the function returns.
bool isLocal(const Path& path) {
  return path.root->hasLocalStorage() &&
         (!isa<clang::ParmVarDecl>(path.root) || std::ranges::count(path.steps, kPointee) == 0);
}

struct Access {
  Path path;
  /// C allows two operands to touch one element only if one of them does so in a call. So the
  /// subscripts of other accesses must differ.
  enum class Way : uint8_t { Element, Variable, InCall } way;

  auto operator<=>(const Access&) const = default;
};

struct Accesses {
  std::set<Access> reads;
  std::set<Access> writes;
};

const VarDecl* clashOf(const std::set<Access>& writes, const std::set<Access>& others) {
  const VarDecl* first = nullptr;
  for (const Access& write : writes) {
    const VarDecl* root = write.path.root;
    for (auto other = others.lower_bound({{root, {}}, {}});
         other != others.end() && other->path.root == root; ++other) {
      const bool mayMeet = std::max(write.way, other->way) == Access::Way::InCall ||
                           std::min(write.way, other->way) == Access::Way::Variable;
      if (mayMeet && overlap(write.path, other->path) && (!first || ByPlace()(root, first))) {
        first = root;
      }
    }
  }
  return first;
}

void requireIndependent(const Accesses& a, const Accesses& b, const clang::Expr& whole) {
  for (const VarDecl* variable :
       {clashOf(a.writes, b.writes), clashOf(a.writes, b.reads), clashOf(b.writes, a.reads)}) {
    if (!variable) continue;
    refuse(whole.getExprLoc(),
           fmt::format("one of these {} changes '{}' while another uses it, in an order that is up "
                       "to the compiler",
                       isa<clang::CallExpr>(whole) ? "arguments" : "operands", *variable),
           "compute them into variables first, one statement each");
  }
}

class Tracer {
 public:
  Accesses accessesOf(const clang::Stmt& stmt) {
    if (isa<clang::UnaryExprOrTypeTraitExpr>(stmt)) return {};
    const auto* binary = dyn_cast<clang::BinaryOperator>(&stmt);
    const bool isUnordered = isa<clang::CallExpr, clang::ArraySubscriptExpr>(stmt) ||
                             (binary && !binary->isLogicalOp() && !binary->isCommaOp());
    Accesses all;
    for (const clang::Stmt* child : partsOf(stmt)) {
      Accesses part = accessesOf(*child);
      if (isUnordered) requireIndependent(all, part, llvm::cast<clang::Expr>(stmt));
      all.reads.merge(part.reads);
      all.writes.merge(part.writes);
    }
    if (const clang::Expr* loaded = operandOf(&stmt, clang::CK_LValueToRValue))
      add(all.reads, *loaded);
    if (const clang::Expr* target = targetOf(stmt)) add(all.writes, *target);
    if (const auto* call = dyn_cast<clang::CallExpr>(&stmt)) addCall(all, *call);
    if (isa<clang::StmtExpr>(stmt)) {
      for (const Access& write : std::set(all.writes)) addInCall(all.writes, {write.path});
    }
    return all;
  }

 private:
  struct Summary {
    Paths reads;
    Paths writes;
    Paths returned;
  };

  static void addInCall(std::set<Access>& accesses, const Paths& paths) {
    for (const Path& path : paths) accesses.insert({path, Access::Way::InCall});
  }

  void add(std::set<Access>& accesses, const clang::Expr& lvalue) {
    const auto way = variableOf(&lvalue) ? Access::Way::Variable : Access::Way::Element;
    for (const Path& path : placesOf(lvalue)) accesses.insert({path, way});
  }

  void addCall(Accesses& accesses, const clang::CallExpr& call) {
    if (const FunctionDecl* helper = helperCalledBy(call)) {
      const Summary& summary = summaryOf(*helper);
      addInCall(accesses.reads, inCaller(summary.reads, call));
      addInCall(accesses.writes, inCaller(summary.writes, call));
    } else if (libraryNameOf(call).starts_with("mem") && call.getNumArgs() == 3) {
      addInCall(accesses.writes, pointeesOf(*call.getArg(0)));
      addInCall(accesses.reads, pointeesOf(*call.getArg(1)));
    }
  }

  const Summary& summaryOf(const FunctionDecl& helper) {
    // The entry exists while it is being filled, which ends the walk of a recursive function.
    const auto [entry, isNew] = summaries_.try_emplace(&helper);
    if (!isNew) return entry->second;
    Summary summary;
    const Accesses accesses = accessesOf(*helper.getBody());
    for (const Access& read : accesses.reads) summary.reads.insert(read.path);
    for (const Access& write : accesses.writes) summary.writes.insert(write.path);
    readValuesIn(helper);
    for (const clang::Expr* value : values_[&helper]) summary.returned.merge(pointeesOf(*value));
    for (Paths* paths : {&summary.reads, &summary.writes, &summary.returned}) {
      std::erase_if(*paths, isLocal);
    }
    return entry->second = std::move(summary);
  }

  /// Puts the arguments in place of the parameters.
  Paths inCaller(const Paths& paths, const clang::CallExpr& call) {
    Paths result;
    for (const Path& path : paths) {
      const auto* parameter = dyn_cast<clang::ParmVarDecl>(path.root);
      if (!parameter) {
        result.insert(path);
      } else if (parameter->getFunctionScopeIndex() < call.getNumArgs()) {
        const clang::Expr& argument = *call.getArg(parameter->getFunctionScopeIndex());
        result.merge(path.steps[0] == kPointee
                         ? followedBy(pointeesOf(argument), std::span(path.steps).subspan(1))
                         : followedBy(placesOf(*argument.IgnoreImpCasts()), path.steps));
      }
    }
    return result;
  }

  Paths placesOf(const clang::Expr& written) {
    const clang::Expr& lvalue = *written.IgnoreParens();
    if (isa<clang::DeclRefExpr>(lvalue) && variableOf(&lvalue)) return {{variableOf(&lvalue), {}}};
    if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(&lvalue)) {
      return pointeesOf(*subscript->getBase());
    }
    if (const auto* member = dyn_cast<clang::MemberExpr>(&lvalue)) {
      const clang::Expr& base = *member->getBase();
      const auto* field = llvm::cast<clang::FieldDecl>(member->getMemberDecl());
      return followedBy(member->isArrow() ? pointeesOf(base) : placesOf(base), {&field, 1});
    }
    const clang::Expr* pointer = operandOf(&lvalue, clang::UO_Deref);
    return pointer ? pointeesOf(*pointer) : Paths();
  }

  Paths pointeesOf(const clang::Expr& written) {
    const clang::Expr& expr = *written.IgnoreParens();
    if (expr.getType()->isArrayType()) return placesOf(expr);
    if (!expr.getType()->isPointerType()) return {};
    if (expr.isLValue()) return pointeesOfStored(expr);
    if (const clang::Expr* lvalue = operandOf(&expr, clang::UO_AddrOf)) return placesOf(*lvalue);
    if (const auto* call = dyn_cast<clang::CallExpr>(&expr); call && helperCalledBy(*call)) {
      return inCaller(summaryOf(*helperCalledBy(*call)).returned, *call);
    }
    Paths paths;
    for (const auto* operand : allOfKind<clang::Expr>(partsOf(expr)))
      paths.merge(pointeesOf(*operand));
    return paths;
  }

  /// A local pointer may hold any value that its function gives it.
  Paths pointeesOfStored(const clang::Expr& pointer) {
    const VarDecl* variable = variableOf(&pointer);
    if (!variable || !ownerOf(*variable)) return followedBy(placesOf(pointer), {&kPointee, 1});
    if (const auto known = pointees_.find(variable); known != pointees_.end()) return known->second;
    readValuesIn(*ownerOf(*variable));
    Paths& paths = pointees_[variable] = {{variable, {kPointee}}};
    for (const clang::Expr* value : values_[variable]) paths.merge(pointeesOf(*value));
    return paths;
  }

  void readValuesIn(const FunctionDecl& function) {
    if (!values_.try_emplace(&function).second) return;
    const auto note = [&](const clang::Decl* holder, const clang::Expr* value) {
      if (value && value->getType()->isPointerType()) values_[holder].push_back(value);
    };
    walk(function.getBody(), [&](const clang::Stmt& stmt) {
      for (const auto& [holder, value] : valuesGivenBy(&stmt)) note(holder, value);
      if (const auto* exit = dyn_cast<clang::ReturnStmt>(&stmt))
        note(&function, exit->getRetValue());
    });
  }

  std::map<const FunctionDecl*, Summary> summaries_;
  /// The pointers that a variable is given, or that a function returns.
  std::map<const clang::Decl*, std::vector<const clang::Expr*>> values_;
  std::map<const VarDecl*, Paths> pointees_;
};

constexpr unsigned kDomain = 1;
constexpr unsigned kRange = 2;

unsigned errorsInDouble(llvm::StringRef name) {
  return llvm::StringSwitch<unsigned>(name)
      .Cases("sqrt", "acos", "asin", "acosh", "cos", "sin", "tan", "fmod", kDomain)
      .Cases("remainder", "ilogb", kDomain)
      .Cases("exp", "exp2", "expm1", "cosh", "sinh", "erfc", "hypot", "cabs", "atan2", kRange)
      .Cases("fdim", "ldexp", "scalbn", "nextafter", "carg", kRange)
      .Cases("log", "log2", "log10", "log1p", "pow", "atanh", "tgamma", kDomain | kRange)
      .Default(0);
}

/// The values that a library function may give `errno`.
unsigned errorsOf(llvm::StringRef name) {
  name.consume_front("__builtin_");
  const bool hasSuffix = name.ends_with("f") || name.ends_with("l");
  return errorsInDouble(name) | (hasSuffix ? errorsInDouble(name.drop_back()) : 0);
}

bool usesErrno(const Site& site) {
  const clang::Stmt* body = site.function->getBody();
  const auto readsErrno = [](const FunctionDecl* callee) {
    return callee->getName() == "__errno_location" || callee->getName() == "perror";
  };
  return std::ranges::count(site.text.tokensIn(site.body), "errno", &RawToken::text) > 0 ||
         std::ranges::any_of(reachOf(*site.function, {&body, 1}).all<FunctionDecl>(), readsErrno);
}

}  // namespace

void requireDefiniteOrder(const clang::Stmt& stmt) { Tracer().accessesOf(stmt); }

void requireSameErrno(const Site& site, const ir::Region& region) {
  std::vector<const clang::CallExpr*> calls;
  unsigned errors = 0;
  for (const Reach::Node& node : site.reach().nodes) {
    const auto* call = dyn_cast<clang::CallExpr>(node.stmt);
    if (!call || errorsOf(libraryNameOf(*call)) == 0) continue;
    calls.push_back(call);
    errors |= errorsOf(libraryNameOf(*call));
  }
  // A call whose value goes unused is dropped, and its error with it.
  const auto kept = llvm::count_if(nodesOf(region.body), [](const Expr& node) {
    return node->op == Op::Call && errorsOf(node->name) != 0;
  });
  const bool keepsErrno = errors != (kDomain | kRange) && kept == std::ssize(calls);
  if (calls.empty() || keepsErrno || !usesErrno(site)) return;
  refuse(calls[0]->getExprLoc(),
         fmt::format("'{}' uses errno, whose value depends on which calls like this one run, and "
                     "in what order",
                     *site.function),
         "test the results with isfinite() instead");
}

}  // namespace tunectl::frontend
