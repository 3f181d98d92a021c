#pragma once

// The passes that make a region of a translation. region.cc has their order.

#include <optional>

#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

using Names = std::set<std::string>;

/// What becomes of a loop on data that stores nothing that is needed.
enum class IdleLoops : uint8_t { Stay, Go };

/// Removes the stores to scalars that nothing needs, and the control flow that this leaves empty.
/// Takes the scalars that are read after the body, and returns those whose earlier value matters.
Names removeDeadStores(Body& body, const Names& liveAfter, IdleLoops idle = IdleLoops::Stay);

/// Splits each temporary array that has only constant subscripts into scalars.
void splitSmallArrays(Body& body, Families& families);

/// Keeps the stores that the region or the code after it needs, and settles which variables are
/// live afterwards and which are temporaries.
void settleLifetimes(Translation& translation, const Site& site, Families& families);

/// Bounds the subscripts from data of constant tables and the region's own arrays by their extents.
/// One that each iteration fills before it reads becomes that iteration's own.
void boundLocalSubscripts(Body& body, Families& families);

/// Bounds each subscript from a temporary that is given only iterators and numbers, as the place of
/// a minimum is.
void boundChosenSubscripts(Body& body, const Families& families);

/// Gives an array that a loop declares one copy for each iteration.
void expandPrivateArrays(Body& body, Families& families);

/// Takes the failures out of the body, and returns the Branch that finds them beforehand; see
/// compiler/ir/failures.h. Throws Refusal, at `where`, if they depend on what the body stores.
std::optional<Control> takeFailures(Body& body, Families& families, SourceLocation where);

/// Makes a nest of each loop that runs over all the elements of an array that other loops visit by
/// rows: `for (k = 0; k < n * m; k++) a[k]` beside `a[i * m + j]`.
void nestFlatLoops(Body& body, Symbols& symbols);

/// Gives every array one subscript for each stride that its accesses show, and sets its strides.
/// In an array that is written, distinct subscripts must mean distinct elements: the assumptions
/// that this takes are wrapped around them. Throws Refusal where those are bound to fail.
void settleSubscripts(Body& body, Families& families, Symbols& symbols);

/// Lists the arrays and symbols that the region's body uses, and gives them and the iterators their
/// final names. Returns what each of them was called before.
std::map<std::string, std::string> declareNames(ir::Region& region, const Families& families,
                                                Symbols& symbols);

}  // namespace tunectl::frontend
