// A function such as `main` takes its sizes from outside the program, and keeps its results to
// itself. The harness reaches both through text that it inserts, alike into the original and every
// candidate. None of it is in a region, or in what the user gets.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/program.h"
#include "compiler/frontend/unit.h"
#include "compiler/harness/harness.h"
#include "compiler/harness/usage.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/passes.h"
#include "proto/kernel.pb.h"

namespace tunectl::harness {
namespace {

/// Collects insertions. Those that would go into a macro's body, a header or a region are dropped.
struct Inserter {
  const frontend::Program& program;
  const clang::FunctionDecl& function;
  const std::vector<host::CallSite>& sites;
  std::map<size_t, std::string> texts;                        ///< By offset.
  std::set<std::tuple<size_t, size_t, std::string>> wrapped;  ///< A macro may repeat its argument.

  bool isInRegion(clang::SourceLocation place) const {
    return llvm::any_of(sites,
                        [&](const auto& site) { return site.holds(program.offsetOf(place)); });
  }

  bool holdsRegion(const clang::Stmt* stmt) const {
    return stmt != nullptr && llvm::any_of(sites, [&](const host::CallSite& site) {
             return program.offsetOf(stmt->getBeginLoc()) < site.end &&
                    site.begin <= program.offsetOf(stmt->getEndLoc());
           });
  }

  /// Outer expressions are wrapped first, so they open first and close last.
  void wrap(clang::SourceRange tokens, const std::string& before, const std::string& after) {
    const clang::CharSourceRange range =
        clang::Lexer::makeFileCharRange(clang::CharSourceRange::getTokenRange(tokens),
                                        program.sources, program.context.getLangOpts());
    if (range.isInvalid() || !program.isInMainFile(range.getBegin())) return;
    const size_t begin = program.offsetOf(range.getBegin());
    const size_t end = program.offsetOf(range.getEnd());
    if (isInRegion(range.getBegin()) || !wrapped.emplace(begin, end, before + after).second) return;
    if (!before.empty()) texts[begin] += before;
    if (!after.empty()) texts[end].insert(0, after);
  }

