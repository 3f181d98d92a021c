#pragma once

// What the text at a site in C++ can name.

#include "compiler/frontend/facts/site.h"

namespace tunectl::frontend {

/// `::ns::name`, for what no function declares. Nothing where it is declared later, is private, or
/// is part of a template.
std::optional<std::string> qualifiedNameAt(const Site& site, const clang::NamedDecl& decl);
/// Whether `spellingOf` means the type there.
bool canSpellAt(const Site& site, QualType type);
/// Whether `.name` on an object of the class means the field there.
bool canSelectAt(const Site& site, const clang::RecordDecl& whole, const clang::FieldDecl& field);

/// A condition that holds in this instance of the function's template alone; empty for a function
/// that is none. Throws Refusal where the site cannot tell.
std::string instanceTestOf(const Site& site);

}  // namespace tunectl::frontend
