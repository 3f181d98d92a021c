#include "compiler/codegen/c/guard.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "compiler/codegen/c/failure_tests.h"
#include "compiler/codegen/c/prelude.h"
#include "compiler/codegen/loops/dead_code.h"
#include "compiler/codegen/loops/scan.h"
#include "compiler/ir/linear.h"
#include "compiler/ir/syntax.h"
#include "compiler/model/affine.h"
#include "compiler/model/inspector.h"
#include "compiler/model/program.h"

namespace tunectl::codegen {
namespace {

using ir::Block;
using ir::Expr;
using ir::Op;
using ir::Scalar;

/// Sums and small multiples of sizes up to this cannot overflow a long.
constexpr int64_t kLargestSize = int64_t{1} << 40;
constexpr int kSpanFields = 4;

Expr times(const Expr& a, int64_t b) { return ir::times(a, ir::integer(b)); }

Block giveUpIf(const Expr& condition, const std::string& reason) {
  if (ir::isConstant(condition, 0)) return {};
  return {ir::ifThen(condition, {ir::textLine("return " + ir::stringLiteral(reason) + ";")})};
}

/// Bytes from `begin` up to `end`.
struct Span {
  Expr begin;
  Expr end;
};

Expr overlap(const Span& a, const Span& b) {
  return ir::binary(Op::And, ir::binary(Op::Less, a.begin, b.end),
                    ir::binary(Op::Less, b.begin, a.end));
}

/// An array's address, or a row's, as a number.
Expr addressOf(const ir::Array& array, const std::vector<Expr>& rows) {
  const Expr pointer = rows.empty() ? ir::variable(array.name, Scalar::Long)
                                    : ir::element(array.name, Scalar::Index, rows);
  return ir::make({.op = Op::Cast, .type = Scalar::Index, .operands = {pointer}});
}

Block testRanges(const std::vector<ir::Symbol>& symbols) {
  Block code;
  for (const ir::Symbol& symbol : symbols) {
    if (symbol.type != Scalar::Index || ir::sizeOf(symbol.declared) < 8) continue;
    const Expr size = ir::variable(symbol.name);
    const Expr least = ir::integer(ir::isUnsigned(symbol.declared) ? 0 : -kLargestSize);
    ir::append(code, giveUpIf(ir::binary(Op::Or, ir::binary(Op::Less, size, least),
                                         ir::binary(Op::Greater, size, ir::integer(kLargestSize))),
                              "a size is out of range"));
  }
  return code;
}

/// Work is counted in the boxes around the statements' instances.
Block testWork(const model::Scop& scop, const Expr& enough) {
  std::set<Expr, ir::ExprLess> boxes;
  for (const int index : model::statementsOf(scop.original)) {
    const isl::set& domain = scop.statements[index].domain;
    const auto isAlike = [&](const model::Statement& other) {
      return other.depth() == poly::dimensions(domain) && other.domain.is_equal(domain);
    };
    if (std::ranges::any_of(std::span(scop.statements).first(index), isAlike)) continue;
    Expr box = ir::integer(1);
    for (int i = 0; i < poly::dimensions(domain); ++i) {
      const isl::pw_aff length = poly::maximum(domain, i).sub(poly::minimum(domain, i));
      const Expr count = model::toExpr(length.add_constant(1).gist_params(scop.sizes.params()), {},
                                       ir::integer(0));
      box = ir::binary(Op::Min, ir::times(box, count), enough);
    }
    boxes.insert(box);
  }
  Expr isTiny = ir::literal("TUNECTL_THRESHOLDS", Scalar::Index);
  for (const Expr& box : boxes)
    isTiny = ir::binary(Op::And, isTiny, ir::binary(Op::Less, box, enough));
  return giveUpIf(isTiny, "the loops are too short to gain");
}

Block testEmptiness(const model::Scop& scop) {
  return giveUpIf(ir::unary(Op::Not, model::toCondition(scop.sizes, {})), "the loops are empty");
}

class GuardWriter {
 public:
  explicit GuardWriter(Context& context) : context_(context), scop_(*context.plan.scop) {}

