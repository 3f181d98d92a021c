#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compiler/harness/inputs.h"

namespace tunectl::harness {

/// What `--size` or `--set` names: `n`, `grid.n`, `grid->n`, `w[1][2]`, `body[0].mass`.
struct Selector {
  std::vector<std::string> names;
  std::vector<int64_t> subscripts;  ///< With none, it names every element.

  /// Nothing if the text has another form.
  static std::optional<Selector> parse(const std::string& text);

  /// Whether the cell is a number whose names end in these, and which takes that many subscripts:
  /// those of the fixed arrays around it, with or without those of its buffer.
  bool selects(const Buffer& buffer, const Cell& cell) const;
};

/// A fixed value for some of the inputs.
struct Assignment {
  Selector selector;
  long double value;  ///< Holds any 64-bit integer exactly.
};

/// A C constant without its suffix, `true` or `false`; nothing for any other text.
std::optional<long double> parseNumber(const std::string& text);

bool fits(long double value, ir::Scalar type);

}  // namespace tunectl::harness
