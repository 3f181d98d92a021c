#include "compiler/frontend/facts/classes.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/RecordLayout.h>

namespace tunectl::frontend {
namespace {

std::vector<const clang::CXXRecordDecl*> plainBasesOf(const clang::RecordDecl& record) {
  std::vector<const clang::CXXRecordDecl*> bases;
  if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(&record)) {
    for (const clang::CXXBaseSpecifier& base : derived->bases()) {
      if (!base.isVirtual()) bases.push_back(base.getType()->getAsCXXRecordDecl());
    }
  }
  return bases;
}

/// The types of its own fields, and its bases.
std::vector<QualType> partTypesOf(const clang::CXXRecordDecl& record) {
  std::vector<QualType> types;
  for (const clang::CXXBaseSpecifier& base : record.bases()) types.push_back(base.getType());
  for (const clang::FieldDecl* field : record.fields()) types.push_back(field->getType());
  return types;
}

const clang::CXXRecordDecl* classOf(QualType type) {
  const clang::CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  return record ? record->getDefinition() : nullptr;
}

bool hasStandardArgument(const clang::CXXRecordDecl& record, unsigned index, llvm::StringRef name) {
  const auto* instance = dyn_cast<clang::ClassTemplateSpecializationDecl>(&record);
  return instance && index < instance->getTemplateArgs().size() &&
         isStandard(instance->getTemplateArgs()[index].getAsType()->getAsRecordDecl(), name);
}

}  // namespace

bool isOfLibrary(const clang::Decl& decl) {
  return decl.getASTContext().getSourceManager().isInSystemHeader(decl.getLocation());
}

bool isStandard(const clang::NamedDecl* decl, llvm::StringRef name) {
  return decl && nameOf(*decl) == name && decl->isInStdNamespace();
}

bool isPlainVector(QualType type) {
  constexpr int64_t kBits = 3 * 64;
  const clang::CXXRecordDecl* record = type->isRecordType() ? classOf(type) : nullptr;
  return isStandard(record, "vector") && record->getASTContext().getTypeSize(type) == kBits &&
         !llvm::cast<clang::ClassTemplateSpecializationDecl>(record)
              ->getTemplateArgs()[0]
              .getAsType()
              ->isBooleanType();
}

bool hasEndPointer(QualType type) {
  const clang::CXXRecordDecl* record = type->isRecordType() ? classOf(type) : nullptr;
  return isPlainVector(type) ||
         (isStandard(record, "valarray") && fieldsOf(*record).at(0)->getType()->isPointerType());
}

bool isHidden(const clang::FieldDecl& field) {
  return isa<clang::CXXRecordDecl>(field.getParent()) && isOfLibrary(field) &&
         nameOf(field).starts_with('_');
}

bool isHiddenLength(const clang::FieldDecl& field) {
  return isHidden(field) && field.getType()->isIntegerType() &&
         (nameOf(field).contains("size") || nameOf(field).contains("extent"));
}

bool isSubscriptable(const clang::RecordDecl& record) {
  const clang::ASTContext& context = record.getASTContext();
  return llvm::any_of(std::array{clang::OO_Call, clang::OO_Subscript}, [&](auto token) {
    return !record.lookup(context.DeclarationNames.getCXXOperatorName(token)).empty();
  });
}

std::vector<const clang::FieldDecl*> fieldsOf(const clang::RecordDecl& record) {
  std::vector<const clang::FieldDecl*> fields;
  for (const clang::CXXRecordDecl* base : plainBasesOf(record))
    llvm::append_range(fields, fieldsOf(*base));
  llvm::append_range(fields, record.fields());
  return fields;
}

std::optional<int64_t> offsetIn(const clang::RecordDecl& whole, const clang::FieldDecl& field) {
  const clang::ASTContext& context = whole.getASTContext();
  if (clang::declaresSameEntity(&whole, field.getParent()))
    return context.getFieldOffset(&field) / 8;
  if (llvm::count(fieldsOf(whole), &field) != 1) return std::nullopt;
  for (const clang::CXXRecordDecl* base : plainBasesOf(whole)) {
    if (const auto inner = offsetIn(*base, field))
      return context.getASTRecordLayout(&whole).getBaseClassOffset(base).getQuantity() + *inner;
  }
  return std::nullopt;
}

bool holds(QualType whole, QualType part) {
  const auto bare = [](QualType type) {
    return type->getBaseElementTypeUnsafe()->getCanonicalTypeUnqualified();
  };
  const clang::CXXRecordDecl* record = classOf(whole);
  return bare(whole) == bare(part) ||
         (record &&
          llvm::any_of(partTypesOf(*record), [&](QualType one) { return holds(one, part); }));
}

bool hasIdleDestructor(QualType type) {
  const clang::CXXRecordDecl* record = classOf(type);
  if (!record || record->hasTrivialDestructor()) return true;
  const clang::CXXDestructorDecl* destructor = record->getDestructor();
  return destructor && (destructor->isDefaulted() || destructor->hasTrivialBody()) &&
         llvm::all_of(partTypesOf(*record), hasIdleDestructor);
}

bool swapsBytes(QualType type) {
  const clang::CXXRecordDecl* record = classOf(type);
  if (!record) return !type->isReferenceType() && !type.isVolatileQualified();
  if (isPlainVector(type)) return hasStandardArgument(*record, 1, "allocator");
  if (isStandard(record, "unique_ptr")) return hasStandardArgument(*record, 1, "default_delete");
  if (isStandard(record, "valarray")) return true;
  const auto isOwn = [](const clang::CXXMethodDecl* method) {
    const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(method);
    return !method->isDefaulted() &&
           (isa<clang::CXXDestructorDecl>(method) || method->isCopyAssignmentOperator() ||
            method->isMoveAssignmentOperator() ||
            (constructor && constructor->isCopyOrMoveConstructor()));
  };
  const auto isTemplate = [](const clang::Decl* member) {
    const auto* family = dyn_cast<clang::FunctionTemplateDecl>(member);
    return family && (family->getTemplatedDecl()->getOverloadedOperator() == clang::OO_Equal ||
                      isa<clang::CXXConstructorDecl>(family->getTemplatedDecl()));
  };
  // One that cannot be moved is copied, and its vectors then stay where they are.
  const bool moves = record->isTriviallyCopyable() ||
                     (record->hasMoveConstructor() && record->hasMoveAssignment());
  return moves && !record->isDynamicClass() && llvm::none_of(record->methods(), isOwn) &&
         llvm::none_of(record->decls(), isTemplate) &&
         llvm::all_of(partTypesOf(*record), swapsBytes);
}

bool choosesReference(const FunctionDecl& function) {
  const QualType result = function.getReturnType();
  if (!result->isReferenceType() || !result->getPointeeType()->isArithmeticType()) return false;
  int ways = 0;
  bool repeats = false;
  walk(function.getBody(), [&](const clang::Stmt& stmt) {
    repeats |= loopPartsOf(stmt) && !runsOnce(stmt);
    const auto* exit = dyn_cast<clang::ReturnStmt>(&stmt);
    if (!exit || !exit->getRetValue()) return;
    const clang::Expr* value = exit->getRetValue()->IgnoreParenImpCasts();
    ways += isa<clang::ConditionalOperator>(value) || isStandardChoice(value) ? 2 : 1;
  });
  return ways > 1 && !repeats;
}

}  // namespace tunectl::frontend
