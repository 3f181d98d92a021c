#pragma once

#include "proto/fortran_tree.pb.h"

namespace tunectl::fortran {

/// Has Flang parse the file and the sources of its modules, and resolve their names. A statement
/// that Flang finds fault with is an unknown one, since gfortran may take it all the same.
/// `intrinsicModules` is the folder of Flang's own `.mod` files.
tree::Tree treeFor(const tree::Request& request, const std::string& intrinsicModules);

}  // namespace tunectl::fortran
