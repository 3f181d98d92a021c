#include "compiler/frontend/checks/build_checks.h"

#include <fmt/format.h>
#include <llvm/ADT/SetOperations.h>

#include <algorithm>

namespace tunectl::frontend {
namespace {

using Names = std::set<std::string>;

/// The locals that tuned code may leave without their last values, or knows by their initialisers.
Names assumedLocalsOf(const Site& site, const Reach& reach) {
  Names names;
  std::vector<const VarDecl*> pending = reach.all<VarDecl>();
  while (!pending.empty()) {
    const VarDecl* variable = pending.back();
    pending.pop_back();
    if (!variable->hasLocalStorage() || !site.sees(*variable)) continue;
    const bool isDead = variable->getType()->isScalarType()
                            ? site.assigns(*variable) && !site.leavesLive(*variable)
                            : site.confines(*variable);
    const clang::Stmt* initializer = variable->getInit();
    const bool isFollowed = initializer && variable->getType()->isIntegerType();
    const bool isNew = (isDead || isFollowed) && names.insert(variable->getNameAsString()).second;
    if (!isNew || !isFollowed) continue;
    for (const auto* source : reachOf(*site.function, {&initializer, 1}).all<VarDecl>()) {
      if (source->hasInit()) {
        pending.push_back(source);
      } else {
        names.insert(source->getNameAsString());
      }
    }
  }
  return names;
}

/// What a local declaration could hide.
Names outerNamesOf(const Reach& reach) {
  Names names;
  for (const clang::NamedDecl* decl : reach.declarations) {
    if (!isa<clang::FieldDecl, clang::TagDecl>(decl) && !decl->getParentFunctionOrMethod()) {
      names.insert(decl->getNameAsString());
    }
  }
  return names;
}

/// Whether a value may be dead only because of what this macro does.
bool storesOrJumps(const clang::MacroInfo& macro) {
  return std::ranges::any_of(macro.tokens(), [](const clang::Token& token) {
    return token.isOneOf(tok::equal, tok::kw_return, tok::kw_break, tok::kw_continue, tok::kw_goto);
  });
}

bool isNumber(const clang::MacroInfo& macro) {
  return !macro.tokens_empty() &&
         std::ranges::none_of(macro.tokens(), &clang::Token::getIdentifierInfo);
}

void checkMacro(BuildChecks& checks, const MacroUse& use, const Names& watched) {
  constexpr size_t kMostSought = 12;
  if (watched.empty()) return;
  if (!checks.canTest(use)) return checks.keepLinesSkipped(use.name);
  std::string condition = checks.isUnchanged(use);
  if (!storesOrJumps(*use.definition) &&
      (watched.size() <= kMostSought || isNumber(*use.definition))) {
    const auto absences =
        mapped(watched, [&](const auto& name) { return checks.lacks(use, name); });
    condition += fmt::format(" || ({})", fmt::join(absences, " && "));
  }
  checks.symbols.require(condition, fmt::format("the macro {} has changed", use.name));
}

}  // namespace

void checkOutsideMacros(BuildChecks& checks, const Reach& reach) {
  Program& program = checks.program;
  const Site& site = checks.site;
  const Names locals = assumedLocalsOf(site, reach);
  Names all = outerNamesOf(reach);
  all.insert(locals.begin(), locals.end());

  std::set<const clang::MacroInfo*> done;
  for (const MacroUse* use : site.text.macroUsesIn(site.body)) {
    const unsigned offset = program.offsetOf(use->outermost);
    if (site.span.contains(offset) || program.isSystemMacro(*use->definition) ||
        !done.insert(use->definition).second) {
      continue;
    }
    const RawToken* previous = site.text.tokenBefore(offset);
    const bool mayDeclare =
        offset < site.span.begin && !isNumber(*use->definition) &&
        (!previous || previous->text == ";" || previous->text == "{" || previous->text == "}");
    checkMacro(checks, *use, mayDeclare ? all : locals);
  }

  // A name that the user's files make a macro of in other builds only.
  Names latent;
  std::set<llvm::StringRef> met;
  for (const RawToken& token : site.text.tokensIn(site.body)) {
    if (site.span.contains(token.begin) || !met.insert(token.text).second) continue;
    const Names behind = program.userFiles().namesBehind({token.text.str()});
    if (!llvm::set_intersection(behind, locals).empty()) latent.insert(token.text.str());
  }
  checks.requireNoMacros(latent);
}

}  // namespace tunectl::frontend
