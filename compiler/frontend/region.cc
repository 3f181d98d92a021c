// The path from a run of statements to a region.

#include "compiler/frontend/region.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/finish/passes.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/source/input_limits.h"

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
         !family.array.isTemporary;
}

/// A `register` variable has no address, so tuned code works on a copy, whose address this returns.
std::string copyRegister(const ir::Array& array, const clang::VarDecl& variable, Pass& pass,
                         host::CallSite& site) {
  const std::string name = variable.getNameAsString();
  const std::string copy = "tunectl_copy_" + array.name;
  const bool hasValue =
      pass.program.livenessOf(*pass.site.function).isLiveBefore(*pass.site.statements[0], variable);
  site.prologue += fmt::format("__attribute__((__unused__)) {} {} = {};\n",
                               ir::spelling(array.element), copy, hasValue ? name : "0");
  if (array.liveOut) site.epilogue += fmt::format(" {} = {};", name, copy);
  return "&" + copy;
}

/// Gives the region its inputs, and the site C text for each.
void bindInputs(BoundRegion& made, const Families& families, Pass& pass) {
  auto& [region, site] = made;
  const auto formerNames = declareNames(region, families, pass.symbols);
  for (const ir::Symbol& symbol : region.symbols)
    site.arguments[symbol.name] = pass.symbols.argumentOf(formerNames.at(symbol.name));
  for (const ir::Array& array : region.arrays) {
    if (array.isTemporary) continue;
    const Family& family = families.at(formerNames.at(array.name));
    site.arguments[array.name] =
        isInRegister(family) ? copyRegister(array, *family.variable, pass, site) : family.address;
  }
  for (const Watched& text : pass.storage.watched()) {
    const size_t number = region.watched.size();
    region.watched.push_back(
        {fmt::format("watched#{}", number), fmt::format("watched_size#{}", number)});
    site.arguments[region.watched.back().address] = text.address;
    site.arguments[region.watched.back().bytes] = text.bytes;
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
    if (family.array.isTemporary) {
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

BoundRegion assemble(Pass& pass, Translation translation) {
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

  BoundRegion made = {
      {.location = locate(pass.program.sources, pass.site.statements[0]->getBeginLoc()),
       .body = std::move(body)},
      {.begin = pass.site.span.begin,
       .end = pass.site.span.end,
       .epilogue = std::move(translation.epilogue)}};
  bindInputs(made, families, pass);
  // Last, since every step above may add checks.
  made.site.preprocessorChecks = pass.reliance.finish();
  made.site.checks = pass.symbols.checks();
  return made;
}

BoundRegion translateUntilSettled(Program& program, const Site& site, bool expands) {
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

BoundRegion translateSite(Program& program, const Site& site) {
  try {
    return translateUntilSettled(program, site, true);
  } catch (const Refusal&) {
    return translateUntilSettled(program, site, false);
  }
}

}  // namespace tunectl::frontend
