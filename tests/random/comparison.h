#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/random/dice.h"
#include "tests/random/nest.h"

namespace tunectl::random {

struct Verdict {
  enum class Kind : uint8_t {
    Same,      ///< Bit for bit, and the rewritten loops ran where a fault would have shown.
    Unproven,  ///< Bit for bit, but they did not.
    Differs,
    Fails,  ///< Does not compile, draws a warning, crashes or hangs.
  };
  Kind kind;
  std::string detail;
};

/// Compiles a nest and its tuned files into one program, and runs them at several sizes.
/// `compiler` is a command with its flags.
std::vector<Verdict> compareAsCompiled(const Nest& nest, const std::vector<std::string>& tunedFiles,
                                       const std::vector<std::string>& compiler, Dice& dice);

}  // namespace tunectl::random
