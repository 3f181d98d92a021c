// Translator: what lambdas capture.

#include <clang/AST/ASTLambda.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/core.h>

#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

bool Translator::Frame::isInLambda() const {
  return function && clang::isLambdaCallOperator(function);
}

/// For null, the object that `this` points to. Nothing where the present function is no lambda that
/// captures it.
std::optional<Place> Translator::captured(const clang::ValueDecl* variable, Where where) {
  if (!frame_.isInLambda()) return std::nullopt;
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> fields;
  clang::FieldDecl* forThis = nullptr;
  llvm::cast<clang::CXXMethodDecl>(frame_.function)->getParent()->getCaptureFields(fields, forThis);
  const clang::FieldDecl* field = variable ? fields.lookup(variable) : forThis;
  if (!field && !variable) refuse(where, "this lambda does not capture 'this'");
  if (!field) return std::nullopt;
  const Place part = member(*frame_.object, *field, where);
  const bool leadsToIt =
      variable ? field->getType()->isReferenceType() : field->getType()->isPointerType();
  return leadsToIt ? *load(part, where).place : part;
}

/// A field of a closure that was made before the region. Compilers lay closures out in their own
/// ways, so it is reached by the name of what it captures.
Place Translator::captureByName(const Place& closure, const clang::FieldDecl& field, Where where) {
  const auto& type = *llvm::cast<clang::CXXRecordDecl>(field.getParent());
  const VarDecl* holder = closure.steps.empty() ? closure.root.variable : nullptr;
  if (!holder || ownerOf(*holder) != site.function || type.getDeclContext() != site.function ||
      !type.getLambdaCallOperator()->isConst()) {
    refuse(where, "what this lambda holds cannot be read before the loops",
           "keep it in a variable of this function, and do not make it mutable");
  }
  const clang::LambdaCapture& capture = type.captures_begin()[field.getFieldIndex()];
  const auto* variable =
      capture.capturesVariable() ? dyn_cast<VarDecl>(capture.getCapturedVar()) : nullptr;
  if (capture.getCaptureKind() == clang::LCK_This) {
    const SaveAndRestore outermost(frame_, Frame());
    return holding({nullptr, thisObject(where)}, field.getType(), false, where);
  }
  if (!variable || variable->isInitCapture()) {
    refuse(capture.getLocation(), "this capture cannot be named where the loops start",
           "capture a variable by reference");
  }
  const Place home = bindingOf(*variable, where).home;
  if (capture.getCaptureKind() == clang::LCK_ByRef)
    return holding({nullptr, home}, closure.field(field).type(), false, where);
  if (!keepsValueSince(*variable, type.getLocation())) {
    refuse(capture.getLocation(),
           fmt::format("this lambda has a copy of '{}', which may have changed since", *variable),
           "make the variable const, or capture it by reference");
  }
  return home;
}

}  // namespace tunectl::frontend
