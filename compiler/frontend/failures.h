#pragma once

#include <optional>
#include <span>

#include "compiler/frontend/body.h"
#include "compiler/frontend/storage.h"

namespace tunectl::frontend {

/// Whether these do nothing but test for failures, if anything.
bool onlyFails(std::span<const ir::Control> body);

/// Takes the failures out of the body, and returns the Branch that finds them beforehand; see
/// compiler/ir/failures.h. Throws Refusal, at `where`, if they depend on what the body stores.
std::optional<ir::Control> takeFailures(Body& body, Families& families,
                                        clang::SourceLocation where);

}  // namespace tunectl::frontend
