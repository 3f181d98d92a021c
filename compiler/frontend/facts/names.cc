#include "compiler/frontend/facts/names.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include "compiler/frontend/facts/classes.h"

namespace tunectl::frontend {
namespace {

clang::PrintingPolicy policyOf(const clang::ASTContext& context) {
  clang::PrintingPolicy policy = context.getPrintingPolicy();
  policy.SuppressUnwrittenScope = true;
  policy.AnonymousTagLocations = false;
  policy.SplitTemplateClosers = false;
  return policy;
}

std::string dense(llvm::StringRef text) {
  std::string rest = text.str();
  std::erase(rest, ' ');
  return rest;
}

/// Without what stands in angle brackets.
std::string withoutArguments(llvm::StringRef name) {
  std::string rest;
  int depth = 0;
  for (const char c : name) {
    depth += c == '<' ? 1 : 0;
    if (depth == 0) rest += c;
    depth -= c == '>' && depth > 0 ? 1 : 0;
  }
  return rest;
}

bool endsInScopes(llvm::StringRef name, llvm::StringRef ending) {
  return name.consume_back(ending) && (name.empty() || name.ends_with("::"));
}

}  // namespace

std::string spellingOf(QualType type, const clang::ASTContext& context,
                       const std::string& declared) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  type.getCanonicalType().print(stream, policyOf(context), declared);
  return text;
}

std::string spellingOf(const clang::TemplateArgument& argument, const clang::ASTContext& context) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  argument.print(policyOf(context), stream, /*IncludeType=*/false);
  return text;
}

std::string writtenNameOf(const clang::NamedDecl& decl) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  decl.getNameForDiagnostic(stream, policyOf(decl.getASTContext()), /*Qualified=*/true);
  return text;
}

std::string signatureOf(const FunctionDecl& function) {
  std::vector<std::string> types;
  for (const clang::ParmVarDecl* parameter : function.parameters())
    types.push_back(spellingOf(parameter->getType(), function.getASTContext()));
  const auto* method = dyn_cast<clang::CXXMethodDecl>(&function);
  return fmt::format("({}){}", fmt::join(types, ", "), method && method->isConst() ? " const" : "");
}

bool abbreviates(llvm::StringRef given, llvm::StringRef name) {
  given.consume_front("::");
  const std::string wanted = dense(given);
  const size_t call = name.rfind("operator()");
  const size_t signature = name.find('(', call == llvm::StringRef::npos ? 0 : call + 10);
  return llvm::any_of(std::array{name, name.substr(0, signature)}, [&](llvm::StringRef form) {
    return endsInScopes(dense(form), wanted) || endsInScopes(dense(withoutArguments(form)), wanted);
  });
}

std::string plainNameOf(const clang::NamedDecl& decl) {
  llvm::StringRef name = nameOf(decl);
  if (!decl.isImplicit() && !isOfLibrary(decl)) return name.str();
  name = name.ltrim('_');
  name.consume_front("M_");
  const bool isFree = !name.empty() && !llvm::isDigit(name[0]) &&
                      decl.getASTContext().Idents.get(name).getTokenID() == clang::tok::identifier;
  return (isFree ? name : nameOf(decl)).str();
}

std::string lengthNameOf(const std::string& container, int depth) {
  if (depth > 1) return fmt::format("{}.row{}_size", container, depth);
  return container + (depth == 0 ? ".size" : ".row_size");
}

std::string containerNameOf(const clang::ValueDecl& decl) {
  const auto* alias = dyn_cast<VarDecl>(&decl);
  if (!alias || !alias->isLocalVarDecl() || !alias->getType()->isReferenceType() ||
      !alias->hasInit())
    return decl.getNameAsString();
  const clang::ValueDecl* referent = declarationOf(*alias->getInit());
  return referent && referent != alias ? containerNameOf(*referent) : decl.getNameAsString();
}

std::optional<std::string> lengthNameOf(const clang::Expr& expr) {
  const auto* call = dyn_cast<clang::CallExpr>(expr.IgnoreParenCasts());
  const FunctionDecl* callee = calleeOf(call);
  if (!callee || !isOfLibrary(*callee) ||
      !(nameOf(*callee) == "size" || nameOf(*callee) == "ssize"))
    return std::nullopt;
  const clang::Expr* object = objectOf(*call);
  if (!object && call->getNumArgs() == 1) object = call->getArg(0);
  for (int depth = 0; object; ++depth) {
    if (const clang::ValueDecl* container = declarationOf(*object))
      return lengthNameOf(containerNameOf(*container), depth);
    const auto* row = dyn_cast<clang::CallExpr>(object->IgnoreParenImpCasts());
    object = calleeOf(row) && isOfLibrary(*calleeOf(row)) ? objectOf(*row) : nullptr;
  }
  return std::nullopt;
}

const clang::Expr* resultOfGetter(const clang::Expr& expr) {
  const FunctionDecl* callee = calleeOf(expr.IgnoreParenCasts());
  if (!callee || !isa<clang::CXXMethodDecl>(callee) || !callee->param_empty()) return nullptr;
  const auto* body = dyn_cast_or_null<clang::CompoundStmt>(callee->getBody());
  const auto* exit =
      body && body->size() == 1 ? dyn_cast<clang::ReturnStmt>(body->body_front()) : nullptr;
  return exit ? exit->getRetValue() : nullptr;
}

std::vector<std::pair<const clang::NamedDecl*, clang::TemplateArgument>> templateArgumentsOf(
    const FunctionDecl& function) {
  const FunctionDecl* pattern = function.getTemplateInstantiationPattern();
  if (!pattern) return {};
  std::vector<std::pair<const clang::TemplateParameterList*, const clang::TemplateArgumentList*>>
      levels;
  // A friend that is defined in a class belongs to the namespace, but sees the class's parameters.
  const clang::DeclContext* innermost =
      isa<clang::CXXMethodDecl>(function) ? function.getParent() : function.getLexicalParent();
  for (const clang::DeclContext* scope = innermost; scope; scope = scope->getParent()) {
    const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(scope);
    const clang::CXXRecordDecl* origin =
        instance ? instance->getTemplateInstantiationPattern() : nullptr;
    if (origin) {
      levels.emplace(levels.begin(), origin->getDescribedTemplateParams(),
                     &instance->getTemplateInstantiationArgs());
    }
  }
  // Outside its class, a definition names the class's parameters anew.
  if (pattern->getNumTemplateParameterLists() == levels.size()) {
    for (unsigned i = 0; i < levels.size(); ++i)
      levels[i].first = pattern->getTemplateParameterList(i);
  }
  if (pattern->getDescribedTemplateParams())
    levels.emplace_back(pattern->getDescribedTemplateParams(),
                        function.getTemplateSpecializationArgs());

  std::vector<std::pair<const clang::NamedDecl*, clang::TemplateArgument>> arguments;
  for (const auto& [parameters, values] : levels) {
    for (unsigned i = 0; i < values->size(); ++i)
      arguments.emplace_back(parameters->getParam(i), values->get(i));
  }
  return arguments;
}

}  // namespace tunectl::frontend
