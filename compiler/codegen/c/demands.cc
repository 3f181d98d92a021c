#include "compiler/codegen/c/demands.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/c/instructions.h"
#include "compiler/ir/complex.h"
#include "compiler/model/fusing.h"

namespace tunectl::codegen {
namespace {

/// In elements, as far as the strides are constant.
int64_t stepOf(const Expr& element, const std::string& counter, const Storage& storage) {
  const std::vector<Expr>& strides = storage.arrays.at(element->name).strides;
  int64_t step = 0;
  for (size_t i = 0; i < std::min(strides.size(), element->operands.size()); ++i) {
    if (strides[i] && strides[i]->op == Op::Integer)
      step += strides[i]->value * linearize(element->operands[i]).coefficient(counter);
  }
  return step;
}

/// Whether an innermost loop goes down through single elements with gaps between them.
bool stridesBackwards(const Block& code, const Storage& storage) {
  const auto isLoop = [](const Stmt& stmt) { return stmt.kind == Stmt::Kind::For; };
  return hasStatement(code, [&](const Stmt& loop) {
    return isLoop(loop) && !hasStatement(loop.body, isLoop) &&
           anyOf(loop.body, [&](const Expr& node) {
             return node->op == Op::Element && node->lanes == 1 &&
                    stepOf(node, loop.target->name, storage) < -1;
           });
  });
}

}  // namespace

Demands::Demands(const Context& context, const Loops& loops)
    : context_(context),
      target_(loops.isPlain ? InstructionSet::OfTheBuild : context.plan.target),
      leavesFusing_(loops.isPlain),
      stridesBackwards_(stridesBackwards(loops.body, context.storage)) {
  for (const Outlined& function : loops.functions)
    stridesBackwards_ = stridesBackwards_ || stridesBackwards(function.body, context.storage);
  const Scop& scop = *context.plan.scop;
  std::set<Op> sums;
  std::map<std::string, ExprSet> targets;
  bool fuses = false;
  for (const Statement& statement : scop.statements) {
    hasFloatingPoint_ |= anyOf(statement.code, [](const Expr& at) { return !isInteger(at->type); });
    hasComplex_ |= anyOf(statement.code, ir::isComplexOperation);
    const std::vector<model::MultiplyAdd> own = model::multiplyAddsIn(statement.code);
    for (const model::MultiplyAdd& one : own) {
      sums.insert(one.sum->op);
      fuses = fuses || one.fusing() != model::Fusing{};
    }
    for (const model::Access& access : statement.accesses) {
      if (!access.isWrite || own.empty()) continue;
      const Array& array = scop.array(access.array());
      targets[array.group.empty() ? array.name : array.group].insert(access.element);
    }
  }
  keepsBits_ = hasFloatingPoint_ && !scop.relaxed;
  keepsSums_ = keepsBits_ && !sums.empty();
  hasFusedVersion_ = keepsBits_ && !leavesFusing_ && (fuses || hasComplex_);
  const auto isInterleaved = [](const auto& memory) { return memory.second.size() > 1; };
  looksComplex_ = hasComplex_ || (sums.size() > 1 && std::ranges::any_of(targets, isInterleaved));
}

std::vector<host::Check> Demands::ofTheBuild() const {
  std::vector<host::Check> checks;
  if (target_ != InstructionSet::OfTheBuild)
    checks.push_back({"TUNECTL_X86", "it was tuned for x86-64"});
  if (keepsBits_ && !context_.kernel.isFastMath)
    checks.push_back({"!TUNECTL_REARRANGES", "this build may rearrange floating point"});
  return checks;
}

std::string Demands::ofTheProcessor() const {
  std::string text;
  if (target_ != InstructionSet::OfTheBuild) {
    text += fmt::format("  if (!{}) return \"the processor lacks {}\";\n", presenceOf(target_),
                        titleOf(target_));
  }
  if (!hasFloatingPoint_) return text;
  // Clang takes it that nothing traps, and may compute what a test guards.
  const std::string traps =
      "  if (TUNECTL_FP_TRAPS(TUNECTL_FP_STATE())) return \"floating-point exceptions trap\";\n";
  text += context_.storage.computesOnPadding ? traps : "#ifdef __clang__\n" + traps + "#endif\n";
  if (keepsBits_ && hasFusedMultiplyAdd(target_)) {
    text +=
        "#if TUNECTL_FUSING == 0 && defined(__clang__)\n"
        "  if (TUNECTL_FUSES()) return \"this build would fuse what the original does not\";\n"
        "#endif\n";
  }
  return text;
}

/// The parts of a complex product are beyond our reach, so where the build fuses, it decides.
bool Demands::forbidsFusing(bool isFused) const {
  return keepsBits_ && !leavesFusing_ && !(isFused && hasComplex_);
}

std::string Demands::attributes(bool isFused) const {
  // gcc 12 may address `a[2 * i]` from a null base, then take that for a null pointer, conclude
  // that the loops have no effect, and drop the call. Its distribution of loops has given a wrong
  // result too, and a recipe has made that choice already.
  std::string options =
      R"(TUNECTL_LEVEL, "no-delete-null-pointer-checks", "no-tree-loop-distribution")";
  if (forbidsFusing(isFused)) options += ", \"fp-contract=off\"";
  // gcc 12's vectoriser fuses a sum beside a difference, whatever it is told. Going backwards with
  // gaps, it reads before the first element.
  if ((forbidsFusing(isFused) && looksComplex_) || stridesBackwards_)
    options += ", \"no-tree-vectorize\"";
  const std::string set = attributeOf(target_);
  return fmt::format("TUNECTL_OPTIMISE({}){}{}", options, set.empty() ? "" : " ", set);
}

std::string Demands::opening(bool isFused) const {
  return forbidsFusing(isFused) ? "  TUNECTL_UNFUSED_BODY\n" : "";
}

}  // namespace tunectl::codegen
