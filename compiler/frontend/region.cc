// The path from a run of statements to a region.

#include "compiler/frontend/region.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/frontend/diagnostics.h"
#include "compiler/frontend/failures.h"
#include "compiler/frontend/flat_loops.h"
#include "compiler/frontend/input_limits.h"
#include "compiler/frontend/locals.h"
#include "compiler/frontend/naming.h"
#include "compiler/frontend/refusal.h"
#include "compiler/frontend/subscripts.h"
#include "compiler/ir/register_variables.h"

namespace tunectl::frontend {
namespace {

using ir::Control;

void requireTunable(const Body& body) {
  int statements = 0;
  bool repeats = false;
  for (const auto& [name, accesses] : accessesIn(body)) {
    repeats =
        repeats || std::ranges::any_of(accesses, [](const Access& a) { return !a.loops.empty(); });
  }
  forEachControl(body, [&](const Control& control) {
    statements += control.kind == Control::Kind::Statement ? 1 : 0;
  });
  if (!repeats) refuse({}, "these loops store nothing that is used");
  if (statements > kMaxRegionStatements) {
    refuse({},
           fmt::format("these loops hold {} statements, more than the limit of {}", statements,
                       kMaxRegionStatements),
           "split them into several nests");
  }
}

bool isInRegister(const Family& family) {
  return family.variable && family.variable->getStorageClass() == clang::SC_Register &&
         !family.array.base.empty();
}

/// A `register` variable has no address, so tuned code works on a copy.
void copyRegisters(ir::Region& region, const Families& families, Pass& pass) {
  const Liveness& liveness = pass.program.livenessOf(*pass.site.function);
  for (const auto& [name, family] : families) {
    const auto array = std::ranges::find(region.arrays, family.array.base, &ir::Array::base);
    if (!isInRegister(family) || array == region.arrays.end()) continue;
    const std::string variable = family.variable->getNameAsString();
    array->group = ir::kRegisters;
    array->base =
        liveness.isLiveBefore(*pass.site.statements[0], *family.variable) ? variable : "0";
    if (array->liveOut) region.epilogue += fmt::format(" {} = {};", variable, ir::copyOf(*array));
  }
}

/// The guard takes the span of a table for pointers alone.
void requireTablesApart(const std::map<std::string, std::vector<Access>>& arrays,
                        const Families& families) {
  for (const auto& [name, uses] : arrays) {
    const Family& table = families.at(name);
    const auto isFirst = [](const Access& a) { return ir::isConstant(a.element->operands[0], 0); };
    if (table.interleavedWith.empty() || std::ranges::all_of(uses, isFirst)) continue;
    for (const auto& [other, accesses] : arrays) {
      if (families.at(other).array.group != table.interleavedWith ||
          std::ranges::none_of(accesses, &Access::isWrite)) {
        continue;
      }
      refuse(table.firstUse, "this goes through a pointer beside a field that the loops write",
             "load the pointer into a variable before the inner loops");
    }
  }
}

void requireStorable(const Body& body, const Families& families) {
  const auto arrays = accessesIn(body);
  requireTablesApart(arrays, families);
  for (const auto& [name, accesses] : arrays) {
    const Family& family = families.at(name);
    const std::string shown = shownNameOf(name);
    if (family.array.base.empty()) {
      const auto isBounded = [&](const Access& a) {
        return family.isBounded || std::ranges::all_of(a.element->operands, isAffine);
      };
      if (std::ranges::all_of(accesses, isBounded)) continue;
      refuse(family.firstUse,
             fmt::format("'{}' is declared in the loops and indexed by data", shown),
             "declare it before the loops");
    }
    if (isInRegister(family) && !family.variable->getType()->isScalarType()) {
      refuse(family.firstUse,
             fmt::format("'{}' is a register variable, which has no address", shown),
             "remove the word register");
    }
  }
}

ir::Region assemble(Pass& pass, Translation translation) {
  Body& body = translation.body;
  Families families = pass.storage.families();
  // Before dead stores go, since those are sought among scalars only.
  splitSmallArrays(body, families);
  auto failures = takeFailures(body, families, translation.failureOnData);
  settleLifetimes(translation, pass, families);
  requireTunable(body);
  if (failures) body.push_back(std::move(*failures));
  boundLocalSubscripts(body, families);
  // Before the flat loops, while each array's depth still counts the source's loops.
  expandPrivateArrays(body, families);
  nestFlatLoops(body, pass.symbols);
  settleSubscripts(body, families, pass.symbols);
  requireStorable(body, families);

  ir::Region region{
      .location = locate(pass.program.sources, pass.site.statements[0]->getBeginLoc()),
      .begin = pass.site.span.begin,
      .end = pass.site.span.end,
      .body = std::move(body),
      .watched = pass.storage.watched(),
      .epilogue = std::move(translation.epilogue)};
  declareNames(region, families, pass.symbols);
  copyRegisters(region, families, pass);
  // Last, since every step above may add checks.
  region.preprocessorChecks = pass.reliance.finish();
  region.checks = pass.symbols.checks();
  return region;
}

ir::Region translateUntilSettled(Program& program, const Site& site, bool expands) {
  constexpr int kMostPasses = 24;
  Lessons lessons;
  for (int count = 0; count < kMostPasses; ++count) {
    lessons.grew = false;
    Pass pass(program, site, lessons);
    try {
      Translation translation = Translator(pass, expands).run();
      if (!lessons.grew) return assemble(pass, std::move(translation));
    } catch (const Refusal&) {
      if (!lessons.grew) throw;
    }
  }
  refuse({}, "what these loops change cannot be followed", "split them into several nests");
}

}  // namespace

ir::Region translateSite(Program& program, const Site& site) {
  try {
    return translateUntilSettled(program, site, true);
  } catch (const Refusal&) {
    return translateUntilSettled(program, site, false);
  }
}

}  // namespace tunectl::frontend
