#include "compiler/frontend/facts/usage.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/MacroInfo.h>

#include "compiler/frontend/source/pragmas.h"

namespace tunectl::frontend {

Usage::Usage(const FunctionDecl& function, const SourceText& text, const UserFiles& files)
    : sources_(function.getASTContext().getSourceManager()) {
  const clang::Stmt& body = *function.getBody();
  const Span span{offsetOf(body.getBeginLoc()), offsetOf(body.getEndLoc()) + 1};
  for (const clang::ParmVarDecl* parameter : function.parameters()) declare(*parameter, span.end);
  for (const clang::Stmt* part : partsOf(function)) walk(*part, span.end);
  findUnseen(text, span, files);
}

unsigned Usage::offsetOf(SourceLocation place) const {
  return sources_.getDecomposedExpansionLoc(place).second;
}

void Usage::walk(const clang::Stmt& stmt, unsigned scopeEnd) {
  hasGoto_ |= isa<clang::GotoStmt, clang::IndirectGotoStmt, clang::GCCAsmStmt>(stmt);
  if (isa<clang::CompoundStmt, clang::ForStmt, clang::CXXCatchStmt>(stmt) || !headOf(stmt).empty())
    scopeEnd = offsetOf(stmt.getEndLoc()) + 1;
  for (const VarDecl* variable : lentBy(stmt))
    variables_[variable].addresses.push_back(offsetOf(stmt.getBeginLoc()));
  // What a lambda names, it captures.
  if (isa<clang::LambdaExpr>(stmt))
    lambdas_.push_back({offsetOf(stmt.getBeginLoc()), offsetOf(stmt.getEndLoc())});
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt)) {
    for (const clang::Decl* decl : declarations->decls()) declare(*decl, scopeEnd);
  } else if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&stmt)) {
    seen_.insert(sources_.getFileOffset(sources_.getFileLoc(reference->getLocation())));
    if (const VarDecl* variable = variableOf(reference)) {
      const SourceLocation place = reference->getLocation();
      variables_[variable].mentions.push_back(offsetOf(place));
      if (place.isMacroID()) seenInMacros_.emplace(offsetOf(place), variable->getName());
    }
  } else if (const clang::Expr* target = targetOf(stmt); target && holderOf(target)) {
    OfVariable& usage = variables_[holderOf(target)];
    usage.changes.push_back(offsetOf(target->getExprLoc()));
    const auto* assignment = asBinary(&stmt, clang::BO_Assign);
    if (!usage.firstValue && assignment) usage.firstValue = assignment->getRHS();
  } else if (const auto* cast = dyn_cast<clang::ExplicitCastExpr>(&stmt)) {
    for (const clang::Expr* extent : variableExtentsOf(cast->getType())) walk(*extent, scopeEnd);
  }
  for (const clang::Stmt* child : partsOf(stmt)) walk(*child, scopeEnd);
}

void Usage::declare(const clang::Decl& decl, unsigned scopeEnd) {
  if (const auto* enumeration = dyn_cast<clang::EnumDecl>(&decl)) {
    for (const clang::Decl* constant : enumeration->enumerators()) declare(*constant, scopeEnd);
  }
  const auto* named = dyn_cast<clang::NamedDecl>(&decl);
  if (!named || isa<clang::TagDecl>(decl)) return;
  seen_.insert(sources_.getFileOffset(sources_.getFileLoc(decl.getLocation())));
  if (const auto* parts = dyn_cast<clang::DecompositionDecl>(&decl)) {
    variables_[parts].addresses.push_back(scopeEnd);
    for (const clang::BindingDecl* part : parts->bindings()) declare(*part, scopeEnd);
  }
  scopes_.emplace(nameOf(*named), Scoped{named, {offsetOf(decl.getLocation()) + 1, scopeEnd}});
  if (const auto* variable = dyn_cast<VarDecl>(&decl)) {
    OfVariable& usage = variables_[variable->getCanonicalDecl()];
    usage.firstValue = variable->getInit();
    if (variable->hasAttr<clang::CleanupAttr>()) {
      // Its function gets the address as the scope ends.
      usage.addresses.push_back(scopeEnd);
      usage.mentions.push_back(scopeEnd);
    }
    for (const clang::Expr* extent : variableExtentsOf(variable->getType()))
      walk(*extent, scopeEnd);
  }
}

void Usage::findUnseen(const SourceText& text, Span body, const UserFiles& files) {
  std::set<std::string> skipped;
  tok::TokenKind previous = tok::unknown;
  for (const RawToken& token : text.tokensIn(body)) {
    const bool isField = previous == tok::period || previous == tok::arrow;
    const bool isInLambda = !token.skipped && llvm::any_of(lambdas_, [&](Span lambda) {
      return lambda.contains(token.begin);
    });
    if (token.kind == tok::raw_identifier && !isField && !isInLambda &&
        !seen_.contains(token.begin)) {
      unseen_.insert(token.text.str());
    }
    if (token.skipped && token.kind == tok::raw_identifier) skipped.insert(token.text.str());
    previous = token.kind;
  }
  for (const Directive& directive : text.directivesIn(body)) {
    if (directive.kind == Directive::Kind::EmptyMacro) {
      unseen_.insert(directive.words.begin(), directive.words.end());
    } else if (directive.kind == Directive::Kind::Pragma) {
      for (std::string& name : namesReadBy(directive)) unseen_.insert(std::move(name));
    } else if (directive.skipped && directive.keyword == "define" && !directive.words.empty()) {
      skipped.insert(directive.words[0]);
    }
  }
  unseen_.merge(files.namesBehind(skipped));
  for (const MacroUse* use : text.macroUsesIn(body)) {
    if (sources_.isInSystemHeader(use->definition->getDefinitionLoc())) continue;
    const unsigned offset = offsetOf(use->outermost);
    for (const llvm::StringRef name : freeNamesOf(*use->definition)) {
      if (lookUp(name, offset) && !seenInMacros_.contains({offset, name})) {
        unseen_.insert(name.str());
      }
    }
  }
}

const Usage::OfVariable& Usage::of(const VarDecl& variable) const {
  static const OfVariable unused;
  const auto found = variables_.find(variable.getCanonicalDecl());
  return found == variables_.end() ? unused : found->second;
}

bool Usage::isMentionedUnseen(const VarDecl& variable) const {
  return unseen_.contains(variable.getNameAsString());
}

const clang::NamedDecl* Usage::lookUp(llvm::StringRef name, unsigned offset) const {
  const clang::NamedDecl* innermost = nullptr;
  const auto [first, last] = scopes_.equal_range(name);
  for (auto entry = first; entry != last; ++entry) {
    if (entry->second.scope.contains(offset)) innermost = entry->second.decl;
  }
  return innermost;
}

}  // namespace tunectl::frontend
