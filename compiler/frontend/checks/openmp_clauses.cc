#include "compiler/frontend/checks/obstacles.h"

#include <clang/Basic/CharInfo.h>
#include <fmt/format.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include "compiler/frontend/facts/scope.h"

namespace tunectl::frontend {
namespace {

bool isOpenMp(const Directive& directive) {
  return directive.isPragma() && !directive.words.empty() && directive.words[0] == "omp";
}

bool names(const Clause& clause, llvm::StringRef name) {
  return std::ranges::count(clause.arguments, name.str()) > 0;
}

bool copiesAll(const Clause& clause) {
  return clause.name == "default" && !names(clause, "none") && !names(clause, "shared");
}

bool makesCopies(const Clause& clause) {
  return clause.name.ends_with("private") || clause.name.ends_with("reduction") ||
         clause.name == "linear";
}

bool isPerThread(Program& program, const VarDecl& variable) {
  const auto makesPerThread = [&](const Directive* pragma) {
    return pragma->text.starts_with("omp threadprivate") &&
           std::ranges::count(pragma->words, variable.getName().str()) > 0;
  };
  return variable.getTLSKind() != VarDecl::TLS_None ||
         (variable.hasGlobalStorage() &&
          std::ranges::any_of(program.userFiles().pragmas(), makesPerThread));
}

bool mentions(const clang::Stmt* stmt, const VarDecl& variable) {
  return anyPart(stmt, [&](const clang::Stmt& part) {
    const auto* named = namedBy<VarDecl>(&part);
    return named && clang::declaresSameEntity(named, &variable);
  });
}

/// Whether the statement takes the variable's address, other than to subscript it.
bool takesAddress(const clang::Stmt* stmt, const VarDecl& variable) {
  if (!stmt) return false;
  if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(stmt)) {
    return takesAddress(subscript->getBase()->IgnoreImpCasts(), variable) ||
           takesAddress(subscript->getIdx(), variable);
  }
  if (llvm::is_contained(lentBy(*stmt), &variable)) return true;
  return std::ranges::any_of(
      partsOf(*stmt), [&](const clang::Stmt* child) { return takesAddress(child, variable); });
}

/// Of the constructs that may lie around the site.
std::vector<std::pair<const Directive*, Clause>> clausesAround(const Site& site) {
  std::vector<std::pair<const Directive*, Clause>> clauses;
  if (site.constructBegin == 0) return clauses;
  for (const Directive& directive : site.text.directivesIn({site.body.begin, site.span.begin})) {
    if (!isOpenMp(directive)) continue;
    for (Clause& clause : clausesOf(directive)) clauses.emplace_back(&directive, std::move(clause));
  }
  return clauses;
}

/// One loop under one pragma.
struct Review {
  Program& program;
  const FunctionDecl& function;
  const clang::Stmt& loop;
  const Directive& pragma;
  const Reach reach = reachOf(function, std::array{&loop});

  void run() {
    for (const Clause& clause : clausesOf(pragma)) {
      if (copiesAll(clause)) fail("it gives each thread its own copy of every variable");
      const bool isEvaluated =
          clause.name == "if" || clause.name == "num_threads" || clause.name == "schedule";
      if (isEvaluated && hasSideEffects(clause))
        fail("its clause '" + clause.name + "' has effects");
      if (makesCopies(clause)) reviewCopies(clause);
    }
    if (roleOf(pragma) != PragmaRole::ParallelFor) return;
    for (const auto* variable : reach.all<VarDecl>()) {
      if (!isPerThread(program, *variable)) continue;
      fail(fmt::format("each thread has its own '{}'", *variable));
    }
  }

  [[noreturn]] void fail(const std::string& why) const {
    refuse(pragma.place, mustStay(pragma) + ": " + why, "only the loops inside it can be tuned");
  }

