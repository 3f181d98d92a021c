#pragma once

#include <memory>
#include <string>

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

  /// About how many assignments the kernel's regions run, once each, at these sizes.
  double estimateWork(const ir::Sizes& sizes) const;

  /// The statements and their loops, with the names that recipes use, one statement a line.
  std::string outline() const;

 private:
  std::unique_ptr<model::Program> program_;
};

/// What Compiler::lower does, for any model of a kernel.
ir::TunedCode lower(const model::Program& program, const std::string& recipe);

/// The recipe as tunectl prints it. Throws InputError if it is malformed.
std::string canonicalRecipe(const std::string& recipe);

}  // namespace tunectl
