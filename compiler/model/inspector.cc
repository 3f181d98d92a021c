#include "compiler/model/inspector.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/linear.h"
#include "compiler/model/dependences.h"
#include "compiler/model/program.h"
#include "compiler/model/value_ranges.h"

namespace tunectl::model {
namespace {

using Kind = Stmt::Kind;

/// Whether a subscript is not quasi-affine.
bool dependsOnData(const Expr& subscript) { return !AffineReader({}).value(subscript); }

/// Gathers the range of a value wherever the statement reaches an element.
struct Probe {
  Expr element;
  Expr value;
  Expr lowest;
  Expr highest;
  Block before;
  Block after;
};

Block widenedTo(const Expr& lowest, const Expr& highest, const Expr& low, const Expr& high) {
  if (low->type == Scalar::Index)
    return {assign(lowest, minOf(lowest, low)), assign(highest, maxOf(highest, high))};
  return {assign(lowest, ir::select(lessThan(low, lowest), low, lowest)),
          assign(highest, ir::select(lessThan(highest, high), high, highest))};
}

Block withoutRepeats(Block code) {
  std::set<std::string> seen;
  std::erase_if(code, [&](const Stmt& stmt) { return !seen.insert(ir::toString({stmt})).second; });
  return code;
}

class Slicer {
 public:
  explicit Slicer(std::vector<Probe> probes) : probes_(std::move(probes)) {}

  Block run(const Block& code) {
    for (;;) {
      const size_t known = locals_.size();
      Block sliced = slice(code, false);
      visitExpressions(sliced, [&](const Expr& node) {
        if (node->op == Op::Variable && node->type != Scalar::Index) locals_.insert(node->name);
      });
      if (locals_.size() == known) return sliced;
    }
  }

 private:
  /// Jumps are kept only `withJumps`: inside a loop that is kept for another reason.
  Block slice(const Block& code, bool withJumps) const {
    Block result;
    for (const Stmt& stmt : code) {
      Block header;
      for (const Expr& expr : {stmt.value, stmt.target}) {
        if (expr) append(header, track(expr));
      }
      append(result, withoutRepeats(header));
      if (stmt.kind == Kind::Break || stmt.kind == Kind::Continue) {
        if (withJumps) result.push_back(stmt);
      } else if (stmt.kind == Kind::If) {
        Block body = slice(stmt.body, withJumps);
        Block otherwise = slice(stmt.otherwise, withJumps);
        if (body.empty() && otherwise.empty()) continue;
        result.push_back(ifThen(stmt.value, std::move(body), std::move(otherwise)));
      } else if (stmt.kind == Kind::While) {
        Block advance = slice(stmt.otherwise, false);
        if (header.empty() && advance.empty() && slice(stmt.body, false).empty()) continue;
        append(advance, header);
        result.push_back(whileLoop(stmt.value, slice(stmt.body, true), std::move(advance)));
      } else if (stmt.target && stmt.target->op == Op::Variable &&
                 locals_.contains(stmt.target->name)) {
        result.push_back(stmt);
      }
    }
    return result;
  }

  Block track(const Expr& expr) const {
    Block code;
    const auto& operands = expr->operands;
    for (size_t i = 0; i < operands.size(); ++i) {
      Block inside = track(operands[i]);
      if (branches(expr) && i > 0 && !inside.empty())
        inside = {ifThen(conditionOf(expr, i), inside)};
      append(code, std::move(inside));
    }
    for (const Probe& probe : probes_) {
      if (same(probe.element, expr))
        append(code, widenedTo(probe.lowest, probe.highest, probe.value, probe.value));
    }
    return code;
  }

