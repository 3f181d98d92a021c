#pragma once

#include "compiler/splice/tokens.h"
#include "compiler/xfor/cursor.h"
#include "compiler/xfor/syntax.h"

namespace tunectl::xfor {

/// The outermost xfor statements among a file's preprocessed tokens. `raw` has its directives.
/// Throws InputError.
std::vector<Xfor> parse(Tokens tokens, const std::vector<splice::Token>& raw,
                        const Locator& locator);

}  // namespace tunectl::xfor
