// In C++ a type comes from templates, aliases and constants anywhere, and much of it is private. So
// the text of all that shapes it is relied on, and what the site can name is tested besides.

#include <clang/AST/DeclTemplate.h>

#include "compiler/frontend/checks/reliance.h"
#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/scope.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/facts/uses.h"
#include "compiler/frontend/values/arithmetic.h"

namespace tunectl::frontend {

void Reliance::onDeclarations(const Reach& reach) {
  const std::set<const clang::NamedDecl*> named(reach.declarations.begin(),
                                                reach.declarations.end());
  llvm::SetVector<const clang::NamedDecl*> pending(reach.declarations.begin(),
                                                   reach.declarations.end());
  const auto follow = [&](const Uses& uses) {
    for (const auto* list : {&uses.declarations, &uses.locals}) {
      for (const clang::NamedDecl* one : *list) {
        // A class counts where an object of it is touched, and a function where it is called.
        if (!isa<clang::RecordDecl>(one)) pending.insert(one);
      }
    }
  };
  const auto onPassage = [&](clang::SourceRange range) {
    if (range.isValid()) onText(range, Passage::Kind::Declaration);
  };
  const auto holdByValue = [&](QualType type) {
    if (const clang::TagDecl* tag = type->getBaseElementTypeUnsafe()->getAsTagDecl())
      pending.insert(tag);
  };

  // Template arguments and extents are folded before the translation sees them.
  for (const clang::Stmt* stmt : site.statements) follow(usesOf(*stmt, program.context));
  for (const FunctionDecl* helper : reach.helpers) {
    if (!isOfLibrary(*helper) && !helper->isImplicit()) follow(usesOf(*helper));
  }

  for (size_t next = 0; next < pending.size(); ++next) {
    const clang::NamedDecl& decl = *pending[next];
    const auto* record = dyn_cast<clang::CXXRecordDecl>(&decl);
    if (record && record->hasDefinition()) {
      record = record->getDefinition();
      for (const clang::FieldDecl* field : record->fields()) pending.insert(field);
      for (const clang::CXXBaseSpecifier& base : record->bases()) holdByValue(base.getType());
    }
    if (const auto* field = dyn_cast<clang::FieldDecl>(&decl)) holdByValue(field->getType());
    if (isOfLibrary(decl) || decl.getLocation().isInvalid()) {
      if (record) onLibrary();
      continue;
    }
    if (decl.isImplicit()) continue;
    if (!decl.getParentFunctionOrMethod()) {
      requireSameGroupsAround(decl.getLocation());
      keepRivalsSkipped(decl);
    }
    if (named.contains(&decl)) testByName(decl);

    if (record && record->hasDefinition()) {
      onPassage({record->getBeginLoc(), record->getBraceRange().getBegin()});
      for (const clang::CXXBaseSpecifier& base : record->bases())
        follow(usesOf(*base.getTypeSourceInfo(), program.context));
      requireSameMembers(*record);
    } else if (const auto* declarator = dyn_cast<clang::DeclaratorDecl>(&decl)) {
      const clang::TypeSourceInfo* written = declarator->getTypeSourceInfo();
      const auto* variable = dyn_cast<VarDecl>(&decl);
      const auto* function = dyn_cast<FunctionDecl>(&decl);
      const bool isDeduced =
          (function ? function->getReturnType() : declarator->getType())->getContainedDeducedType();
      if (isDeduced || (variable && isCompileTimeConstant(*variable))) {
        onPassage(decl.getSourceRange());
        follow(usesOf(decl));
      } else if (written) {
        onPassage({decl.getBeginLoc(), decl.getLocation()});
        onPassage(written->getTypeLoc().getSourceRange());
        follow(usesOf(*written, program.context));
      }
    } else if (isa<clang::EnumConstantDecl>(decl)) {
      pending.insert(llvm::cast<clang::EnumDecl>(decl.getDeclContext()));
    } else if (isa<clang::TypedefNameDecl, clang::EnumDecl>(decl)) {
      onPassage(decl.getSourceRange());
      follow(usesOf(decl));
    }
  }
}

/// Its classes are reached by their layout.
void Reliance::onLibrary() {
  for (const char* macro : {"__GLIBCXX__", "_GLIBCXX_DEBUG", "_LIBCPP_VERSION"}) {
    requireOfPreprocessor(fmt::format("{}defined({})", site.macro(macro) ? "" : "!", macro),
                          "it was tuned with another C++ library");
  }
  for (const char* macro : {"_GLIBCXX_USE_CXX11_ABI", "_LIBCPP_ABI_VERSION"}) {
    const clang::MacroInfo* version = site.macro(macro);
    if (!version || version->getNumTokens() != 1) continue;
    requireOfPreprocessor(
        fmt::format("{} == {}", macro, program.preprocessor.getSpelling(version->tokens()[0])),
        "it was tuned with another C++ library");
  }
}

/// Skipped lines before the site may overload, specialise or hide it.
void Reliance::keepRivalsSkipped(const clang::NamedDecl& decl) {
  if (isa<clang::FieldDecl>(decl)) return;
  for (const SourceLocation place : program.userFiles().skippedDeclarationsOf(nameOf(decl))) {
    if (program.precedes(place, site.place)) keepSkipped(place);
  }
}

/// Lines that another build takes may add a field or an overload.
void Reliance::requireSameMembers(const clang::CXXRecordDecl& record) {
  if (record.isLambda() || record.getBraceRange().isInvalid()) return;
  const clang::CXXRecordDecl* pattern = record.getTemplateInstantiationPattern();
  std::vector<Span> bodies;
  for (const clang::Decl* member : (pattern ? *pattern : record).decls()) {
    const FunctionDecl* method = member->getAsFunction();
    if (method && method->doesThisDeclarationHaveABody() && !method->isDefaulted())
      bodies.push_back(program.spanOf(method->getBody()->getSourceRange()));
  }
  const SourceText& text = program.textAt(record.getBraceRange().getBegin());
  for (const Directive& line : text.directivesIn(program.spanOf(record.getBraceRange()))) {
    const auto isAround = [&](Span body) { return body.contains(line.span.begin); };
    if (line.kind <= Directive::Kind::Else && llvm::none_of(bodies, isAround))
      requireSameOutcome(line);
  }
}

/// These also notice an edit of a header.
void Reliance::testByName(const clang::NamedDecl& decl) {
  const auto* field = dyn_cast<clang::FieldDecl>(&decl);
  if (const auto* record = field ? field->getParent() : dyn_cast<clang::RecordDecl>(&decl)) {
    const QualType type = program.context.getRecordType(record);
    const bool isComplete = record->getDefinition() &&
                            program.precedes(record->getDefinition()->getLocation(), site.place);
    if (!isComplete || !canSpellAt(site, type)) return;
    const std::string name = spellingOf(type, program.context);
    const std::string object = fmt::format("(*({} *)0)", name);
    if (!field) {
      return symbols.require(fmt::format("sizeof({}) == {}", name, program.bytesOf(type)),
                             "the size of " + name + " has changed");
    }
    if (!canSelectAt(site, *record, *field) || field->isBitField() || nameOf(*field).empty())
      return;
    std::string test = fmt::format("__builtin_offsetof(__typeof__({}), {}) == {}", object, *field,
                                   *offsetIn(*record, *field));
    if (const auto scalar = findScalar(field->getType()))
      test +=
          " && " + program.hasType(object + "." + field->getNameAsString(), ir::spelling(*scalar));
    return symbols.require(test, fmt::format("{}::{} has changed", name, *field));
  }

  const auto name = qualifiedNameAt(site, decl);
  if (!name) return;
  const auto* alias = dyn_cast<clang::TypedefNameDecl>(&decl);
  if (const auto scalar = alias ? findScalar(alias->getUnderlyingType()) : std::nullopt) {
    symbols.require(program.hasType(*name, ir::spelling(*scalar)),
                    fmt::format("{} is not {}", *name, ir::spelling(*scalar)));
  } else if (const ir::Expr value = compileTimeValueOf(decl)) {
    // Unlike ==, this draws no warning on floating-point values.
    const std::string own = fmt::format("({}){}", ir::spelling(value->type), *name);
    const std::string text = symbols.textOf(value);
    symbols.require(program.hasType(*name, ir::spelling(value->type)) +
                        fmt::format(" && {0} <= {1} && {0} >= {1}", own, text),
                    fmt::format("{} is not {}", *name, text));
  }
}

}  // namespace tunectl::frontend
