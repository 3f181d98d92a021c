#pragma once

// Finds the rows in flat subscripts such as `(i * ny + j) * nz + k`. Whatever is guessed here, a
// subscript equals the sum of its parts times their strides.

#include <optional>
#include <span>

#include "compiler/frontend/values/body.h"
#include "compiler/frontend/values/normal_form.h"

namespace tunectl::frontend {

/// One subscript of one access, or a part of it.
struct Subscript {
  Polynomial value;
  const Access* access;

  bool varies() const;
  /// Over the loops around it; nothing where their bounds are not plain.
  std::optional<Polynomial> lowest() const;
  std::optional<Polynomial> highest() const;
};

/// What one stride multiplies in each access.
struct Level {
  Polynomial stride;
  std::vector<Subscript> parts;
};

std::vector<Subscript> subscriptsAt(std::span<const Access> accesses, size_t dimension);

/// Outermost first; the last has stride 1.
std::vector<Level> levelsOf(const std::vector<Subscript>& subscripts);

/// Whether it is below zero wherever all symbols are large.
bool isNegative(const Polynomial& invariant);
Polynomial withoutConstant(const Polynomial& polynomial);

}  // namespace tunectl::frontend
