#include "compiler/frontend/source/definitions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/SetVector.h>

namespace tunectl::frontend {
namespace {

using llvm::dyn_cast;

/// With the element's declaration in front. Its braces are the body's, or else its ends.
clang::Stmt* bodyOf(clang::CXXForRangeStmt& loop, clang::ASTContext& context) {
  llvm::SmallVector<clang::Stmt*> statements = {loop.getLoopVarStmt()};
  clang::Stmt* body = loop.getBody();
  clang::SourceLocation end = body->getEndLoc();
  if (auto* block = dyn_cast<clang::CompoundStmt>(body)) {
    llvm::append_range(statements, block->body());
  } else {
    statements.push_back(body);
    const auto next =
        clang::Lexer::findNextToken(end, context.getSourceManager(), context.getLangOpts());
    if (next && next->is(clang::tok::semi)) end = next->getLocation();
  }
  return clang::CompoundStmt::Create(context, statements, {}, body->getBeginLoc(), end);
}

clang::Stmt* plainLoopFor(clang::CXXForRangeStmt& loop, clang::ASTContext& context) {
  llvm::SmallVector<clang::Decl*> declarations;
  if (auto* own = llvm::cast_or_null<clang::DeclStmt>(loop.getInit()))
    llvm::append_range(declarations, own->decls());
  for (clang::DeclStmt* one : {loop.getRangeStmt(), loop.getBeginStmt(), loop.getEndStmt()})
    declarations.push_back(one->getSingleDecl());
  auto* init = new (context) clang::DeclStmt(
      clang::DeclGroupRef::Create(context, declarations.data(), declarations.size()),
      loop.getColonLoc(), loop.getRParenLoc());
  return new (context)
      clang::ForStmt(context, init, loop.getCond(), nullptr, loop.getInc(), bodyOf(loop, context),
                     loop.getForLoc(), loop.getForLoc(), loop.getRParenLoc());
}

struct Collector {
  clang::ASTContext& context;
  llvm::SetVector<const clang::FunctionDecl*> found;
  llvm::DenseSet<const clang::Decl*> seen;

  void visit(clang::Decl* decl) {
    if (decl == nullptr || !seen.insert(decl).second) return;
    if (auto* family = dyn_cast<clang::FunctionTemplateDecl>(decl)) {
      for (clang::FunctionDecl* one : family->specializations()) visit(one->getDefinition());
    } else if (auto* classes = dyn_cast<clang::ClassTemplateDecl>(decl)) {
      for (clang::Decl* one : classes->specializations()) visit(one);
    } else if (auto* befriended = dyn_cast<clang::FriendDecl>(decl)) {
      visit(befriended->getFriendDecl());
    } else if (auto* scope = dyn_cast<clang::DeclContext>(decl)) {
      if (scope->isDependentContext()) return;
      if (auto* function = dyn_cast<clang::FunctionDecl>(decl)) visitFunction(*function);
      for (clang::Decl* inner : scope->decls()) visit(inner);
    }
  }

  void visitFunction(clang::FunctionDecl& function) {
    if (!function.doesThisDeclarationHaveABody() || function.getBody() == nullptr) return;
    if (!function.isDefaulted() &&
        !context.getSourceManager().isInSystemHeader(function.getBody()->getBeginLoc())) {
      found.insert(&function);
    }
    if (!context.getLangOpts().CPlusPlus) return;
    for (llvm::SmallVector<clang::Stmt*> pending = {function.getBody()}; !pending.empty();) {
      clang::Stmt* parent = pending.pop_back_val();
      if (auto* lambda = dyn_cast<clang::LambdaExpr>(parent)) {
        visit(lambda->getLambdaClass());
        continue;
      }
      for (clang::Stmt*& child : parent->children()) {
        auto* loop = llvm::dyn_cast_or_null<clang::CXXForRangeStmt>(child);
        if (loop && (!loop->getInit() || llvm::isa<clang::DeclStmt>(loop->getInit())))
          child = plainLoopFor(*loop, context);
        if (child) pending.push_back(child);
      }
    }
  }
};

}  // namespace

std::vector<const clang::FunctionDecl*> prepareDefinitions(clang::ASTContext& context) {
  Collector collector{context};
  collector.visit(context.getTranslationUnitDecl());
  std::vector<const clang::FunctionDecl*> found(collector.found.begin(), collector.found.end());
  const clang::SourceManager& sources = context.getSourceManager();
  std::ranges::sort(found, [&](const clang::FunctionDecl* a, const clang::FunctionDecl* b) {
    // Instances of a template share their place.
    if (a->getBody()->getBeginLoc() == b->getBody()->getBeginLoc()) return a->getID() < b->getID();
    return sources.isBeforeInTranslationUnit(sources.getExpansionLoc(a->getBody()->getBeginLoc()),
                                             sources.getExpansionLoc(b->getBody()->getBeginLoc()));
  });
  return found;
}

}  // namespace tunectl::frontend