  Guard run() {
    const ir::Region& region = context_.region();
    testSizes();
    // Before the inspectors, whose reads an assertion may protect.
    const FailureTests failures = failureTestsOf(region);
    ir::append(code_, failures.code);
    const std::set<std::string> tested = model::testedArrays(scop_);
    for (const std::string& name : tested) {
      if (!hasExactRows(scop_.array(name))) declareSubscriptRanges(scop_.array(name));
    }
    for (const model::Statement& statement : scop_.statements) inspect(statement);

    std::vector<Span> watched;
    for (const auto& [begin, end] : failures.spans) watched.push_back({begin, end});
    for (const auto& [address, bytes] : region.watched) {
      watched.push_back({ir::variable(address), plus(ir::variable(address), ir::variable(bytes))});
    }
    const auto hasRows = [&](const std::string& name) {
      return model::pointerLevels(scop_.array(name)) > 0;
    };
    if (std::ranges::none_of(tested, hasRows)) {
      testPairs(tested, watched);
      return {std::move(code_)};
    }
    const std::string comparer = context_.functionName("_overlap");
    testRows(tested, watched, comparer);
    return {std::move(code_), overlapFunction(comparer)};
  }

 private:
  void testSizes() {
    ir::append(code_, testRanges(scop_.symbols));
    ir::append(code_, testEmptiness(scop_));
    ir::append(code_,
               giveUpIf(model::toCondition(scop_.violations, {}),
                        "a subscript leaves its row, a bound wraps around, or a check fails"));
    std::set<Expr, ir::ExprLess> strides;
    for (const ir::Array& array : scop_.arrays) {
      for (const Expr& stride : array.strides) {
        if (array.isTemporary || !stride || stride->op == Op::Integer ||
            !strides.insert(stride).second)
          continue;
        ir::append(code_, giveUpIf(ir::binary(Op::Less, stride, ir::integer(1)),
                                   "a stride is not positive"));
      }
    }
  }

  void declareSubscriptRanges(const ir::Array& array) {
    const int rank = static_cast<int>(array.strides.size());
    for (int i = 0; i < rank; ++i) {
      isl::set values = isl::set::empty(poly::space(1));
      for (const model::Statement& statement : scop_.statements) {
        for (const model::Access& access : statement.accesses) {
          if (access.array() != array.name) continue;
          if (access.isRegular && model::needsInspection(scop_, access)) continue;
          if (const auto index =
                  model::AffineReader(statement.iterators).value(access.element->operands[i])) {
            values = values.unite(statement.domain.apply(poly::graph(*index)));
          } else if (!model::needsInspection(scop_, access)) {
            values = values.unite(access.relation.range().apply(poly::variable(rank, i).as_map()));
          }
        }
      }
      values = values.coalesce();
      const auto bound = [&](const isl::pw_aff& exact, int64_t ifNone) {
        return model::toExpr(exact.gist_params(scop_.sizes.params()), {}, ir::integer(ifNone));
      };
      code_.push_back(
          ir::declare(model::lowestSeen(array.name, i), bound(poly::minimum(values, 0), 0)));
      code_.push_back(
          ir::declare(model::highestSeen(array.name, i), bound(poly::maximum(values, 0), -1)));
    }
  }

  /// Runs the statement's inspector over the loops that it depends on.
  void inspect(const model::Statement& statement) {
    const Block inspector = model::inspectorOf(scop_, statement);
    if (inspector.empty()) return;
    const std::set<std::string> used = namesIn(inspector);
    Names counters = statement.iterators;
    isl::set points = statement.domain;
    for (int i = statement.depth(); i-- > 0;) {
      if (used.contains(counters[i])) continue;
      counters.erase(counters.begin() + i);
      points = poly::projectOut(points, i, 1);
    }
    // In a scope, it is opaque to the passes that would reorder its accesses.
    Nest nest{.piece = std::make_shared<Piece>(counters, points, Block{ir::scope(inspector)})};
    for (auto counter = counters.rbegin(); counter != counters.rend(); ++counter) {
      nest = {.counter = *counter, .children = {nest}};
    }
    code_.push_back(ir::scope(removeDeadCode(scan(nest, scop_.sizes, context_.storage))));
  }

