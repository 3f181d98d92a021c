#include "compiler/frontend/facts/scope.h"

#include <clang/AST/DeclTemplate.h>

#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/names.h"

namespace tunectl::frontend {
namespace {

bool isAccessibleAt(const Site& site, const clang::Decl& member) {
  return member.getAccess() == clang::AS_public || member.getAccess() == clang::AS_none ||
         member.getDeclContext()->Encloses(site.function);
}

bool isDeclaredBefore(const Site& site, const clang::Decl& decl) {
  return llvm::any_of(decl.redecls(), [&](const clang::Decl* one) {
    // A method sees all of its class.
    return one->getLocation().isInvalid() ||
           site.program.precedes(one->getLocation(), site.place) ||
           (decl.getDeclContext()->isRecord() && decl.getDeclContext()->Encloses(site.function));
  });
}

bool canSpellAt(const Site& site, const clang::TemplateArgument& argument) {
  using Argument = clang::TemplateArgument;
  if (argument.getKind() == Argument::Pack) {
    return llvm::all_of(argument.pack_elements(),
                        [&](const Argument& one) { return canSpellAt(site, one); });
  }
  if (argument.getKind() == Argument::Integral) return canSpellAt(site, argument.getIntegralType());
  return argument.getKind() == Argument::Type && frontend::canSpellAt(site, argument.getAsType());
}

}  // namespace

std::optional<std::string> qualifiedNameAt(const Site& site, const clang::NamedDecl& decl) {
  if (nameOf(decl).empty() || site.macro(nameOf(decl)) || !isAccessibleAt(site, decl) ||
      !isDeclaredBefore(site, decl) || decl.isLocalExternDecl() ||
      isa<clang::ClassTemplateSpecializationDecl, clang::VarTemplateSpecializationDecl>(decl)) {
    return std::nullopt;
  }
  const clang::DeclContext* scope = decl.getDeclContext();
  while (
      scope->isTransparentContext() || scope->isInlineNamespace() ||
      (scope->isNamespace() && llvm::cast<clang::NamespaceDecl>(scope)->isAnonymousNamespace())) {
    // The enumerators of a private enumeration are private.
    if (isa<clang::EnumDecl>(scope) && !isAccessibleAt(site, *llvm::cast<clang::Decl>(scope)))
      return std::nullopt;
    scope = scope->getParent();
  }
  if (scope->isTranslationUnit()) return "::" + decl.getNameAsString();
  if (!isa<clang::NamespaceDecl, clang::TagDecl>(scope)) return std::nullopt;
  const auto outer = qualifiedNameAt(site, *llvm::cast<clang::NamedDecl>(scope));
  return outer ? std::optional(*outer + "::" + decl.getNameAsString()) : std::nullopt;
}

bool canSpellAt(const Site& site, QualType type) {
  type = type.getCanonicalType();
  if (const QualType inner = innerTypeOf(type); !inner.isNull()) return canSpellAt(site, inner);
  const clang::TagDecl* tag = type->getAsTagDecl();
  if (!tag) return type->isBuiltinType() || type->isAnyComplexType();
  const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(tag);
  if (!instance) return qualifiedNameAt(site, *tag).has_value();
  return qualifiedNameAt(site, *instance->getSpecializedTemplate()) &&
         llvm::all_of(instance->getTemplateArgs().asArray(),
                      [&](const clang::TemplateArgument& one) { return canSpellAt(site, one); });
}

bool canSelectAt(const Site& site, const clang::RecordDecl& whole, const clang::FieldDecl& field) {
  if (isOfLibrary(field) || field.getType()->isReferenceType() || site.macro(nameOf(field)) ||
      !isAccessibleAt(site, field)) {
    return false;
  }
  if (clang::declaresSameEntity(&whole, field.getParent())) return true;
  // A name in a derived class hides a base's, and one in two bases is ambiguous.
  const auto& derived = llvm::cast<clang::CXXRecordDecl>(whole);
  if (!whole.lookup(field.getDeclName()).empty() || derived.getNumBases() != 1) return false;
  const clang::CXXBaseSpecifier& base = *derived.bases_begin();
  return base.getAccessSpecifier() == clang::AS_public &&
         canSelectAt(site, *base.getType()->getAsRecordDecl(), field);
}

std::string instanceTestOf(const Site& site) {
  const clang::ASTContext& context = site.program.context;
  std::vector<std::string> tests;
  const auto requireType = [&](const std::string& written, QualType type) {
    if (!canSpellAt(site, type)) {
      refuse(site.function->getLocation(),
             fmt::format("this instance cannot be told from the template's others, since '{}' "
                         "cannot be named here",
                         spellingOf(type, context)),
             "declare the type above the template, or tune the function that calls it");
    }
    tests.push_back(fmt::format("TUNECTL_SAME({}, {})", written, spellingOf(type, context)));
  };
  bool hasUnnamed = false;
  for (const auto& [parameter, argument] : templateArgumentsOf(*site.function)) {
    const std::string name = nameOf(*parameter).str();
    if (argument.getKind() == clang::TemplateArgument::Pack ||
        !(argument.getKind() == clang::TemplateArgument::Type ||
          argument.getKind() == clang::TemplateArgument::Integral || name.empty())) {
      refuse(parameter->getLocation(), "this kind of template parameter is not supported",
             "tune the function that calls it");
    }
    if (name.empty() || parameter->isImplicit()) {
      hasUnnamed = true;
    } else if (argument.getKind() == clang::TemplateArgument::Type) {
      requireType(name, argument.getAsType());
    } else {
      tests.push_back(
          fmt::format("(long)({}) == {}", name, argument.getAsIntegral().getExtValue()));
      if (llvm::cast<clang::ValueDecl>(parameter)->getType()->isDependentType())
        requireType(fmt::format("decltype({})", name), argument.getIntegralType());
    }
  }
  // As for `auto &a`.
  for (const clang::ParmVarDecl* parameter : site.function->parameters()) {
    if (hasUnnamed && site.sees(*parameter))
      requireType(fmt::format("decltype({})", *parameter), parameter->getType());
  }
  return fmt::to_string(fmt::join(tests, " && "));
}

}  // namespace tunectl::frontend
