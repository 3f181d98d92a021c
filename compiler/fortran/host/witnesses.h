#pragma once

// A build may link another version of a procedure than the one that tuned loops have inlined: after
// an edit it compiles only that procedure's file. So the object of that file gives the procedure a
// second name, its witness, and the tuned loops run only where both names lead to one address.

#include <string>

#include "proto/fortran.pb.h"
#include "proto/fortran_tree.pb.h"

namespace tunectl::fortran {

/// For the assembler to take with the tree's first file.
std::string witnessesIn(const tree::Tree& tree);

/// Whether a witness will be given to the procedures of modules. Where none is, the rule that makes
/// the tuned file depends on their sources.
enum class Modules : uint8_t { Vouched, Trusted };

/// C statements that return where one is missing. Each gives its cause to the macro of that region.
std::string witnessTests(const v1::FortranPassage& passage, int region, Modules modules);

}  // namespace tunectl::fortran