  /// Rows may differ in length and some may be missing, so affine uses are followed row by row.
  bool hasExactRows(const ir::Array& array) const {
    const auto isExact = [&](const model::Access* access) {
      return access->isRegular && !model::needsInspection(scop_, *access);
    };
    return model::pointerLevels(array) > 0 && std::ranges::all_of(accessesTo(array), isExact);
  }

  std::vector<const model::Access*> accessesTo(const ir::Array& array) const {
    std::vector<const model::Access*> found;
    for (const model::Statement& statement : scop_.statements) {
      for (const model::Access& access : statement.accesses) {
        if (access.array() == array.name) found.push_back(&access);
      }
    }
    return found;
  }

  /// { rows -> [the values of one subscript under them] }
  isl::map valuesUnder(const ir::Array& array, int rows, int subscript) const {
    isl::set values = isl::set::empty(poly::space(rows + 1));
    for (const model::Access* access : accessesTo(array)) {
      const isl::set reached = poly::keepFirst(access->relation.range(), subscript + 1);
      values = values.unite(poly::projectOut(reached, rows, subscript - rows));
    }
    return poly::splitAfter(values.coalesce(), rows);
  }

  /// The lowest and the highest value of a subscript under some rows; crossed if it has none.
  std::pair<Expr, Expr> rangeUnder(const ir::Array& array, const std::vector<Expr>& rows,
                                   size_t subscript) const {
    if (!hasExactRows(array)) {
      return {model::lowestSeen(array.name, subscript), model::highestSeen(array.name, subscript)};
    }
    const isl::map values =
        valuesUnder(array, static_cast<int>(rows.size()), static_cast<int>(subscript));
    Names names;
    for (const Expr& row : rows) names.push_back(row->name);
    const auto bound = [&](const isl::pw_multi_aff& exact, int64_t ifNone) {
      return model::toExpr(exact.at(0).gist_params(scop_.sizes.params()), names,
                           ir::integer(ifNone));
    };
    return {bound(values.lexmin_pw_multi_aff(), 0), bound(values.lexmax_pw_multi_aff(), -1)};
  }

  /// What is touched of one row, or of the whole of an array that has no tables.
  Span spanOf(const ir::Array& array, const std::vector<Expr>& rows) const {
    Expr lowest = ir::integer(0);
    Expr highest = ir::integer(1);
    for (size_t i = rows.size(); i < array.strides.size(); ++i) {
      const Expr& stride = array.strides[i];
      const bool down = stride->op == Op::Integer && stride->value < 0;
      const auto [least, most] = rangeUnder(array, rows, i);
      lowest = plus(lowest, ir::times(down ? most : least, stride));
      highest = plus(highest, ir::times(down ? least : most, stride));
    }
    const Expr base = addressOf(array, rows);
    const int size = ir::sizeOf(array.element);
    return {plus(base, times(lowest, size)), plus(base, times(highest, size))};
  }

  void testPairs(const std::set<std::string>& tested, const std::vector<Span>& watched) {
    std::map<std::string, Span> spans;
    for (const std::string& name : tested) {
      const Span span = spanOf(scop_.array(name), {});
      const Span& named =
          spans[name] = {ir::variable(name + "_begin#"), ir::variable(name + "_end#")};
      code_.push_back(ir::declare(named.begin, span.begin));
      code_.push_back(ir::declare(named.end, span.end));
      if (!model::isWritten(scop_, name)) continue;
      for (const Span& other : watched) {
        ir::append(code_, giveUpIf(overlap(named, other), name + " overlaps a size or a pointer"));
      }
    }
    for (const auto& [a, b] : model::pairsThatMayOverlap(scop_)) {
      ir::append(code_, giveUpIf(overlap(spans.at(a), spans.at(b)),
                                 fmt::format("{} and {} overlap", a, b)));
    }
  }

  using Recorder = std::function<Block(const Span& span, bool written, const Expr& row)>;

