#include "compiler/frontend/finish/passes.h"

#include <fmt/format.h>
#include <llvm/ADT/SetOperations.h>

#include <algorithm>

#include "compiler/frontend/facts/own_blocks.h"
#include "compiler/frontend/source/diagnostics.h"

namespace tunectl::frontend {
namespace {

Expr offsetOf(const Expr& element, const Family& family) {
  Expr offset = integer(0);
  for (size_t i = 0; i < family.dimensions.size(); ++i)
    offset = plus(offset, times(element->operands[i], family.dimensions[i].stride));
  return normalized(offset);
}

Expr sizeOf(const Family& family) {
  return times(family.dimensions[0].extent, family.dimensions[0].stride);
}

/// Whether only the headers of counted loops store to it, and nothing reads it.
Names countersIn(const Body& body) {
  Names counters;
  Names others;
  for (const Control* control : controlsOf(body)) {
    if (!control->exitValueTo.empty()) counters.insert(control->exitValueTo);
    const auto note = [&](const Expr& node) {
      if (node->op == Op::Element) others.insert(node->name);
    };
    if (control->kind == Control::Kind::Statement && control->name == kHeaderStore) {
      ir::visit(control->code[0].value, note);
    } else {
      ir::visitExpressions(control->code, note);
    }
  }
  return llvm::set_difference(counters, others);
}

bool isLiveAfterRegion(const Family& family, const Site& site, const Translation& translation) {
  if (family.array.isTemporary || !family.variable) return !family.array.isTemporary;
  if (family.variable->getType()->isScalarType()) return site.leavesLive(*family.variable);
  return !translation.epilogue.empty() || !site.confines(*family.variable);
}

bool isConfined(const Family& family, const Families& families, const Site& site,
                const Translation& translation) {
  if (family.array.isTemporary || family.dimensions.empty() || !translation.epilogue.empty())
    return false;
  // Through a cast, another array may be the same memory.
  const auto isOtherView = [&](const auto& other) {
    return other.second.root == family.root && !other.second.dimensions.empty() &&
           (other.second.isOneBlock ? !family.isOneBlock : !other.second.variable);
  };
  return family.root && std::ranges::none_of(families, isOtherView) &&
         (family.isOneBlock ? ownsBlock(site, *family.root) : !family.array.liveOut);
}

bool dependsOnData(const Expr& subscript) {
  return ir::anyOf(subscript, [](const Expr& node) {
    return node->op == Op::Cast && node->type == Scalar::Index && !isInvariant(node);
  });
}

/// How many loops around all its uses begin each iteration by storing to every element; or 0.
size_t loopsThatFill(const Family& family, const std::vector<Access>& accesses) {
  const std::vector<const Control*>& loops = accesses[0].loops;
  const auto isInside = [&](const Access& access) {
    return std::ranges::mismatch(loops, access.loops).in1 == loops.end();
  };
  const Expr size = sizeOf(family);
  if (loops.empty() || size->op != Op::Integer || !std::ranges::all_of(accesses, isInside))
    return 0;
  std::set<int64_t> filled;
  for (const Access& access : accesses) {
    const ir::Block& code = access.statement->code;
    const auto isThis = [&](const Control& control) { return &control == access.statement; };
    const auto isArray = [&](const Expr& node) { return node->name == family.array.name; };
    const Expr offset = offsetOf(access.element, family);
    if (std::ranges::none_of(loops.back()->body, isThis) || code.size() != 1 || !code[0].target ||
        !access.isWrite || ir::anyOf(code[0].value, isArray) || offset->op != Op::Integer) {
      break;
    }
    if (offset->value >= 0 && offset->value < size->value) filled.insert(offset->value);
  }
  return std::ssize(filled) == size->value ? loops.size() : 0;
}

}  // namespace

void boundLocalSubscripts(Body& body, Families& families) {
  for (const auto& [name, accesses] : accessesIn(body)) {
    Family& family = families.at(name);
    const auto isIrregular = [](const Access& access) {
      return std::ranges::any_of(access.element->operands, dependsOnData);
    };
    if (!(family.array.isTemporary || family.array.isConstant) ||
        std::ranges::none_of(accesses, isIrregular))
      continue;
    family.loopsAround = std::max(family.loopsAround, loopsThatFill(family, accesses));
    // A scratch array that iterations share is as well off where it is declared.
    family.isBounded = !family.isScratch || family.loopsAround > 0;
  }
  // Only the whole is bounded, since a pointer to the first element may run through all the rows.
  replaceNodes(body, [&](const Expr& node) {
    if (node->op != Op::Element || !families.at(node->name).isBounded) return node;
    const Family& family = families.at(node->name);
    const bool isFlat = family.dimensions.size() == 1;
    Expr subscript = isFlat ? node->operands[0] : offsetOf(node, family);
    const Expr size = isFlat ? family.dimensions[0].extent : sizeOf(family);
    if (dependsOnData(subscript))
      subscript = knownBetween(subscript, integer(0), minus(size, integer(1)));
    return ir::element(node->name, node->type, {subscript});
  });
  for (auto& [name, family] : families) {
    if (family.isBounded && family.dimensions.size() > 1)
      family.dimensions = {{integer(1), sizeOf(family)}};
  }
}

void splitSmallArrays(Body& body, Families& families) {
  std::map<Expr, Expr, ir::ExprLess> scalars;
  for (const auto& [name, accesses] : accessesIn(body)) {
    const Family& family = families.at(name);
    if (!family.array.isTemporary || family.dimensions.empty()) continue;
    std::map<Expr, int64_t, ir::ExprLess> offsets;
    for (const Access& access : accesses) {
      if (const Expr offset = offsetOf(access.element, family); offset->op == Op::Integer)
        offsets[access.element] = offset->value;
    }
    const auto isConstant = [&](const Access& access) { return offsets.contains(access.element); };
    if (!std::ranges::all_of(accesses, isConstant)) continue;
    for (const auto& [element, offset] : offsets) {
      ir::Array scalar = family.array;
      scalar.name = makeName(kArraySigil, fmt::format("{} {}", name, offset),
                             fmt::format("{}_{}", shownNameOf(name), std::abs(offset)));
      scalars[element] = ir::element(scalar.name, scalar.element, {});
      families[scalar.name].array = scalar;
    }
  }
  if (scalars.empty()) return;
  replaceNodes(body, [&](const Expr& node) {
    const auto found = node->op == Op::Element ? scalars.find(node) : scalars.end();
    return found == scalars.end() ? node : found->second;
  });
}

void settleLifetimes(Translation& translation, const Site& site, Families& families) {
  Body& body = translation.body;
  Names counters = countersIn(body);
  Names live;
  for (auto& [name, family] : families) {
    family.array.liveOut = isLiveAfterRegion(family, site, translation);
    family.array.isConfined = isConfined(family, families, site, translation);
    if (!family.array.liveOut) counters.erase(name);
    if (!family.array.liveOut || !family.dimensions.empty() || counters.contains(name)) continue;
    live.insert(name);
    // One store of the closed form makes those in the loops dead.
    const auto last = translation.finalValues.find(name);
    if (last == translation.finalValues.end() || !isInvariant(last->second)) continue;
    body.push_back(
        {.kind = Control::Kind::Statement,
         .location = locate(site.program.sources, family.firstUse),
         .code = {ir::assign(ir::element(name, family.array.element, {}), last->second)}});
  }
  for (Control* control : controlsOf(body)) {
    if (!counters.contains(control->exitValueTo)) control->exitValueTo.clear();
    if (control->kind == Control::Kind::Statement) control->name.clear();
  }
  const Names exposed = removeDeadStores(body, live);
  for (auto& [name, family] : families) {
    if (family.array.liveOut || !family.dimensions.empty() || exposed.contains(name)) continue;
    if (family.variable && family.variable->getType()->isScalarType())
      family.array.isTemporary = true;
  }
}

void expandPrivateArrays(Body& body, Families& families) {
  std::map<const Control*, std::vector<const Control*>> loopsAround;
  const auto ownersOf = [&](const std::string& name) {
    const Family& family = families.at(name);
    return family.dimensions.empty() ? 0 : family.loopsAround;
  };
  const auto arrays = accessesIn(body);
  for (const auto& [name, accesses] : arrays) {
    for (const Access& access : accesses) loopsAround[access.statement] = access.loops;
  }
  replaceSubscripts(body, [&](const Control& statement, const Expr& element) {
    std::vector<Expr> subscripts;
    for (size_t i = 0; i < ownersOf(element->name); ++i) {
      subscripts.push_back(ir::variable(loopsAround.at(&statement).at(i)->name));
    }
    llvm::append_range(subscripts, element->operands);
    return subscripts;
  });
  for (const auto& [name, accesses] : arrays) {
    auto& dimensions = families.at(name).dimensions;
    dimensions.insert(dimensions.begin(), ownersOf(name), {});
  }
}

}  // namespace tunectl::frontend