  bool hasSideEffects(const Clause& clause) const {
    static const llvm::Regex kStore(R"(\+\+|--|(^|[^=!<>]|<<|>>)=[^=])");
    const std::vector<std::string>& words = clause.arguments;
    for (size_t i = 0; i + 1 < words.size(); ++i) {
      if (words[i + 1] == "(" && clang::isValidAsciiIdentifier(words[i]) && !isQuery(words[i])) {
        return true;
      }
    }
    return kStore.match(fmt::to_string(fmt::join(words, "")));
  }

  bool isQuery(const std::string& name) const {
    if (name == "sizeof" || name.starts_with("omp_get_") || name.starts_with("omp_in_") ||
        program.macroAt(name, pragma.place)) {
      return true;
    }
    const auto* callee = program.context.getTranslationUnitDecl()
                             ->lookup(&program.context.Idents.get(name))
                             .find_first<FunctionDecl>();
    return callee && callee->getBody() && program.effectsOf(callee->getBody()).isPure();
  }

  void reviewCopies(const Clause& clause) {
    const std::vector<std::string>& words = clause.arguments;
    const bool isReduction = clause.name == "reduction";
    const auto colon = isReduction ? std::ranges::find(words, ":") : words.begin();
    const Usage& usage = program.usageOf(function);
    int sections = 0;  // The bounds of an array's section name no copies.
    for (auto word = colon; word != words.end(); ++word) {
      sections += (*word == "[" ? 1 : 0) - (*word == "]" ? 1 : 0);
      if (sections > 0 || !clang::isValidAsciiIdentifier(*word)) continue;
      const clang::NamedDecl* local = usage.lookUp(*word, program.offsetOf(loop.getBeginLoc()));
      for (const auto* variable : reach.all<VarDecl>()) {
        if (local ? variable != local : ownerOf(*variable) || variable->getName() != *word)
          continue;
        if (isReduction) {
          reviewReduction(fmt::to_string(fmt::join(words.begin(), colon, "")), *variable);
        }
        reviewCopy(clause, *variable->getCanonicalDecl());
      }
    }
  }

  void reviewCopy(const Clause& clause, const VarDecl& variable) {
    if (variable.getType()->isReferenceType() || !variable.getType().isTrivialType(program.context))
      fail(fmt::format("each thread makes its own '{}'", variable));
    const bool isAssigned = program.effectsOf(&loop).assigned.contains(&variable);
    if (clause.name == "linear" && !isAssigned)
      fail(fmt::format("only it advances '{}'", variable));
    const bool isLent =
        !variable.getType().isConstant(program.context) && takesAddress(&loop, variable);
    if (!isAssigned && !isLent) return;
    if (reach.namedByHelpers.contains(&variable)) {
      fail(fmt::format("a helper uses the '{}' of which the loop has a copy", variable));
    }
    if (clause.name == "firstprivate" && program.livenessOf(function).isCarriedBy(loop, variable)) {
      fail(
          fmt::format("each thread carries its own '{}' from one iteration to the next", variable));
    }
    const Span span = program.spanOf(loop.getSourceRange());
    const bool isDiscarded = clause.name == "private" || clause.name == "firstprivate";
    if (isDiscarded && program.livenessOf(function).isLiveAfter(loop, variable) &&
        (variable.hasGlobalStorage() ||
         !span.containsAll(program.usageOf(function).of(variable).mentions))) {
      fail(fmt::format("'{}' is private to the loop, and may be read after it", variable));
    }
  }

  void reviewReduction(const std::string& operation, const VarDecl& variable) {
    static const std::set<std::string> kArithmetic = {"+", "-", "*", "&", "|", "^"};
    static const std::set<std::string> kChoices = {"min", "max", "&&", "||"};
    const bool chooses = kChoices.contains(operation);
    if (!chooses && !kArithmetic.contains(operation)) fail("its kind of reduction is unknown");
    const clang::Type* element =
        variable.getType().getNonReferenceType()->getPointeeOrArrayElementType();
    if (!chooses && element->getBaseElementTypeUnsafe()->isFloatingType()) {
      fail(fmt::format("it decides how the parts of '{}' are rounded", variable));
    }
    if (!onlyAccumulates(&loop, variable, chooses ? "" : operation)) {
      fail(fmt::format("the loop does more with its copy of '{}' than to reduce", variable));
    }
  }

