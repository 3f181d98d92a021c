// The path from a run of statements to a region.

#include <fmt/core.h>

#include <algorithm>

#include "compiler/frontend/checks/obstacles.h"
#include "compiler/frontend/facts/scope.h"
#include "compiler/frontend/finish/passes.h"
#include "compiler/frontend/sites.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/source/input_limits.h"

namespace tunectl::frontend {
namespace {

void requireTunable(const Body& body) {
  const auto statements =
      std::ranges::count(controlsOf(body), Control::Kind::Statement, &Control::kind);
  bool repeats = false;
  for (const auto& [name, accesses] : accessesIn(body)) {
    for (const Access& access : accesses) repeats |= !access.loops.empty();
  }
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
std::string copyRegister(const ir::Array& array, const VarDecl& variable, Pass& pass,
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
  auto& [region, site, helpers] = made;
  const auto formerNames = declareNames(region, families, pass.symbols);
  for (const ir::Symbol& symbol : region.symbols)
    site.arguments[symbol.name] = pass.symbols.argumentOf(formerNames.at(symbol.name));
  for (const ir::Array& array : region.arrays) {
    if (array.isTemporary) continue;
    const Family& family = families.at(formerNames.at(array.name));
    site.arguments[array.name] =
        isInRegister(family) ? copyRegister(array, *family.variable, pass, site) : family.address;
  }
  for (const ir::Watched& text : pass.storage.watched()) {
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
  settleLifetimes(translation, pass.site, families);
  requireTunable(body);
  if (failures) body.push_back(std::move(*failures));
  boundLocalSubscripts(body, families);
  boundChosenSubscripts(body, families);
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
  made.site.instanceTest = instanceTestOf(pass.site);
  return made;
}

BoundRegion translateUntilSettled(const Site& site, bool expands) {
  constexpr int kMostPasses = 24;
  Lessons lessons;
  for (int count = 0; count < kMostPasses; ++count) {
    lessons.grew = false;
    Translator pass(site, lessons, expands);
    try {
      Translation translation = pass.run();
      if (!lessons.grew) return assemble(pass, std::move(translation));
    } catch (const Refusal&) {
      if (!lessons.grew) throw;
    }
  }
  refuse({}, "what these loops change cannot be followed", "split them into several nests");
}

}  // namespace

BoundRegion regionOf(const Site& site) {
  // First, since its limits keep the walks below short.
  BoundRegion made;
  try {
    made = translateUntilSettled(site, true);
  } catch (const Refusal&) {
    made = translateUntilSettled(site, false);
  }
  site.forEachStatement([&](const clang::Stmt* stmt) {
    const Reach reach = reachOf(*site.function, {&stmt, 1});
    requireOrdinaryAttributes(site, reach);
    requireSequentialMeaning(site.program, reach);
    requireUncopiedGlobals(site, reach);
  });
  requireSameErrno(site, made.region);
  made.helpers = site.reach().helpers;
  return made;
}

}  // namespace tunectl::frontend
