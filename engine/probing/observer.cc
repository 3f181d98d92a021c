#include "engine/probing/observer.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/frontend/facts/estimates.h"

namespace tunectl::engine {
namespace {

using llvm::dyn_cast;

const clang::Expr* conditionOf(const clang::Stmt& stmt) {
  if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) return branch->getCond();
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(&stmt)) return choice->getCond();
  return nullptr;
}

/// Whether it names nothing but parameters and globals, and calls nothing.
bool isOfInputs(const clang::Expr& expr) {
  bool holds = true;
  harness::walk(&expr, [&](const clang::Stmt& part) {
    const auto* use = dyn_cast<clang::DeclRefExpr>(&part);
    const auto* variable = use ? dyn_cast<clang::VarDecl>(use->getDecl()) : nullptr;
    holds &= !llvm::isa<clang::CallExpr>(part) && !(variable && variable->isLocalVarDecl());
  });
  return holds;
}

}  // namespace

Observer::Observer(frontend::Program& program, const clang::FunctionDecl& function,
                   std::vector<frontend::Span> blocks)
    : program_(program), function_(function), blocks_(std::move(blocks)), usage_({&function}) {
  const auto& body = *llvm::cast<clang::CompoundStmt>(function.getBody());
  // A template's text is that of all its instances.
  if (body.getLBracLoc().isMacroID() || function.isTemplateInstantiation()) return;
  for (const clang::ParmVarDecl* parameter : function.parameters()) {
    const std::string name = parameter->getNameAsString();
    if (parameter->getType()->isIntegerType() && !name.empty())
      reads_[name] = {program.offsetOf(body.getLBracLoc()) + 1, name};
  }
  for (const clang::Stmt* stmt : body.body()) noteReadsBefore(*stmt);
}

void Observer::noteReadsBefore(const clang::Stmt& stmt) {
  const auto* branch = dyn_cast<clang::IfStmt>(&stmt);
  if (!program_.sources.isWrittenInMainFile(stmt.getBeginLoc()) ||
      (branch && !frontend::headOf(*branch).empty()))
    return;
  const unsigned offset = program_.prefixOf(stmt).begin;
  if (isInBlock(offset)) return;
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) {
    for (const clang::Decl* decl : declarations->decls()) {
      if (const auto* local = dyn_cast<clang::VarDecl>(decl)) noteReadsIn(local->getInit(), offset);
    }
  } else {
    noteReadsIn(llvm::isa<clang::Expr>(stmt) ? llvm::cast<clang::Expr>(&stmt) : conditionOf(stmt),
                offset);
  }
}

void Observer::noteReadsIn(const clang::Expr* expr, unsigned offset) {
  if (expr == nullptr) return;
  expr = expr->IgnoreParenCasts();
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(expr)) {
    if (!binary->isAssignmentOp()) noteReadsIn(binary->getLHS(), offset);
    if (!binary->isLogicalOp() && !binary->isCommaOp()) noteReadsIn(binary->getRHS(), offset);
    return;
  }
  const std::optional<std::string> name = harness::sizeNameOf(*expr, program_.context);
  if (!name || !expr->getType()->isIntegerType() || expr->HasSideEffects(program_.context) ||
      !isOfInputs(*expr))
    return;
  std::string text;
  llvm::raw_string_ostream stream(text);
  expr->printPretty(stream, nullptr, program_.context.getPrintingPolicy());
  reads_.try_emplace(*name, Read{offset, text});
}

bool Observer::isInBlock(unsigned offset) const {
  return std::ranges::any_of(
      blocks_, [&](frontend::Span block) { return block.begin < offset && offset < block.end; });
}

// Under `default(none)`, a construct may name only the variables that it lists.
bool Observer::mayLackAccess(unsigned offset) const {
  const frontend::Span before = {program_.offsetOf(function_.getLocation()), offset};
  for (const frontend::Directive& line :
       program_.textAt(function_.getLocation()).directivesIn(before)) {
    const auto hasEnded = [&](frontend::Span block) {
      return block.contains(line.span.begin) && block.end <= offset;
    };
    if (std::ranges::count(line.words, "none") > 0 && std::ranges::none_of(blocks_, hasEnded))
      return true;
  }
  return false;
}

// A global, or a local that is read in.
bool Observer::isOwnVariable(const std::string& name, unsigned offset) const {
  const auto isNamedInteger = [&](const clang::ValueDecl* decl) {
    return decl->getNameAsString() == name && decl->getType()->isIntegerType();
  };
  if (const clang::NamedDecl* local = program_.usageOf(function_).lookUp(name, offset)) {
    return std::ranges::any_of(usage_.readings, [&](const frontend::Reading& reading) {
      return reading.target == local && isNamedInteger(reading.target);
    });
  }
  return std::ranges::any_of(usage_.globals, [&](const clang::VarDecl* global) {
    return isNamedInteger(global) && !global->isLocalVarDecl() &&
           global->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
           !llvm::isa<clang::CXXMethodDecl>(function_) &&
           program_.sources.isBeforeInTranslationUnit(global->getLocation(),
                                                      function_.getLocation());
  });
}

std::string Observer::copyOf(const std::string& name) const {
  return fmt::format("tunectl_size_{}", std::distance(reads_.begin(), reads_.find(name)));
}

std::set<std::string> Observer::switches() const {
  std::set<std::string> names;
  const auto note = [&](const clang::Stmt& part) {
    const auto* expr = dyn_cast<clang::Expr>(&part);
    const ir::Expr value = expr && expr->isLValue() && expr->getType()->isIntegerType()
                               ? frontend::estimateOf(program_, *expr)
                               : nullptr;
    if (value && value->op == ir::Op::Variable && !frontend::readsIn(*expr))
      names.insert(value->name);
  };
  harness::walk(function_.getBody(), [&](const clang::Stmt& stmt) {
    if (const clang::Expr* condition = conditionOf(stmt)) harness::walk(condition, note);
  });
  return names;
}

std::optional<std::string> Observer::valueAt(const std::string& name, unsigned offset) {
  if (mayLackAccess(offset)) return std::nullopt;
  // What `main` reads in has its value only later.
  const bool isReadIn = std::ranges::any_of(usage_.readings, [&](const frontend::Reading& reading) {
    return reading.target->getNameAsString() == name;
  });
  const auto read = reads_.find(name);
  if (read != reads_.end() && read->second.offset <= offset && !isReadIn) {
    read->second.isUsed = true;
    return copyOf(name);
  }
  return isOwnVariable(name, offset) ? std::optional(name) : std::nullopt;
}

bool Observer::varies(const std::string& expression, unsigned offset) const {
  const frontend::Usage& usage = program_.usageOf(function_);
  const auto* local = llvm::dyn_cast_or_null<clang::VarDecl>(usage.lookUp(expression, offset));
  return local != nullptr && usage.of(*local).changes.size() + (local->hasInit() ? 1 : 0) > 1;
}

std::multimap<size_t, std::string> Observer::copies() const {
  std::multimap<size_t, std::string> declarations;
  for (const auto& [name, read] : reads_) {
    if (read.isUsed)
      declarations.emplace(read.offset,
                           fmt::format("const long {} = {};", copyOf(name), read.text));
  }
  return declarations;
}

}  // namespace tunectl::engine
