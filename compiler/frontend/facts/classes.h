#pragma once

// What a class of C++ is made of. A struct of C is one without bases or methods.

#include <clang/AST/DeclCXX.h>

#include "compiler/frontend/facts/syntax.h"

namespace tunectl::frontend {

/// Whether the system's headers declare it.
bool isOfLibrary(const clang::Decl& decl);
/// Whether it is `std::name`, or an instance of that.
bool isStandard(const clang::NamedDecl* decl, llvm::StringRef name);
/// A `std::vector` that is just three pointers: to its start, its end and the end of its room.
bool isPlainVector(QualType type);

/// That, or another of the library's containers that starts with pointers to its start and end.
bool hasEndPointer(QualType type);
/// Whether it is among the insides of a class of the library, which users do not name.
bool isHidden(const clang::FieldDecl& field);
/// Whether it is the hidden length of a container, such as a span's.
bool isHiddenLength(const clang::FieldDecl& field);
/// Whether objects of the class are used as arrays are.
bool isSubscriptable(const clang::RecordDecl& record);

/// Its bases' fields first, but for those of virtual bases.
std::vector<const clang::FieldDecl*> fieldsOf(const clang::RecordDecl& record);
/// In bytes. Nothing where a virtual base holds the field, or several bases do.
std::optional<int64_t> offsetIn(const clang::RecordDecl& whole, const clang::FieldDecl& field);
/// Whether an object of the first type is one of the second, or has one among its parts.
bool holds(QualType whole, QualType part);

/// Whether destroying an object of the type does nothing.
bool hasIdleDestructor(QualType type);
/// Whether `std::swap` on two objects of the type just exchanges their bytes.
bool swapsBytes(QualType type);

/// Whether the function returns a constant reference to one of several numbers, as `std::min` does.
bool choosesReference(const FunctionDecl& function);

}  // namespace tunectl::frontend
