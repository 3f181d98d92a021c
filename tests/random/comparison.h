#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/random/build.h"
#include "tests/random/dice.h"
#include "tests/random/nest.h"
#include "tests/random/program.h"

namespace tunectl::random {

struct Verdict {
  enum class Kind : uint8_t {
    Same,      ///< Bit for bit, and the rewritten loops ran where a fault would have shown.
    Unproven,  ///< Bit for bit, but they did not.
    Differs,   ///< In its bytes, in errno, or by a floating-point exception of its own.
    Fails,     ///< Does not compile, draws a warning, touches what it must not, or hangs.
  };
  Kind kind;
  std::string detail;
  std::string program;  ///< After a fault: the nest and this variant alone, under their command.
};

/// Compiles a nest and its tuned files into one program, and runs them at several sizes.
std::vector<Verdict> compareAsCompiled(const Nest& nest, const std::vector<Variant>& variants,
                                       const Build& build, Dice& dice);

}  // namespace tunectl::random
