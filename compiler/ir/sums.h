#pragma once

#include "compiler/ir/stmt.h"

namespace tunectl::ir {

/// A chain of additions and subtractions, as its terms in the order written.
struct Sum {
  struct Term {
    Expr value;
    bool isSubtracted;
  };
  Expr whole;
  std::vector<Term> terms;
};

/// The longest sum in the target's own floating type, where the code is one assignment to an
/// element and always evaluates it. No terms if there is none.
Sum longestSum(const Block& code);

}  // namespace tunectl::ir
