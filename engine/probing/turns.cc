#include "engine/probing/turns.h"

#include <fmt/core.h>

namespace tunectl::engine {

host::TunedCode takingTurns(host::TunedCode code, int probe) {
  for (auto& [before, after] : code.wrappers) {
    if (before.empty()) continue;
    // The guard goes around a flag that stands for the user's loops.
    before = fmt::format(
        "{{\nconst int tunectl_turn = TUNECTL_TURN({0});\nint tunectl_is_left = !tunectl_turn;\n"
        "TUNECTL_PROBE({0} + tunectl_turn)\nif (tunectl_turn) {{\n{1}tunectl_is_left = 1;\n{2}}}\n"
        "if (tunectl_is_left) {{\n",
        probe, before, after);
    after = "}}\n";
  }
  return code;
}

}  // namespace tunectl::engine
