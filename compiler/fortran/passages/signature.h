#pragma once

#include <vector>

#include "compiler/fortran/translate/liveness.h"
#include "compiler/fortran/translate/translator.h"

namespace tunectl::fortran {

/// How a passage's variables reach its function, in C and in the reference alike.
struct Signature {
  Signature(const Tree& tree, const Translator& translator, const Liveness& liveness);

  // Its parameters, in this order.
  std::vector<const Variable*> values;
  std::vector<const Variable*> results;  ///< Those values that it also hands back.
  std::vector<const Variable*> memories;

  std::vector<const Variable*> locals;
  std::vector<const Variable*> tables;

  bool takes(const std::string& name) const;
};

/// Of the parameter through which a result is handed back.
std::string resultNameOf(const Variable& result);

}  // namespace tunectl::fortran
