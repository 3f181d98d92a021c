#include "compiler/frontend/checks/obstacles.h"

#include <clang/Basic/CharInfo.h>
#include <fmt/format.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "compiler/frontend/facts/refusal.h"

namespace tunectl::frontend {
namespace {

using llvm::dyn_cast;

bool isOpenMp(const Directive& directive) {
  return (directive.kind == Directive::Kind::Pragma ||
          directive.kind == Directive::Kind::EmbeddedPragma) &&
         !directive.words.empty() && directive.words[0] == "omp";
}

bool names(const Clause& clause, llvm::StringRef name) {
  return std::ranges::count(clause.arguments, name.str()) > 0;
}

bool makesCopies(const Clause& clause) {
  return clause.name.ends_with("private") || clause.name.ends_with("reduction") ||
         clause.name == "linear";
}

bool isPerThread(Program& program, const clang::VarDecl& variable) {
  const auto makesPerThread = [&](const Directive* pragma) {
    return pragma->text.starts_with("omp threadprivate") &&
           std::ranges::count(pragma->words, variable.getName().str()) > 0;
  };
  return variable.getTLSKind() != clang::VarDecl::TLS_None ||
         (variable.hasGlobalStorage() &&
          std::ranges::any_of(program.userFiles().pragmas(), makesPerThread));
}

bool mentions(const clang::Stmt* stmt, const clang::VarDecl& variable) {
  return anyPart(stmt, [&](const clang::Stmt& part) {
    const auto* reference = dyn_cast<clang::DeclRefExpr>(&part);
    return reference && variableOf(reference) == variable.getCanonicalDecl();
  });
}

/// Whether the statement takes the variable's address, other than to subscript it.
bool takesAddress(const clang::Stmt* stmt, const clang::VarDecl& variable) {
  if (!stmt) return false;
  if (const auto* subscript = dyn_cast<clang::ArraySubscriptExpr>(stmt)) {
    return takesAddress(subscript->getBase()->IgnoreImpCasts(), variable) ||
           takesAddress(subscript->getIdx(), variable);
  }
  const auto* unary = dyn_cast<clang::UnaryOperator>(stmt);
  const auto* cast = dyn_cast<clang::CastExpr>(stmt);
  const bool isAddress = (unary && unary->getOpcode() == clang::UO_AddrOf) ||
                         (cast && cast->getCastKind() == clang::CK_ArrayToPointerDecay);
  if (isAddress && holderOf(llvm::cast<clang::Expr>(*stmt->child_begin())) == &variable)
    return true;
  return std::ranges::any_of(
      stmt->children(), [&](const clang::Stmt* child) { return takesAddress(child, variable); });
}

/// Of the constructs that may lie around the site.
std::vector<std::pair<const Directive*, Clause>> clausesAround(Program& program, const Site& site) {
  std::vector<std::pair<const Directive*, Clause>> clauses;
  if (site.constructBegin == 0) return clauses;
  const Span before{program.offsetOf(site.function->getBody()->getBeginLoc()), site.span.begin};
  for (const Directive& directive : program.textAt(site.place).directivesIn(before)) {
    if (!isOpenMp(directive)) continue;
    for (Clause& clause : clausesOf(directive)) clauses.emplace_back(&directive, std::move(clause));
  }
  return clauses;
}

/// One loop under one pragma.
class Review {
 public:
  Review(Program& program, const Reach::Node& loop, const Directive& pragma)
      : program_(program),
        function_(*loop.function),
        loop_(*loop.stmt),
        pragma_(pragma),
        reach_(reachOf(function_, {&loop.stmt, 1})) {}

  void run() {
    for (const Clause& clause : clausesOf(pragma_)) {
      if (clause.name == "default" && !names(clause, "none") && !names(clause, "shared")) {
        fail("it gives each thread its own copy of every variable");
      }
      if (clause.name == "if" || clause.name == "num_threads" || clause.name == "schedule") {
        if (hasSideEffects(clause)) fail(fmt::format("its clause '{}' has effects", clause.name));
      }
      if (makesCopies(clause)) reviewCopies(clause);
    }
    if (roleOf(pragma_) != PragmaRole::ParallelFor) return;
    for (const auto* variable : reach_.all<clang::VarDecl>()) {
      if (!isPerThread(program_, *variable)) continue;
      fail(fmt::format("each thread has its own '{}'", variable->getNameAsString()));
    }
  }

 private:
  [[noreturn]] void fail(const std::string& why) const {
    refuse(pragma_.place, fmt::format("'#pragma {}' must stay as it is: {}", pragma_.text, why),
           "only the loops inside it can be tuned");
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
        program_.macroAt(name, pragma_.place)) {
      return true;
    }
    const auto* callee = program_.context.getTranslationUnitDecl()
                             ->lookup(&program_.context.Idents.get(name))
                             .find_first<clang::FunctionDecl>();
    if (!callee || !callee->getBody()) return false;
    const Effects& effects = program_.effectsOf(callee->getBody());
    return !effects.writesThroughPointers &&
           std::ranges::all_of(effects.assigned, &clang::VarDecl::hasLocalStorage);
  }

