#pragma once

#include <string>

namespace tunectl {

/// Of the C that this release generates. Stored C of an earlier edition is never used: it is made
/// again from its recipe. Raise it when a fault in released C is mended.
inline constexpr int kEdition = 1;

/// What to make a stored result's C from. The first release's recipes name no instruction set, and
/// get that of the machine that they were tuned on.
inline std::string renewedRecipe(const std::string& recipe, const std::string& instructionSet) {
  if (!instructionSet.starts_with("avx") || recipe.find("target(") != std::string::npos)
    return recipe;
  return recipe + (recipe.empty() ? "target(" : "; target(") + instructionSet + ')';
}

}  // namespace tunectl