  /// Records each table of pointers and each row that lies under `rows`.
  Block visitRows(const ir::Array& array, std::vector<Expr> rows, const Recorder& record) const {
    const size_t level = rows.size();
    if (std::cmp_equal(level, model::pointerLevels(array))) {
      // A row is known by its entry in its table, which the fields of one struct share.
      Expr entry = ir::integer(0);
      if (level > 0)
        entry = plus(addressOf(array, {rows.begin(), rows.end() - 1}), times(rows.back(), 8));
      return record(spanOf(array, rows), model::isWritten(scop_, array.name), entry);
    }
    const auto [least, most] = rangeUnder(array, rows, level);
    const Expr table = addressOf(array, rows);
    Block code =
        record({plus(table, times(least, 8)), plus(table, times(plus(most, ir::integer(1)), 8))},
               false, ir::integer(-1));
    rows.push_back(ir::variable(fmt::format("row#{}", level)));
    // A table that only a branch on data uses may be null.
    code.push_back(
        ir::ifThen(ir::binary(Op::NotEqual, table, ir::integer(0)),
                   {ir::forLoop(rows.back(), least, most, visitRows(array, rows, record))}));
    return code;
  }

  /// Counts the spans, lists them on the heap, and has them sorted and compared.
  void testRows(const std::set<std::string>& tested, const std::vector<Span>& watched,
                const std::string& comparer) {
    const Expr count = ir::variable("count#");
    const std::string list = "spans#";
    context_.storage.arrays[list] = {.name = list,
                                     .element = Scalar::Long,
                                     .strides = {ir::integer(kSpanFields), ir::integer(1)}};
    const auto pass = [&](bool fills) {
      std::vector<std::string> owners = {""};
      const auto recorder = [&](int64_t owner) -> Recorder {
        return [&, owner](const Span& span, bool written, const Expr& row) {
          const std::vector<Expr> fields = {span.begin, span.end,
                                            ir::integer(2 * owner + (written ? 1 : 0)), row};
          Block code;
          for (int i = 0; fills && i < kSpanFields; ++i) {
            code.push_back(
                ir::assign(ir::element(list, Scalar::Long, {count, ir::integer(i)}), fields[i]));
          }
          code.push_back(ir::assign(count, plus(count, ir::integer(1))));
          return code;
        };
      };
      for (const Span& span : watched) ir::append(code_, recorder(0)(span, false, ir::integer(0)));
      for (const std::string& name : tested) {
        const ir::Array& array = scop_.array(name);
        owners.push_back(array.group.empty() ? name + "#" : array.group);
        const int64_t owner = std::ranges::find(owners, owners.back()) - owners.begin();
        ir::append(code_, visitRows(array, {}, recorder(owner)));
      }
    };
    const std::string spans = context_.printer.identifier(list);
    const std::string total = context_.printer.identifier(count->name);
    const std::string clash = context_.printer.identifier("clash#");
    code_.push_back(ir::declare(count, ir::integer(0)));
    pass(false);
    code_.push_back(ir::textLine(fmt::format(
        "long *{0} = __builtin_malloc({1} * {2} * sizeof *{0});", spans, total, kSpanFields)));
    code_.push_back(ir::textLine(
        fmt::format("if (!{}) return \"there is no memory to test for overlap\";", spans)));
    code_.push_back(ir::assign(count, ir::integer(0)));
    pass(true);
    code_.push_back(
        ir::textLine(fmt::format("int {} = {}({}, {});", clash, comparer, spans, total)));
    code_.push_back(ir::textLine(fmt::format("__builtin_free({});", spans)));
    code_.push_back(ir::textLine(fmt::format("if ({}) return \"rows overlap\";", clash)));
  }

  Context& context_;
  const model::Scop& scop_;
  Block code_;
};

}  // namespace

Block shortcutOf(const model::Plan& plan) {
  if (plan.leastWork == 0) return {};
  Block tests = testEmptiness(*plan.scop);
  ir::append(tests, testWork(*plan.scop, ir::integer(plan.leastWork)));
  const std::set<std::string> needed = namesIn(tests);
  std::vector<ir::Symbol> sizes = plan.scop->symbols;
  std::erase_if(sizes, [&](const ir::Symbol& symbol) { return !needed.contains(symbol.name); });
  Block code = testRanges(sizes);
  ir::append(code, std::move(tests));
  return code;
}

Guard guardOf(Context& context) { return GuardWriter(context).run(); }

}  // namespace tunectl::codegen
