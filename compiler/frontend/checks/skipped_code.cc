#include "compiler/frontend/checks/build_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/frontend/checks/obstacles.h"

namespace tunectl::frontend {
namespace {

using Kind = Directive::Kind;
using Tokens = std::span<const RawToken>;
using Words = std::vector<std::string>;

/// For text that would certainly be a problem.
void requireSkipped(BuildChecks& checks, SourceLocation place, const std::string& what) {
  if (checks.keepSkipped(place)) return;
  refuse(place, fmt::format("in another build {}, which cannot be tested before the loops", what),
         "put it under a macro that does not change after its #if");
}

void checkShadows(BuildChecks& checks, const clang::NamedDecl& decl) {
  Program& program = checks.program;
  const Site& site = checks.site;
  const SourceText& text = site.text;
  const Span before{program.offsetOf(site.function->getBeginLoc()), site.span.begin};
  const bool isLocal = decl.getParentFunctionOrMethod(/*LexicalParent=*/true) != nullptr;
  const unsigned declared = program.offsetOf(decl.getLocation());
  if (isLocal && !site.sees(decl)) return;

  // A local that may be absent leaves its name to a variable that outlives the function.
  const auto* variable = dyn_cast<VarDecl>(&decl);
  const int group = isLocal ? text.groupAt(declared) : Directive::kNoGroup;
  const bool isOptional = group != Directive::kNoGroup && !text.chainOf(group).contains(before.end);
  if (isOptional && variable && site.assigns(*variable->getCanonicalDecl())) {
    checks.requireSameGroupsAround(decl.getLocation());
  }

  const auto* function = dyn_cast<FunctionDecl>(&decl);
  const bool isBuiltin = function && function->getBuiltinID() != 0;
  for (const SourceLocation place : program.userFiles().skippedDeclarationsOf(nameOf(decl))) {
    const unsigned offset = program.offsetOf(place);
    if (!program.sources.isWrittenInMainFile(place) || !before.contains(offset)) {
      if (isBuiltin) checks.keepSkipped(place);
    } else if (!isOptional || !text.chainOf(group).contains(offset)) {
      requireSkipped(checks, place, fmt::format("this declares '{}'", decl));
    }
  }
}

/// A store through that pointer could then reach a size that tuned code has read beforehand.
bool lendsScalar(Tokens run, const std::set<llvm::StringRef>& scalars) {
  return std::ranges::adjacent_find(run, [&](const RawToken& a, const RawToken& b) {
           return a.kind == tok::amp && scalars.contains(b.text);
         }) != run.end();
}

void checkFunctionBody(BuildChecks& checks, const Reach& reach) {
  const Site& site = checks.site;
  std::set<llvm::StringRef> scalars;
  for (const auto* variable : reach.all<VarDecl>()) {
    if (variable->getType()->isArithmeticType() && site.sees(*variable)) {
      scalars.insert(variable->getName());
    }
  }
  for (const Tokens run : site.text.skippedRunsIn(site.body)) {
    const SourceLocation place = site.text.placeOf(run[0].begin);
    if (steersControl(run)) requireSkipped(checks, place, "this steers the function's control");
    if (lendsScalar(run, scalars)) checks.keepSkipped(place);
  }
  for (const Directive& directive : site.text.directivesIn(site.body)) {
    if (directive.kind == Kind::Include && directive.skipped) checks.keepSkipped(directive.place);
  }
}

/// The words that would make a declaration of this kind mean something else.
Words hazardsOf(const clang::NamedDecl& decl, const Reach& reach) {
  if (isa<FunctionDecl>(decl)) {
    return reach.computesWithFloats ? Words{"optimize", "optnone", "target", "target_clones"}
                                    : Words{"optimize"};
  }
  if (isa<clang::TypeDecl>(decl)) return {"scalar_storage_order", "may_alias"};
  const auto* variable = dyn_cast<VarDecl>(&decl);
  if (!variable || isa<clang::ParmVarDecl>(decl)) return {};
  return variable->hasLocalStorage() ? Words{"cleanup", "static"}
                                     : Words{"alias", "_Thread_local", "__thread", "thread_local"};
}

void checkDeclaration(BuildChecks& checks, const clang::NamedDecl& decl, const Reach& reach) {
  Program& program = checks.program;
  const Words hazards = hazardsOf(decl, reach);
  if (hazards.empty() || decl.isImplicit() ||
      program.sources.isInSystemHeader(decl.getLocation())) {
    return;
  }
  const auto isHazard = [&](llvm::StringRef word) {
    return contains(hazards, plainAttributeName(word).str());
  };
  const auto leadsToHazard = [&](llvm::StringRef word) {
    return isHazard(word) ||
           std::ranges::any_of(program.userFiles().namesBehind({word.str()}), isHazard);
  };
  const auto [text, span] = extentOf(program, decl);
  const auto* record = dyn_cast<clang::RecordDecl>(&decl);
  const Span fields =
      record && record->isCompleteDefinition() ? program.spanOf(record->getBraceRange()) : Span();
  for (const RawToken& token : text->tokensIn(span)) {
    // No check compiles for a field that has become a bit-field, and a copy would miss a new field.
    const bool changesFields =
        fields.contains(token.begin) && (token.kind == tok::colon || reach.copied.contains(record));
    if (token.skipped && (changesFields || leadsToHazard(token.text))) {
      checks.keepSkipped(text->placeOf(token.begin));
    }
  }
  for (const MacroUse* use : text->macroUsesIn(span)) {
    checks.keepLinesSkipped(use->name, [&](const Directive& line) {
      const bool givesWidth = record && contains(line.words, ":");
      return givesWidth || std::ranges::any_of(freeNamesOf(line), leadsToHazard);
    });
    // An empty macro is there for -D to fill.
    if (!use->definition->tokens_empty() || !checks.canTest(*use)) continue;
    for (const std::string& hazard : hazards) {
      checks.symbols.require(checks.lacks(*use, hazard),
                             fmt::format("{} says {}", use->name, hazard));
    }
  }
}

/// A macro that gives a pragma in the site may give any other that the loops can do without.
void checkPragmaMacros(BuildChecks& checks) {
  const auto mayHarm = [](const Directive& line) {
    const auto has = [&](const char* part) { return line.text.find(part) != std::string::npos; };
    return std::ranges::any_of(std::array{"reduction", "private", "linear", "atomic", "critical",
                                          "barrier", "STDC", "clang fp", "float_control", ";"},
                               has);
  };
  const SourceText& text = checks.site.text;
  for (const Directive& pragma : text.directivesIn(checks.site.span)) {
    if (pragma.kind != Kind::Pragma) continue;
    for (const MacroUse* use : text.macroUsesIn({pragma.span.begin, pragma.span.begin + 1})) {
      checks.keepLinesSkipped(use->name, mayHarm);
    }
  }
}

void checkPragmas(BuildChecks& checks, const Reach& reach) {
  Program& program = checks.program;
  SourceLocation last = checks.site.place;
  for (const FunctionDecl* helper : reach.helpers) {
    if (program.precedes(last, helper->getLocation())) last = helper->getLocation();
  }
  for (const Directive* pragma : program.userFiles().pragmas()) {
    if (!program.precedes(pragma->place, last)) break;
    if (pragma->skipped && changesMeaning(*pragma, reach)) checks.keepSkipped(pragma->place);
  }
}

}  // namespace

bool steersControl(std::span<const RawToken> run) {
  static const std::set<llvm::StringRef> kHeads = {"if", "for", "while", "do", "switch"};
  const auto count = [&](tok::TokenKind kind) {
    return std::ranges::count(run, kind, &RawToken::kind);
  };
  const auto isHead = [](const RawToken& token) { return kHeads.contains(token.text); };
  const bool isWhole = run.back().kind == tok::semi || run.back().kind == tok::r_brace;
  return count(tok::l_brace) != count(tok::r_brace) || run[0].text == "else" ||
         contains(run, "goto", &RawToken::text) || (!isWhole && std::ranges::any_of(run, isHead));
}

void checkSkippedCode(BuildChecks& checks, const Reach& reach) {
  checkFunctionBody(checks, reach);
  checkPragmas(checks, reach);
  checkPragmaMacros(checks);
  std::vector<const clang::NamedDecl*> declarations = reach.declarations;
  for (const clang::NamedDecl* decl : declarations) {
    if (!isa<clang::FieldDecl>(decl) && !nameOf(*decl).empty()) checkShadows(checks, *decl);
  }
  declarations.push_back(checks.site.function);
  for (const clang::NamedDecl* decl : declarations) {
    for (const clang::Decl* one : decl->redecls()) {
      checkDeclaration(checks, *llvm::cast<clang::NamedDecl>(one), reach);
    }
  }
}

}  // namespace tunectl::frontend
