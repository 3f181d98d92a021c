#pragma once

// The instruction sets that tuned loops can carry, and the macros that reach their instructions.

#include "compiler/codegen/c/prelude.h"
#include "compiler/model/plan.h"

namespace tunectl::codegen {

using model::InstructionSet;

/// As recipes and machines name it.
std::optional<InstructionSet> instructionSetNamed(std::string_view name);
/// For people, as in "AVX-512".
std::string_view titleOf(InstructionSet set);
/// The attribute of a function that uses the set; empty for the build's own.
std::string attributeOf(InstructionSet set);
/// C that tests the processor, or 1 where the build takes the set for granted anyway.
std::string presenceOf(InstructionSet set);
bool hasFusedMultiplyAdd(InstructionSet set);
/// The set's name for vectors like this, as in "PD512"; empty if it has no such registers.
std::string registersFor(InstructionSet set, ir::Scalar type, int lanes);
/// The same for its masked loads and stores, as in "WORDS32".
std::string maskedFormFor(InstructionSet set, ir::Scalar type, int lanes);

std::vector<Macro> instructionSetMacros();

}  // namespace tunectl::codegen