  std::vector<Probe> probes_;
  NameSet locals_;
};

/// A subscript that is a multiple of one int, plus a constant, is watched through that int: vectors
/// hold more of those, and neighbours share it. `shared` numbers the ints.
Probe probeOf(const Access& access, size_t subscript, bool mayShare, std::vector<Expr>& shared) {
  const Expr& index = access.element->operands[subscript];
  const Expr lowest = lowestSeen(access.array(), subscript);
  const Expr highest = highestSeen(access.array(), subscript);
  const ir::Linear linear = linearize(index);
  const auto term = linear.terms.begin();
  if (linear.terms.size() != 1 || term->second < 0 || term->first->op != Op::Cast ||
      term->first->operands[0]->type != Scalar::Int)
    return {access.element, index, lowest, highest};
  const Expr& value = term->first->operands[0];
  const auto isSame = [&](const Expr& other) { return mayShare && other && same(other, value); };
  const int number = indexOf(shared, true, isSame);
  const Expr least = ir::variable(fmt::format("least#{}", number), Scalar::Int);
  const Expr most = ir::variable(fmt::format("most#{}", number), Scalar::Int);
  Block before;
  if (number == std::ssize(shared)) {
    shared.push_back(mayShare ? value : nullptr);
    before = {declare(least, integer(INT32_MAX, Scalar::Int)),
              declare(most, integer(INT32_MIN, Scalar::Int))};
  }
  const auto at = [&](const Expr& end) {
    return plus(times(cast(Scalar::Index, end), term->second), linear.constant);
  };
  return {access.element,
          value,
          least,
          most,
          before,
          {ifThen(atMost(least, most), widenedTo(lowest, highest, at(least), at(most)))}};
}

std::vector<Probe> probesOf(const Scop& scop, const Statement& statement) {
  std::vector<Probe> probes;
  std::vector<Expr> shared;
  for (const Access& access : statement.accesses) {
    if (!needsInspection(scop, access)) continue;
    const auto& subscripts = access.element->operands;
    // A table of pointers needs its own range exactly.
    const bool mayShare = access.isCertain && pointerLevels(scop.array(access.array())) == 0;
    for (size_t i = 0; i < subscripts.size(); ++i) {
      if (dependsOnData(subscripts[i]) || std::ranges::none_of(subscripts, dependsOnData))
        probes.push_back(probeOf(access, i, mayShare, shared));
    }
  }
  return probes;
}

std::optional<Block> boundsOf(const Scop& scop, const Statement& statement) {
  Block code;
  for (const Access& access : statement.accesses) {
    if (!needsInspection(scop, access)) continue;
    // A table of pointers needs its own range exactly.
    if (access.isRegular || pointerLevels(scop.array(access.array())) > 0) return std::nullopt;
    for (size_t i = 0; i < access.element->operands.size(); ++i) {
      const Expr& subscript = access.element->operands[i];
      if (!dependsOnData(subscript)) continue;
      const auto [low, high] = rangeAt(scop, statement.code, access.element, subscript);
      if (!low || !high) return std::nullopt;
      append(code,
             widenedTo(lowestSeen(access.array(), i), highestSeen(access.array(), i), low, high));
    }
  }
  return withoutRepeats(code);
}

/// Whether the statement finds in the element what that held before the region.
bool isReadAsItWas(const Scop& scop, const Statement& statement, const Expr& element) {
  const std::string& array = element->name;
  if (!isWritten(scop, array)) return true;
  if (element->operands.empty() || scop.array(array).isTemporary ||
      !readsBeforeItWrites(statement, array))
    return false;
  const int own = indexOf(scop.statements, statement.name, &Statement::name);
  return std::ranges::none_of(scop.running(), [&](int source) {
    if (!scop.statements[source].touches(array)) return false;
    const auto feeds = [&](const Dependence& one) {
      return one.array == array && one.kind == Dependence::Kind::Flow;
    };
    const Dependences::Between& between = dependencesOf(scop, source, own);
    return std::ranges::any_of(between.each, feeds) || std::ranges::any_of(between.folds, feeds);
  });
}

/// The only statement that assigns a private scalar, if it does so outside any further loop and
/// from nothing that the region changes but other such scalars.
const Statement* definitionOf(const Scop& scop, const Expr& scalar, const Statement& user) {
  const auto assignsIt = [&](int index) {
    return std::ranges::any_of(scop.statements[index].accesses, [&](const Access& access) {
      return access.isWrite && access.array() == scalar->name;
    });
  };
  const std::vector<int> writers = filtered(scop.running(), assignsIt);
  if (scop.array(scalar->name).origin != Array::Origin::Privatized || writers.size() != 1)
    return nullptr;
  const Statement& writer = scop.statements[writers[0]];
  const auto isFixed = [&](const Access& access) {
    if (access.array() == scalar->name) return access.isCertain && same(access.element, scalar);
    return access.isWrite || !isWritten(scop, access.array()) ||
           scop.array(access.array()).origin == Array::Origin::Privatized;
  };
  const bool isAround =
      writer.depth() <= user.depth() && writer.name != user.name &&
      std::ranges::equal(writer.iterators, user.iterators | std::views::take(writer.depth())) &&
      writer.depth() == std::ssize(scalar->operands);
  return isAround && std::ranges::all_of(writer.accesses, isFixed) ? &writer : nullptr;
}

/// The statement, after those that compute the scalars in its subscripts, which are locals then.
Statement withDefinitions(const Scop& scop, Statement statement) {
  NameSet included;
  ExprSet scalars;
  Block definitions;
  const std::function<void(const Expr&)> include = [&](const Expr& node) {
    if (node->op != Op::Element || scalars.contains(node)) return;
    const Statement* writer = definitionOf(scop, node, statement);
    if (writer == nullptr) return;
    scalars.insert(node);
    if (!included.insert(writer->name).second) return;
    visitExpressions(writer->code, include);
    extend(definitions, writer->code);
  };
  visitExpressions(statement.code, include);
  if (scalars.empty()) return statement;

  const auto asLocal = [&](const Expr& node) {
    return scalars.contains(node) ? ir::variable(node->name + "#local", node->type) : node;
  };
  Block code;
  for (const Expr& scalar : scalars) code.push_back(declare(asLocal(scalar), nullptr));
  extend(code, definitions);
  extend(code, statement.code);
  statement.code = rewrite(code, asLocal);
  for (Access& access : statement.accesses) {
    if (!scalars.contains(access.element)) access.element = rewrite(access.element, asLocal);
  }
  return statement;
}

/// Whether the table is one pointer, which the front end has found unsafe to read beforehand.
bool isLonePointer(const Scop& scop, const std::string& table) {
  return std::ranges::all_of(accessesTo(scop, table), [&](const Access* access) {
    return isConstant(access->element->operands[0], 0);
  });
}

/// Whether it has regular rows, and reaches no further along them than the loops could count.
bool staysInItsRows(const Access& access, int levels) {
  const auto& subscripts = access.element->operands;
  const auto isCounted = [](const Expr& subscript) {
    return !dependsOnData(subscript) || hasOp(subscript, Op::Min);
  };
  return std::none_of(subscripts.begin(), subscripts.begin() + levels, dependsOnData) &&
         std::ranges::all_of(subscripts, isCounted);
}

}  // namespace

bool hasKnownExtent(const Access& access) {
  return access.isRegular || poly::isBounded(access.relation.range());
}

Expr lowestSeen(const std::string& array, size_t subscript) {
  return ir::variable(fmt::format("{}_least#{}", array, subscript));
}

Expr highestSeen(const std::string& array, size_t subscript) {
  return ir::variable(fmt::format("{}_most#{}", array, subscript));
}

Inspector inspectorOf(const Scop& scop, const Statement& own) {
  Inspector inspector;
  const bool isRegular = std::ranges::all_of(own.accesses, &Access::isRegular);
  const Statement statement = isRegular ? own : withDefinitions(scop, own);
  std::map<Names, std::vector<Probe>> byLoops;
  for (const Probe& probe : probesOf(scop, statement)) {
    const Block code = Slicer({probe}).run(statement.code);
    visitExpressions(code, [&](const Expr& node) {
      if (node->op != Op::Element || isReadAsItWas(scop, statement, node)) return;
      throw InputError(
          {statement.location,
           fmt::format("the elements of '{}' that this reaches depend on '{}', which the loops "
                       "change, so overlap with other arrays cannot be tested beforehand",
                       probe.element->name, scop.array(node->name).sourceName()),
           "declare the pointers restrict"});
    });
    const auto isUsed = [&](const std::string& iterator) {
      return anyOf(code, [&](const Expr& node) {
        return node->op == Op::Variable && node->name == iterator;
      });
    };
    byLoops[filtered(statement.iterators, isUsed)].push_back(probe);
    append(inspector.before, probe.before);
    append(inspector.after, probe.after);
  }
  for (const auto& [loops, probes] : byLoops)
    inspector.passes.emplace(loops, Slicer(probes).run(statement.code));
  inspector.bounds = boundsOf(scop, statement);
  return inspector;
}

NameSet testedArrays(const Scop& scop) {
  NameSet tested;
  for (const auto& [a, b] : pairsThatMayOverlap(scop)) tested.insert({a, b});
  for (const Array& array : scop.arrays) {
    if (scop.watchesMemory && !array.isTemporary && isWritten(scop, array.name)) {
      tested.insert(array.name);
    }
  }
  return tested;
}

bool needsInspection(const Scop& scop, const Access& access) {
  const Array& array = scop.array(access.array());
  // A table of pointers must not be read beyond the rows that are really used.
  const int levels = pointerLevels(array);
  const bool isKnown = hasKnownExtent(access) && (levels == 0 || staysInItsRows(access, levels));
  if (isKnown && (levels == 0 || access.isCertain || !isLonePointer(scop, array.name)))
    return false;
  return testedArrays(scop).contains(array.name);
}

}  // namespace tunectl::model
