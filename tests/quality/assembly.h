#pragma once

#include <string>
#include <vector>

namespace tunectl::quality {

/// A loop of x86-64 instructions whose only branch is the one that closes it.
struct MachineLoop {
  std::string text;
  int vectorInstructions = 0;  ///< Those that name a register of the full width.
  int vectorArithmetic = 0;    ///< The sums, products and quotients among them.
  int spills = 0;              ///< Moves of vector registers to and from the stack frame.
};

/// Compiles the file, runs nothing, and gives the loop with the most vector instructions. It is
/// empty where there is none.
MachineLoop widestLoopOf(const std::string& file, std::vector<std::string> command,
                         int vectorBytes);

}  // namespace tunectl::quality
