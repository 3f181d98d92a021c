#pragma once

#include <string>

#include "compiler/fortran/translate/tree.h"
#include "proto/fortran.pb.h"

namespace tunectl::fortran {

struct Translation {
  std::string text;  ///< C, with a function for each passage.
  v1::FortranSource source;
};

/// Cuts each procedure of the first file into the longest runs of statements that C can stand for.
/// `text` is that file's.
Translation translate(const Program& program, const std::string& text);

}  // namespace tunectl::fortran
