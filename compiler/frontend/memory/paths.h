#pragma once

// Places as text: for the code at a site, and for people.

#include "compiler/frontend/facts/site.h"
#include "compiler/frontend/values/place.h"
#include "compiler/frontend/values/symbols.h"

namespace tunectl::frontend {

/// For a variable that is declared before the site, or for what such a reference refers to.
Place outerPlaceOf(const Site& site, const VarDecl& variable, const std::string& text);

/// An lvalue for the first `length` steps; indices from step `zeroFrom` on are written as 0. Parts
/// of a class that the site cannot name are reached by their offsets.
std::string textOfPath(const Site& site, Symbols& symbols, const Place& place, size_t length,
                       size_t zeroFrom);
/// The same for a message, without the insides of the library's classes.
std::string describePath(const Place& place, size_t length);

/// The variable or field that the first `length` steps end in, the library's own aside.
const clang::DeclaratorDecl* declarationAt(const Place& place, size_t length);
std::string shownNameAt(const Place& place, size_t length);
/// What recipes call the array that holds the place.
std::string arrayNameOf(const Place& place);
/// Of the field that a step selects, in the struct or class before it.
int64_t offsetOfStep(const Place& place, size_t step);

}  // namespace tunectl::frontend
