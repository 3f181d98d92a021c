#include "compiler/frontend/facts/uses.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/RecursiveASTVisitor.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>

namespace tunectl::frontend {
namespace {

const clang::NamedDecl* definingDeclarationOf(const clang::NamedDecl* declaration) {
  const clang::NamedDecl* definition = nullptr;
  if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration)) {
    definition = function->getDefinition();
  } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration)) {
    definition = variable->getDefinition();
    if (!definition) definition = const_cast<clang::VarDecl*>(variable)->getActingDefinition();
  } else if (const auto* tag = llvm::dyn_cast<clang::TagDecl>(declaration)) {
    definition = tag->getDefinition();
  } else if (llvm::isa<clang::EnumConstantDecl>(declaration)) {
    definition = llvm::cast<clang::EnumDecl>(declaration->getDeclContext());
  }
  return definition ? definition : declaration;
}

class UseFinder : public clang::RecursiveASTVisitor<UseFinder> {
 public:
  UseFinder(const clang::ASTContext& context, clang::SourceLocation start)
      : sources_(context.getSourceManager()),
        ownFile_(fileOf(start)),
        isCpp_(context.getLangOpts().CPlusPlus) {}

  /// Such as default arguments, and the range of a loop.
  bool shouldVisitImplicitCode() const { return isCpp_; }

  bool VisitDeclRefExpr(clang::DeclRefExpr* reference) { return refer(reference->getDecl()); }
  bool VisitTypedefTypeLoc(clang::TypedefTypeLoc type) { return refer(type.getTypedefNameDecl()); }
  bool VisitTagTypeLoc(clang::TagTypeLoc type) { return refer(type.getDecl()); }
  bool VisitTemplateSpecializationTypeLoc(clang::TemplateSpecializationTypeLoc type) {
    const clang::TemplateDecl* family = type.getTypePtr()->getTemplateName().getAsTemplateDecl();
    return !family || !family->getTemplatedDecl() || refer(family->getTemplatedDecl());
  }
  bool VisitUsingTypeLoc(clang::UsingTypeLoc type) {
    return refer(type.getFoundDecl()->getTargetDecl());
  }
  bool VisitMemberExpr(clang::MemberExpr* member) {
    return llvm::isa<clang::FieldDecl>(member->getMemberDecl()) || refer(member->getMemberDecl());
  }
  bool VisitCXXConstructExpr(clang::CXXConstructExpr* made) {
    return refer(made->getConstructor());
  }
  bool VisitStmt(clang::Stmt* statement) { return noteFile(statement->getBeginLoc()); }

  bool VisitExpr(clang::Expr* expr) {
    const clang::QualType type = expr->getType();
    if (type.isNull()) return true;
    uses.hasFloatingPoint |= type->hasFloatingRepresentation();
    uses.hasHalfPrecision |= type->isFloat16Type() || type->isBFloat16Type();
    uses.hasDoubleConstant |= llvm::isa<clang::FloatingLiteral>(expr) &&
                              type->isSpecificBuiltinType(clang::BuiltinType::Double);
    return true;
  }

  bool VisitValueDecl(clang::ValueDecl* member) {
    uses.members.push_back(member);
    return noteFile(member->getLocation());
  }

  Uses uses;

 private:
  clang::FileID fileOf(clang::SourceLocation place) const {
    return sources_.getFileID(sources_.getExpansionLoc(place));
  }

  bool refer(const clang::NamedDecl* declaration) {
    if (declaration->getParentFunctionOrMethod() == nullptr || declaration->isLocalExternDecl()) {
      uses.declarations.push_back(definingDeclarationOf(declaration));
    } else {
      uses.locals.push_back(declaration);
    }
    return true;
  }

  bool noteFile(clang::SourceLocation place) {
    const clang::FileID file = fileOf(place);
    if (file.isValid() && file != ownFile_ && std::ranges::count(uses.files, file) == 0) {
      uses.files.push_back(file);
    }
    return true;
  }

  const clang::SourceManager& sources_;
  clang::FileID ownFile_;
  bool isCpp_;
};

}  // namespace

Uses usesOf(const clang::NamedDecl& declaration) {
  UseFinder finder(declaration.getASTContext(), declaration.getBeginLoc());
  finder.TraverseDecl(const_cast<clang::NamedDecl*>(&declaration));
  return std::move(finder.uses);
}

Uses usesOf(const clang::TypeSourceInfo& type, const clang::ASTContext& context) {
  UseFinder finder(context, type.getTypeLoc().getBeginLoc());
  finder.TraverseTypeLoc(type.getTypeLoc());
  return std::move(finder.uses);
}

Uses usesOf(const clang::Stmt& stmt, const clang::ASTContext& context) {
  UseFinder finder(context, stmt.getBeginLoc());
  finder.TraverseStmt(const_cast<clang::Stmt*>(&stmt));
  return std::move(finder.uses);
}

}  // namespace tunectl::frontend