  /// `operation` is empty for a reduction that picks one of its values.
  bool onlyAccumulates(const clang::Stmt* stmt, const VarDecl& variable,
                       const std::string& operation) {
    if (!mentions(stmt, variable)) return true;
    const auto* branch = dyn_cast<clang::IfStmt>(stmt);
    if (branch && mentions(branch->getCond(), variable)) {
      const Effects& effects = program.effectsOf(stmt);
      return operation.empty() && !effects.writesThroughPointers && effects.assigned.size() == 1 &&
             effects.assigned.contains(variable.getCanonicalDecl());
    }
    const auto* expr = dyn_cast<clang::Expr>(stmt);
    if (!expr) {
      return std::ranges::all_of(stmt->children(), [&](const clang::Stmt* child) {
        return onlyAccumulates(child, variable, operation);
      });
    }
    const clang::Expr* target = targetOf(*expr->IgnoreParens());
    if (!mentions(target, variable)) return false;
    if (operation.empty()) return true;
    const auto isOperation = [&](llvm::StringRef token) {
      return token == operation || (token == "+" && operation == "-") ||
             (token == "-" && operation == "+");
    };
    const auto* store = dyn_cast<clang::BinaryOperator>(expr->IgnoreParens());
    if (!store) return isOperation("+");
    if (store->isCompoundAssignmentOp()) {
      return isOperation(store->getOpcodeStr().drop_back()) && !mentions(store->getRHS(), variable);
    }
    const auto* value = dyn_cast<clang::BinaryOperator>(store->getRHS()->IgnoreParenImpCasts());
    return value && isOperation(value->getOpcodeStr()) && mentions(value, variable);
  }
};

}  // namespace

void requireSequentialMeaning(Program& program, const Reach& reach) {
  for (const Reach::Node& node : reach.nodes) {
    if (!loopPartsOf(*node.stmt)) continue;
    const SourceLocation place = node.stmt->getBeginLoc();
    const Prefix prefix = program.prefixOf(*node.stmt);
    if (!prefix.strictest) continue;
    for (const Directive& directive :
         program.textAt(place).directivesIn({prefix.begin, program.offsetOf(place) + 1})) {
      if (isOpenMp(directive)) Review{program, *node.function, *node.stmt, directive}.run();
    }
  }
}

void requireUncopiedGlobals(const Site& site, const Reach& reach) {
  for (const auto& [pragma, clause] : clausesAround(site)) {
    for (const VarDecl* variable : reach.namedByHelpers) {
      const bool isCopied =
          copiesAll(clause) || (makesCopies(clause) && names(clause, variable->getName()));
      if (!isCopied || ownerOf(*variable)) continue;
      refuse(pragma->place,
             fmt::format("a helper uses the '{}' of which this construct has a copy", *variable));
    }
  }
}

std::string textOfVariable(const Site& site, const VarDecl& variable) {
  const std::string name = site.program.isCpp() && !ownerOf(variable)
                               ? qualifiedNameAt(site, variable).value()
                               : variable.getNameAsString();
  const auto isStrict = [](const auto& entry) {
    return entry.second.name == "default" && names(entry.second, "none");
  };
  const bool needsClause =
      variable.hasGlobalStorage() && std::ranges::any_of(clausesAround(site), isStrict) &&
      site.reach().namedByHelpers.contains(&variable) && !isPerThread(site.program, variable);
  // The initialiser of a static variable is no use inside the construct.
  constexpr auto kThroughStatic =
      "(*__extension__({{ static __typeof__({0}) *tunectl_global = &{0}; tunectl_global; }}))";
  return needsClause ? fmt::format(kThroughStatic, name) : name;
}

}  // namespace tunectl::frontend
