#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compiler/host/binding.h"
#include "compiler/host/tuned_code.h"

namespace tunectl {
namespace model {
class Program;
struct Plan;
}  // namespace model
namespace codegen {
class Context;
struct Loops;
}  // namespace codegen

/// The path from a kernel and a recipe to C. Keeps the kernel's model between recipes.
/// Belongs to one thread.
class Compiler {
 public:
  /// By region; nothing for one that is left alone.
  using Plans = std::vector<std::optional<model::Plan>>;
  /// Writes a region's loops in a way of its own.
  using Notation = std::function<codegen::Loops(codegen::Context&)>;

  /// Throws InputError where no region of the kernel can be modelled.
  explicit Compiler(host::BoundKernel bound);
  ~Compiler();

  /// The kernel, with a note for each region that could not be modelled.
  const ir::Kernel& kernel() const;
  const model::Program& program() const { return *program_; }
  const host::Binding& binding() const { return binding_; }

  /// Replays a recipe and proves it legal. The empty recipe keeps the original order. Throws
  /// InputError for a malformed or illegal recipe.
  Plans replay(const std::string& recipe) const;

  /// The same, and generates its code, which depends on nothing else.
  host::TunedCode lower(const std::string& recipe, const Notation& notation = {}) const;

  enum class Stage : uint8_t { Ir, Schedule, Loops };

  /// What `lower` has made of each region by the end of a stage, for people to read. The first
  /// stage comes before the recipe.
  std::string print(Stage stage, const std::string& recipe) const;

  /// The original order, with a TUNECTL_COUNT before each assignment.
  host::TunedCode lowerCounting(const std::vector<int>& regions = {}) const;  ///< Of all, if none.

  /// For compiler/transform/fusing_survey.h.
  struct Survey {
    host::TunedCode code;
    std::vector<int> choiceCounts;
    std::vector<std::vector<int>> guesses;
  };
  Survey lowerSurvey(const std::vector<int>& regions = {}) const;

  /// The recipe with the outcome of a survey in place of what it says of fusing.
  std::string withFusing(const std::string& recipe, const std::vector<int>& choices) const;

  /// About how many assignments the kernel's regions run, once each, at these sizes.
  double estimateWork(const ir::Sizes& sizes) const;

  /// The statements and their loops, with the names that recipes use, one statement a line.
  std::string outline() const;

 private:
  host::TunedCode generate(const Plans& plans, const Notation& notation = {}) const;

  std::unique_ptr<model::Program> program_;
  host::Binding binding_;
};

/// The recipe for a processor with this instruction set, as a Machine names it, unless the recipe
/// names one itself. Throws InputError if it is malformed.
std::string withTarget(const std::string& recipe, const std::string& instructionSet);

/// The recipe as the search proposed it, before it was suited to a compiler and a processor.
std::string withoutSuiting(const std::string& recipe);

}  // namespace tunectl