  void insertBefore(clang::SourceLocation token, const std::string& text) {
    wrap(program.sources.getExpansionRange(token).getAsRange(), text, "");
  }
};

std::string callOf(const char* hook, const std::string& variable, const Inserter& inserter) {
  if (inserter.program.isCpp())
    return fmt::format("::{0}((void *)__builtin_addressof({1}), sizeof {1});", hook, variable);
  return fmt::format("{{ void {0}(void *, __SIZE_TYPE__); {0}((void *)&{1}, sizeof {1}); }}", hook,
                     variable);
}

/// Through a copy, so that the loops may still keep the variable in a register.
std::string callOnCopy(const char* hook, const std::string& variable, const Inserter& inserter) {
  return fmt::format("{{ {} tunectl_copy = {}; {} }}",
                     inserter.program.isCpp() ? "auto" : "__auto_type", variable,
                     callOf(hook, "tunectl_copy", inserter));
}

bool reads(const std::vector<ir::Control>& body, const std::string& array) {
  const auto isOfIt = [&](const ir::Expr& node) { return node->name == array; };
  const auto readsIt = [&](const ir::Stmt& stmt) {
    return stmt.value && anyOf(stmt.value, isOfIt);
  };
  return std::ranges::any_of(body, [&](const ir::Control& node) {
    return hasStatement(node.code, readsIt) || reads(node.body, array) ||
           reads(node.otherwise, array);
  });
}

/// Whether tuned code must leave in it what the original does.
bool isResult(const std::string& name, const ir::Kernel& kernel) {
  for (const ir::Region& region : kernel.regions | std::views::reverse) {
    const auto array = std::ranges::find(region.arrays, name, &ir::Array::name);
    if (array == region.arrays.end()) continue;
    return array->liveOut && !array->isTemporary &&
           !(array->isConfined && reads(region.body, name));
  }
  return false;
}

/// Those that regions name, that the function's outermost block sees, and that have no namesake.
llvm::SetVector<const clang::VarDecl*> variablesOfLoops(const Inserter& inserter,
                                                        const clang::CompoundStmt& body) {
  llvm::SetVector<const clang::VarDecl*> outermost;
  for (const clang::Stmt* stmt : body.body()) outermost.set_union(declaredBy(stmt));
  llvm::SetVector<const clang::VarDecl*> named;
  std::map<llvm::StringRef, int> namesakes;
  walk(&body, [&](const clang::Stmt& stmt) {
    const auto* variable = namedBy<clang::VarDecl>(&stmt);
    if (variable && inserter.isInRegion(stmt.getBeginLoc()) && named.insert(variable)) {
      ++namesakes[variable->getName()];
    }
  });
  named.remove_if([&](const clang::VarDecl* variable) {
    const bool isGlobalPointer = inserter.function.isMain() && variable->isFileVarDecl() &&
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
    if (!llvm::is_contained(declaredBy(stmt), &array)) continue;
    inserter.insertBefore(stmt->getEndLoc(),
                          "; " + callOf(kClearHook, array.getNameAsString(), inserter));
  }
}

/// In the outermost block, and not between a pragma and its statement.
clang::SourceLocation placeAfterLoops(const Inserter& inserter, const clang::CompoundStmt& body) {
  const clang::SourceManager& sources = inserter.program.sources;
  const llvm::StringRef text = sources.getBufferData(sources.getMainFileID());
  size_t previousEnd = 0;
  for (const clang::Stmt* stmt : body.body()) {
    const size_t begin = inserter.program.offsetOf(stmt->getBeginLoc());
    const llvm::StringRef gap = text.slice(previousEnd, begin);
    const bool hasPragma = gap.count("pragma") + gap.count("_Pragma") > gap.count("endscop");
    if (begin >= inserter.sites.back().end && !hasPragma) return stmt->getBeginLoc();
    previousEnd = inserter.program.offsetOf(stmt->getEndLoc());
  }
  return body.getRBracLoc();
}

/// Shows the runner what the loops leave in the function's own variables and blocks.
void exposeResults(const ir::Kernel& kernel, Inserter& inserter) {
  const clang::FunctionDecl& function = inserter.function;
  const auto isOutlet = [](const clang::ParmVarDecl* p) {
    return (p->getType()->isPointerType() || p->getType()->isReferenceType()) &&
           !frontend::isCommandLine(*p);
  };
  if (llvm::any_of(function.parameters(), isOutlet) || !objectTypeOf(function).isNull() ||
      function.isTemplateInstantiation())
    return;
  const auto& body = *llvm::cast<clang::CompoundStmt>(function.getBody());

  std::string calls;
  for (const clang::VarDecl* variable : variablesOfLoops(inserter, body)) {
    const std::string name = variable->getNameAsString();
    const clang::QualType type = variable->getType();
    const clang::QualType element = function.getASTContext().getBaseElementType(type);
    // A long double has padding.
    const bool isNumber = element->isArithmeticType() &&
                          !element->isSpecificBuiltinType(clang::BuiltinType::LongDouble);
    if (type->getAsCXXRecordDecl()) {
      calls += callOf(kNoteBlocksHook, name, inserter);
    } else if (type->isPointerType() || type->isStructureType()) {
      calls += callOnCopy(kNoteBlocksHook, name, inserter);
    } else if (isNumber && isResult(name, kernel)) {
      calls += type->isArrayType() ? callOf(kNoteHook, name, inserter)
                                   : callOnCopy(kNoteHook, name, inserter);
      if (type->isArrayType()) clearAtDeclaration(*variable, body, inserter);
    }
  }
  if (calls.empty() && !function.isMain()) return;
  inserter.insertBefore(placeAfterLoops(inserter, body), calls);
  const clang::FunctionDecl* last = calleeOf(body.body_back());
  if (!function.isMain() || last == nullptr || last->getNameAsString() != "exit") return;
  const bool isVoid = function.getReturnType()->isVoidType();
  inserter.insertBefore(body.body_back()->getBeginLoc(), isVoid ? "return; " : "return 0; ");
}

/// Whether it ends by leaving the program, or if `mayJump`, the function or the block.
bool leaves(const clang::Stmt* stmt, bool mayJump = true, int depth = 0) {
  constexpr int kDeepestCall = 3;
  while (const auto* block = llvm::dyn_cast_or_null<clang::CompoundStmt>(stmt)) {
    stmt = block->body_back();
  }
  if (llvm::isa_and_nonnull<clang::ReturnStmt, clang::GotoStmt>(stmt)) return mayJump;
  const clang::FunctionDecl* callee = calleeOf(stmt);
  return callee != nullptr &&
         (callee->isNoReturn() ||
          (depth < kDeepestCall && leaves(callee->getBody(), false, depth + 1)));
}

/// Gives the `given` variables the harness's values in place of what they would read in, and steers
/// tests of the command line and its like towards the loops.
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
      steer(*branch, &function == &inserter_.function);
    } else if (isa<clang::DeclStmt>(stmt)) {
      for (const clang::VarDecl* variable : declaredBy(&stmt)) {
        if (variable->hasLocalStorage()) initialise(*variable);
      }
    } else {
      // A field's or a global's default is assigned, where a local's would be its initialiser.
      for (const auto& [target, value] : valuesGivenBy(&stmt)) replaceDefault(*target, *value);
    }
    const auto found = readings_.find(&stmt);
    if (found == readings_.end()) return;
    if (!found->second.isAddress) return replace(*found->second.target, *found->second.source);
    const frontend::Program& program = inserter_.program;
    const std::string elsewhere =
        program.isCpp()
            ? fmt::format("({})__builtin_alloca(16)",
                          frontend::spellingOf(found->second.source->getType(), program.context))
            : "(void *)(long double[1]){0}";
    inserter_.wrap(stmt.getSourceRange(), "((void)(*(",
                   fmt::format(") = {}), {})", valueOf(*found->second.target), elsewhere));
  }

