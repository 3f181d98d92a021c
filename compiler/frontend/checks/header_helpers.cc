#include "compiler/frontend/checks/build_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/frontend/checks/sample_call.h"
#include "compiler/frontend/facts/reach.h"
#include "compiler/frontend/facts/types.h"

namespace tunectl::frontend {
namespace {

// Irregular, so that none lies on a threshold where rounding would decide.
constexpr std::array kReals = {0.3719, -1.6183, 2.7293, 0.8317, 1234.57, -0.0713, 41.137};
constexpr std::array kIntegers = {3, 7, 113, 1, 29, 12, 58};

std::string_view spellingOf(clang::QualType type) {
  const auto scalar = findScalar(type);
  return scalar && !ir::isComplex(*scalar) && !type->isEnumeralType() ? ir::spelling(*scalar) : "";
}

std::string textOf(Number value, clang::QualType type) {
  return type->isIntegerType()
             ? fmt::format("({}){}", spellingOf(type), static_cast<int64_t>(value))
             : fmt::format("({}){}", spellingOf(type), static_cast<double>(value));
}

/// A C statement that calls `stale` if the compiler knows the helper to give another value for the
/// sample. Empty where there is no value, or where fusing and reordering would disturb it.
std::string testOf(const clang::FunctionDecl& helper, size_t sample, const std::string& stale) {
  std::vector<Number> arguments;
  std::vector<std::string> texts;
  for (const clang::ParmVarDecl* parameter : helper.parameters()) {
    const size_t which = (sample + arguments.size() * (1 + sample % 3)) % kReals.size();
    arguments.push_back(parameter->getType()->isIntegerType() ? kIntegers[which] : kReals[which]);
    texts.push_back(textOf(arguments.back(), parameter->getType()));
  }
  const auto value = sampleCall(helper, arguments, Rounding::ToEachType);
  const auto unrounded = sampleCall(helper, arguments, Rounding::Never);
  if (!value || !unrounded) return "";
  const clang::QualType type = helper.getReturnType();
  const Number relative = findScalar(type) == ir::Scalar::Float ? 1e-4 : 1e-10;
  const Number margin = type->isIntegerType() ? 0 : relative * std::max(fabsl(*value), 1e-20L);
  constexpr int kSafety = 100;
  if (fabsl(*value - *unrounded) * kSafety > margin) return "";
  const std::string differs =
      type->isIntegerType()
          ? "tunectl_is != " + textOf(*value, type)
          : fmt::format("(tunectl_is < {} || tunectl_is > {})", textOf(*value - margin, type),
                        textOf(*value + margin, type));
  return fmt::format("tunectl_is = {}({}); if (__builtin_constant_p(tunectl_is) && {}) {}(); ",
                     helper.getNameAsString(), fmt::join(texts, ", "), differs, stale);
}

/// A C condition: the macros in the helper and in those that it calls are as they were. Tuned code
/// follows some of them, which then explain other values. Nothing if the site cannot tell.
std::optional<std::string> hasSameMacros(BuildChecks& checks, const clang::FunctionDecl& helper) {
  const clang::Stmt* body = helper.getBody();
  std::vector<const clang::FunctionDecl*> functions = reachOf(helper, {&body, 1}).helpers;
  functions.push_back(&helper);
  std::set<std::string> conditions;
  for (const clang::FunctionDecl* function : functions) {
    const Span span = checks.program.spanOf(function->getSourceRange());
    for (const MacroUse* use : checks.program.textAt(function->getBeginLoc()).macroUsesIn(span)) {
      if (checks.program.isSystemMacro(*use->definition)) continue;
      if (!checks.canTest(*use)) return std::nullopt;
      conditions.insert(" && " + checks.isUnchanged(*use));
    }
  }
  return fmt::to_string(fmt::join(conditions, ""));
}

}  // namespace

void checkHeaderHelper(BuildChecks& checks, const clang::FunctionDecl& helper) {
  Program& program = checks.program;
  const std::string name = helper.getNameAsString();
  std::vector<std::string_view> types = {spellingOf(helper.getReturnType())};
  for (const clang::ParmVarDecl* parameter : helper.parameters()) {
    types.push_back(spellingOf(parameter->getType()));
  }
  if (program.sources.isWrittenInMainFile(program.sources.getExpansionLoc(helper.getLocation())) ||
      std::ranges::count(types, "") > 0 || !helper.hasPrototype() ||
      !isVisible(program, checks.site, helper) || program.macroAt(name, checks.site.place)) {
    return;
  }
  if (types.size() == 1) types.emplace_back("void");
  checks.require(fmt::format("__builtin_types_compatible_p(__typeof__({}), {}({}))", name, types[0],
                             fmt::join(std::span(types).subspan(1), ", ")),
                 name + " has another type");

  const std::string stale = "tunectl_stale_" + name;
  std::string tests;
  const size_t samples = helper.param_empty() ? 1 : kReals.size();
  for (size_t sample = 0; sample < samples; ++sample) tests += testOf(helper, sample, stale);
  const std::optional<std::string> sameMacros = hasSameMacros(checks, helper);
  if (tests.empty() || !sameMacros) return;
  // The calls are compiled and never run, since an edited helper may not accept the samples.
  checks.require(
      fmt::format(
          "__extension__({{ extern void {0}(void) __attribute__((__error__(\"{1} has been "
          "edited since this file was tuned: generate the file again with tunectl\"))); int "
          "tunectl_never = 0; __asm__(\"\" : \"+r\"(tunectl_never)); if (tunectl_never{2}) "
          "{{ {3} tunectl_is; {4}}} 1; }})",
          stale, name, *sameMacros, types[0], tests),
      name + " has been edited");
}

}  // namespace tunectl::frontend
