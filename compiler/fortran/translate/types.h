#pragma once

// Fortran's types and constants, as C and as Fortran write them.

#include <set>
#include <string>
#include <vector>

#include "compiler/fortran/translate/tree.h"

namespace tunectl::fortran {

Type makeType(Type::Category category, int kind);
bool areSame(const Type& one, const Type& other);
bool isPlainRecord(const Tree& tree, const Type& type);

/// Refuses any other.
void requireTypeOfC(const Tree& tree, const Type& type);
/// For a complex number, that of its parts.
std::string spelledInC(const Tree& tree, const Type& type);
/// What C must have declared for the type, in order. Adds those that the list lacks.
void addDeclarationsInC(const Tree& tree, const Type& type, std::vector<std::string>& declarations);

std::string spelledInFortran(const Tree& tree, const Type& type);
void addDeclarationsInFortran(const Tree& tree, const Type& type,
                              std::vector<std::string>& declarations);
/// As `iso_c_binding` names it; empty if that does not.
std::string interoperableType(const Type& type);

/// A component's name in both.
std::string fieldNameOf(const Symbol& component);
/// The lower and upper bound of each dimension, where all are constants.
std::vector<std::pair<int64_t, int64_t>> fixedShapeOf(const Tree& tree, const Symbol& symbol);

/// Each number, which for a complex one is each part.
std::vector<std::string> numbersInC(const tree::Constant& value, const Type& type);
/// Each element.
std::vector<std::string> elementsInFortran(const tree::Constant& value, const Type& type);

}  // namespace tunectl::fortran