  void reviewCopies(const Clause& clause) {
    const std::vector<std::string>& words = clause.arguments;
    const bool isReduction = clause.name == "reduction";
    const auto colon = isReduction ? std::ranges::find(words, ":") : words.begin();
    const Usage& usage = program_.usageOf(function_);
    int sections = 0;  // The bounds of an array's section name no copies.
    for (auto word = colon; word != words.end(); ++word) {
      sections += (*word == "[" ? 1 : 0) - (*word == "]" ? 1 : 0);
      if (sections > 0 || !clang::isValidAsciiIdentifier(*word)) continue;
      const clang::NamedDecl* local = usage.lookUp(*word, program_.offsetOf(loop_.getBeginLoc()));
      for (const auto* variable : reach_.all<clang::VarDecl>()) {
        if (local ? variable != local : ownerOf(*variable) || variable->getName() != *word)
          continue;
        if (isReduction) {
          reviewReduction(fmt::to_string(fmt::join(words.begin(), colon, "")), *variable);
        }
        reviewCopy(clause, *variable->getCanonicalDecl());
      }
    }
  }

  void reviewCopy(const Clause& clause, const clang::VarDecl& variable) {
    const std::string name = variable.getNameAsString();
    const bool isAssigned = program_.effectsOf(&loop_).assigned.contains(&variable);
    if (clause.name == "linear" && !isAssigned) fail(fmt::format("only it advances '{}'", name));
    const bool isLent =
        !variable.getType().isConstant(program_.context) && takesAddress(&loop_, variable);
    if (!isAssigned && !isLent) return;
    if (reach_.namedByHelpers.contains(&variable)) {
      fail(fmt::format("a helper uses the '{}' of which the loop has a copy", name));
    }
    if (clause.name == "firstprivate" &&
        program_.livenessOf(function_).isCarriedBy(loop_, variable)) {
      fail(fmt::format("each thread carries its own '{}' from one iteration to the next", name));
    }
    const Span span = program_.spanOf(loop_.getSourceRange());
    const auto isOutside = [&](unsigned offset) { return !span.contains(offset); };
    const bool isDiscarded = clause.name == "private" || clause.name == "firstprivate";
    if (isDiscarded && program_.livenessOf(function_).isLiveAfter(loop_, variable) &&
        (variable.hasGlobalStorage() ||
         std::ranges::any_of(program_.usageOf(function_).of(variable).mentions, isOutside))) {
      fail(fmt::format("'{}' is private to the loop, and may be read after it", name));
    }
  }

  void reviewReduction(const std::string& operation, const clang::VarDecl& variable) {
    static const std::set<std::string> kArithmetic = {"+", "-", "*", "&", "|", "^"};
    static const std::set<std::string> kChoices = {"min", "max", "&&", "||"};
    const std::string name = variable.getNameAsString();
    const bool chooses = kChoices.contains(operation);
    if (!chooses && !kArithmetic.contains(operation)) fail("its kind of reduction is unknown");
    const clang::Type* element = variable.getType()->getPointeeOrArrayElementType();
    if (!chooses && element->getBaseElementTypeUnsafe()->isFloatingType()) {
      fail(fmt::format("it decides how the parts of '{}' are rounded", name));
    }
    if (!onlyAccumulates(&loop_, variable, chooses ? "" : operation)) {
      fail(fmt::format("the loop does more with its copy of '{}' than to reduce", name));
    }
  }

  /// `operation` is empty for a reduction that picks one of its values.
  bool onlyAccumulates(const clang::Stmt* stmt, const clang::VarDecl& variable,
                       const std::string& operation) {
    if (!mentions(stmt, variable)) return true;
    const auto* branch = dyn_cast<clang::IfStmt>(stmt);
    if (branch && mentions(branch->getCond(), variable)) {
      const Effects& effects = program_.effectsOf(stmt);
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

  Program& program_;
  const clang::FunctionDecl& function_;
  const clang::Stmt& loop_;
  const Directive& pragma_;
  const Reach reach_;
};

}  // namespace

void requireSequentialMeaning(Program& program, const Reach& reach) {
  for (const Reach::Node& node : reach.nodes) {
    if (!loopPartsOf(*node.stmt)) continue;
    const clang::SourceLocation place = node.stmt->getBeginLoc();
    const Prefix prefix = program.prefixOf(*node.stmt);
    if (!prefix.strictest) continue;
    for (const Directive& directive :
         program.textAt(place).directivesIn({prefix.begin, program.offsetOf(place) + 1})) {
      if (isOpenMp(directive)) Review(program, node, directive).run();
    }
  }
}

void requireUncopiedGlobals(Program& program, const Site& site, const Reach& reach) {
  for (const auto& [pragma, clause] : clausesAround(program, site)) {
    const bool copiesAll =
        clause.name == "default" && !names(clause, "shared") && !names(clause, "none");
    for (const clang::VarDecl* variable : reach.namedByHelpers) {
      const bool isCopied =
          copiesAll || (makesCopies(clause) && names(clause, variable->getName()));
      if (!isCopied || ownerOf(*variable)) continue;
      refuse(pragma->place, fmt::format("a helper uses the '{}' of which this construct has a copy",
                                        variable->getNameAsString()));
    }
  }
}

std::string textOfVariable(Program& program, const Site& site, const clang::VarDecl& variable) {
  const std::string name = variable.getNameAsString();
  const auto isStrict = [](const auto& entry) {
    return entry.second.name == "default" && names(entry.second, "none");
  };
  const bool needsClause =
      variable.hasGlobalStorage() && std::ranges::any_of(clausesAround(program, site), isStrict) &&
      reachOf(*site.function, site.statements).namedByHelpers.contains(&variable) &&
      !isPerThread(program, variable);
  // The initialiser of a static variable is no use inside the construct.
  return needsClause ? fmt::format(
                           "(*__extension__({{ static __typeof__({0}) *tunectl_global = "
                           "&{0}; tunectl_global; }}))",
                           name)
                     : name;
}

}  // namespace tunectl::frontend