 private:
  static std::string valueOf(const clang::ValueDecl& target) {
    return fmt::format(R"(({{ extern {1} {0} __asm__("{0}"); {0}; }}))",
                       givenSymbol(target.getNameAsString()), givenType(target).getAsString());
  }

  void replace(const clang::ValueDecl& target, const clang::Expr& value) {
    inserter_.wrap(value.getSourceRange(), fmt::format("(1 ? {} : (", valueOf(target)), "))");
  }

  void replaceDefault(const clang::ValueDecl& target, const clang::Expr& value) {
    if (given_.contains(&target) && !isa<clang::InitListExpr>(value) &&
        value.isEvaluatable(target.getASTContext())) {
      replace(target, value);
    }
  }

  void initialise(const clang::VarDecl& variable) {
    if (variable.hasInit()) {
      for (const auto& [field, value] : fieldValuesOf(*variable.getInit()))
        replaceDefault(*field, *value);
      replaceDefault(variable, *variable.getInit());
    } else if (given_.contains(&variable)) {
      inserter_.wrap(variable.getLocation(), "", " = " + valueOf(variable));
    }
  }

  bool isOfTheOutside(const clang::Expr& condition) const {
    const auto isUnknown = [&](const clang::Stmt& part) {
      return isa<clang::Expr>(part) &&
             unknown_.contains(declarationOf(llvm::cast<clang::Expr>(part)));
    };
    return frontend::readsIn(condition) || frontend::anyPart(&condition, isUnknown);
  }

  void steer(const clang::IfStmt& branch, bool isInKernel) {
    if (!branch.getCond() || !isOfTheOutside(*branch.getCond())) return;
    const auto rank = [&](const clang::Stmt* side) {
      return isInKernel && inserter_.holdsRegion(side) ? 1 : leaves(side) ? -1 : 0;
    };
    const int taken = rank(branch.getThen());
    const int other = rank(branch.getElse());
    if (taken == other) return;
    // What it reads may be unset, since the call that would set it has been replaced.
    const bool mustRun = branch.getCond()->HasSideEffects(inserter_.program.context);
    inserter_.wrap(branch.getCond()->getSourceRange(), mustRun ? "((void)(" : "((void)(0 && (",
                   fmt::format("{}, {:d})", mustRun ? ")" : "))", taken > other));
  }

  Inserter& inserter_;
  std::set<const clang::ValueDecl*> given_;
  std::set<const clang::ValueDecl*> unknown_;  ///< Read in too, but given no value.
  std::map<const clang::Stmt*, frontend::Reading> readings_;
};

}  // namespace

std::vector<Insertion> insertionsFor(const frontend::Unit& unit, const host::BoundKernel& bound,
                                     const v1::KernelSpec& spec) {
  Inserter inserter{unit.program(), unit.definition(spec.function()), bound.binding.sites};
  exposeResults(bound.kernel, inserter);

  std::set<std::string> given;
  for (const v1::Size& size : spec.sizes()) given.insert(size.name());
  for (const v1::Setting& setting : spec.settings()) given.insert(setting.name());
  const Usage usage({&inserter.function});
  Supplier supplier(usage, given, inserter);
  for (const clang::FunctionDecl* function : usage.functions) {
    walk(function->getBody(), [&](const clang::Stmt& stmt) { supplier.visit(*function, stmt); });
  }

  return mapped(inserter.texts, [](const auto& one) { return Insertion{one.first, one.second}; });
}

}  // namespace tunectl::harness
