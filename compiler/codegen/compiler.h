#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "compiler/ir/tuned_code.h"

namespace tunectl {
namespace model {
class Program;
}

/// The path from a kernel and a recipe to C. Keeps the kernel's model between recipes.
/// Belongs to one thread.
class Compiler {
 public:
  /// Throws InputError where no region of the kernel can be modelled.
  explicit Compiler(ir::Kernel kernel);
  ~Compiler();

  /// The kernel, with a note for each region that could not be modelled.
  const ir::Kernel& kernel() const;
  const model::Program& program() const;

  /// Replays a recipe, proves it legal and generates its code, which depends on nothing else.
  /// The empty recipe keeps the original order. Throws InputError for a malformed or illegal
  /// recipe.
  ir::TunedCode lower(const std::string& recipe) const;

  /// The same, with xfors for loops. Also throws InputError for a step that they cannot express.
  ir::TunedCode lowerToXfor(const std::string& recipe) const;

  /// The original order, with a TUNECTL_COUNT before each assignment.
  ir::TunedCode lowerCounting() const;

  /// For compiler/transform/fusing_survey.h.
  struct Survey {
    ir::TunedCode code;
    std::vector<int> choiceCounts;
    std::vector<std::vector<int>> guesses;
  };
  Survey lowerSurvey() const;

  /// The recipe with the outcome of a survey in place of what it says of fusing.
  std::string withFusing(const std::string& recipe, const std::vector<int>& choices) const;

  /// About how many assignments the kernel's regions run, once each, at these sizes.
  double estimateWork(const ir::Sizes& sizes) const;

  /// The statements and their loops, with the names that recipes use, one statement a line.
  std::string outline() const;

 private:
  std::unique_ptr<model::Program> program_;
};

/// What Compiler::lower does, for any model of a kernel.
ir::TunedCode lower(const model::Program& program, const std::string& recipe);

/// The recipe for a processor with this instruction set, as a Machine names it, unless the recipe
/// names one itself. Throws InputError if it is malformed.
std::string withTarget(const std::string& recipe, const std::string& instructionSet);

/// The recipe as the search proposed it, before it was suited to a compiler and a processor.
std::string withoutSuiting(const std::string& recipe);

/// The recipe as tunectl prints it. Throws InputError if it is malformed.
std::string canonicalRecipe(const std::string& recipe);

}  // namespace tunectl
