#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Drops what sets variables and buffers that nothing reads, which compilers would warn of, and
/// the braces and loops that are left empty or needless.
Block removeDeadCode(Block code);

/// The variables and arrays that the code names.
NameSet namesIn(const Block& code);
inline NameSet namesIn(const Expr& expr) { return namesIn({ifThen(expr, {})}); }

/// Those that it uses and does not declare, strides included, with their types.
std::map<std::string, Scalar> freeIn(const Block& code, const Storage& storage);

}  // namespace tunectl::codegen
