#include "compiler/codegen/c/guard.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "compiler/codegen/c/failure_tests.h"
#include "compiler/codegen/c/prelude.h"
#include "compiler/codegen/loops/dead_code.h"
#include "compiler/codegen/loops/scan.h"
#include "compiler/ir/syntax.h"
#include "compiler/model/inspector.h"
#include "compiler/model/program.h"

namespace tunectl::codegen {
namespace {

/// Sums and small multiples of sizes up to this cannot overflow a long.
constexpr int64_t kLargestSize = int64_t{1} << 40;
constexpr int kSpanFields = 4;

void giveUpIf(const Expr& condition, const std::string& reason, Block& code) {
  if (isConstant(condition, 0)) return;
  code.push_back(ifThen(condition, {ir::textLine("return " + ir::stringLiteral(reason) + ";")}));
}

/// Bytes from `begin` up to `end`.
struct Span {
  Expr begin;
  Expr end;
};

Expr overlap(const Span& a, const Span& b) {
  return logicalAnd(lessThan(a.begin, b.end), lessThan(b.begin, a.end));
}

/// An array's address, or a row's, as a number.
Expr addressOf(const Array& array, const std::vector<Expr>& rows) {
  const Expr pointer = rows.empty() ? ir::variable(array.name, Scalar::Long)
                                    : ir::element(array.name, Scalar::Index, rows);
  return ir::make({.op = Op::Cast, .type = Scalar::Index, .operands = {pointer}});
}

Block testRanges(const std::vector<ir::Symbol>& symbols) {
  Block code;
  for (const ir::Symbol& symbol : symbols) {
    if (symbol.type != Scalar::Index || sizeOf(symbol.declared) < 8) continue;
    const Expr size = ir::variable(symbol.name);
    const Expr least = integer(isUnsigned(symbol.declared) ? 0 : -kLargestSize);
    const Expr isHuge = binary(Op::Greater, size, integer(kLargestSize));
    giveUpIf(logicalOr(lessThan(size, least), isHuge), "a size is out of range", code);
  }
  return code;
}

/// For the sizes that the tuned code is written for.
Expr atSizes(const Scop& scop, const isl::pw_aff& exact, int64_t ifNone, const Names& names = {}) {
  return model::toExpr(exact.gist_params(scop.sizes.params()), names, integer(ifNone));
}

/// Work is counted in the boxes around the statements' instances.
void testWork(const Scop& scop, const Expr& enough, Block& code) {
  ExprSet boxes;
  for (const int index : scop.running()) {
    const isl::set& domain = scop.statements[index].domain;
    const auto isAlike = [&](const Statement& other) {
      return other.depth() == poly::dimensions(domain) && other.domain.is_equal(domain);
    };
    if (std::ranges::any_of(std::span(scop.statements).first(index), isAlike)) continue;
    Expr box = integer(1);
    for (int i = 0; i < poly::dimensions(domain); ++i) {
      const isl::pw_aff length = poly::maximum(domain, i).sub(poly::minimum(domain, i));
      box = minOf(times(box, atSizes(scop, length.add_constant(1), 0)), enough);
    }
    boxes.insert(box);
  }
  Expr isTiny = ir::literal("TUNECTL_THRESHOLDS", Scalar::Index);
  for (const Expr& box : boxes) isTiny = logicalAnd(isTiny, lessThan(box, enough));
  giveUpIf(isTiny, "the loops are too short to gain", code);
}

void testEmptiness(const Scop& scop, Block& code) {
  giveUpIf(unary(Op::Not, model::toCondition(scop.sizes, {})), "the loops are empty", code);
}

void testTables(const Scop& scop, Block& code) {
  for (const auto& [place, value] : scop.assumedEntries) {
    const Array& table = scop.array(place.first);
    std::vector<Expr> subscripts(table.strides.size(), integer(0));
    subscripts.back() = integer(place.second);
    giveUpIf(binary(Op::NotEqual, ir::element(table.name, table.element, subscripts),
                    integer(value, table.element)),
             "a table has changed", code);
  }
}

class GuardWriter {
 public:
  explicit GuardWriter(Context& context) : context_(context), scop_(*context.plan.scop) {}

  Guard run() {
    const ir::Region& region = context_.region();
    testSizes();
    testTables(scop_, code_);
    testColumns();
    // Before the inspectors, whose reads an assertion may protect.
    const FailureTests failures = failureTestsOf(region);
    append(code_, failures.code);
    const NameSet tested = testedArrays(scop_);
    for (const std::string& name : tested) {
      if (!hasExactRows(scop_.array(name))) declareSubscriptRanges(scop_.array(name));
    }
    std::vector<Span> watched;
    for (const auto& [begin, end] : failures.spans) watched.push_back({begin, end});
    for (const auto& [address, bytes] : region.watched) {
      watched.push_back({ir::variable(address), plus(ir::variable(address), ir::variable(bytes))});
    }
    const auto hasRows = [&](const std::string& name) {
      return model::pointerLevels(scop_.array(name)) > 0;
    };
    const bool hasTables = std::ranges::any_of(tested, hasRows);
    Block passes;
    std::optional<Block> bounds = Block();
    for (const int index : scop_.running()) {
      const model::Inspector inspector = inspectorOf(scop_, scop_.statements[index]);
      append(passes, inspection(scop_.statements[index], inspector));
      if (!inspector.bounds || hasTables) bounds.reset();
      if (bounds) append(*bounds, *inspector.bounds);
    }
    append(code_,
           bounds && !passes.empty() ? unlessApart(*bounds, passes, tested, watched) : passes);
    if (!hasTables) {
      testPairs(tested, watched, code_, [&](const Expr& overlaps, const std::string& reason) {
        giveUpIf(overlaps, reason, code_);
      });
      return {std::move(code_)};
    }
    const std::string comparer = context_.functionName("_overlap");
    testRows(tested, watched, comparer);
    return {std::move(code_), overlapFunction(comparer, context_.linkage)};
  }

 private:
  void testSizes() {
    code_ = testRanges(scop_.symbols);
    testEmptiness(scop_, code_);
    giveUpIf(model::toCondition(scop_.violations, {}),
             "a subscript leaves its row, a bound wraps around, or a check fails", code_);
    ExprSet strides;
    for (const Array& array : scop_.arrays) {
      for (const Expr& stride : array.strides) {
        if (!array.isTemporary && stride && stride->op != Op::Integer &&
            strides.insert(stride).second)
          giveUpIf(lessThan(stride, integer(1)), "a stride is not positive", code_);
      }
    }
  }

  void testColumns() {
    for (const auto& [name, columns] : context_.storage.columns) {
      const Array& first = scop_.array(name);
      for (const auto& [field, column] : columns) {
        const Expr expected = plus(addressOf(first, {}), column * sizeOf(first.element));
        if (field != name)
          giveUpIf(binary(Op::NotEqual, addressOf(scop_.array(field), {}), expected),
                   "the fields of a struct have moved", code_);
      }
    }
  }

  void declareSubscriptRanges(const Array& array) {
    const int rank = std::ssize(array.strides);
    for (int i = 0; i < rank; ++i) {
      isl::set values = poly::empty(1);
      for (const Statement& statement : scop_.statements) {
        const model::AffineReader reader(statement.iterators);
        for (const model::Access& access : statement.accesses) {
          if (access.array() != array.name) continue;
          if (access.isRegular && needsInspection(scop_, access)) continue;
          if (const auto index = reader.value(access.element->operands[i])) {
            values = values.unite(statement.domain.apply(index->as_map()));
          } else if (!needsInspection(scop_, access)) {
            values = values.unite(access.relation.range().apply(poly::variable(rank, i).as_map()));
          }
        }
      }
      values = values.coalesce();
      const auto [lowest, highest] = rangeUnder(array, {}, i);
      code_.push_back(declare(lowest, atSizes(scop_, poly::minimum(values, 0), 0)));
      code_.push_back(declare(highest, atSizes(scop_, poly::maximum(values, 0), -1)));
    }
  }

  Block inspection(const Statement& statement, const model::Inspector& inspector) {
    const auto& [before, passes, after, bounds] = inspector;
    if (passes.empty()) return {};
    Block code = before;
    for (const auto& [iterators, pass] : passes) {
      isl::set points = statement.domain;
      for (int i = statement.depth(); i-- > 0;) {
        if (!contains(iterators, statement.iterators[i])) points = poly::projectOut(points, i, 1);
      }
      const auto loops = mapped(iterators, [](const std::string& name) { return Nest{name}; });
      // In a scope, it is opaque to the passes that would reorder its accesses.
      const Nest nest = nestOver({}, loops, points, {ir::scope(pass)});
      code.push_back(ir::scope(removeDeadCode(scan(nest, scop_.sizes, context_.storage))));
    }
    append(code, after);
    return {ir::scope(std::move(code))};
  }

  /// The passes may take as long as the loops. They are needed only where arrays overlap within the
  /// wider bounds.
  Block unlessApart(const Block& bounds, const Block& passes, const NameSet& tested,
                    const std::vector<Span>& watched) const {
    ExprSet ends;
    for (const Stmt& stmt : bounds) ends.insert(stmt.target);
    Block code;
    Block anew;
    for (const Expr& end : ends) {
      code.push_back(declare(ir::variable("plain_" + end->name), end));
      anew.push_back(assign(end, code.back().target));
    }
    append(anew, passes);
    append(code, bounds);
    const Expr mayOverlap = ir::variable("may_overlap#");
    code.push_back(declare(mayOverlap, integer(0)));
    testPairs(tested, watched, code, [&](const Expr& overlaps, const std::string& /*reason*/) {
      code.push_back(ifThen(overlaps, {assign(mayOverlap, integer(1))}));
    });
    code.push_back(ifThen(mayOverlap, std::move(anew)));
    return {ir::scope(std::move(code))};
  }

  /// Rows may differ in length and some may be missing, so affine uses are followed row by row.
  bool hasExactRows(const Array& array) const {
    const auto isExact = [&](const model::Access* access) {
      return access->isRegular && !needsInspection(scop_, *access);
    };
    return model::pointerLevels(array) > 0 &&
           std::ranges::all_of(accessesTo(scop_, array.name), isExact);
  }

  /// { rows -> [the values of one subscript under them] }
  isl::map valuesUnder(const Array& array, int rows, int subscript) const {
    isl::set values = poly::empty(rows + 1);
    for (const model::Access* access : accessesTo(scop_, array.name)) {
      const isl::set reached = poly::keepFirst(access->relation.range(), subscript + 1);
      values = values.unite(poly::projectOut(reached, rows, subscript - rows));
    }
    return poly::splitAfter(values.coalesce(), rows);
  }

  /// The lowest and the highest value of a subscript under some rows; crossed if it has none.
  std::pair<Expr, Expr> rangeUnder(const Array& array, const std::vector<Expr>& rows,
                                   size_t subscript) const {
    if (!hasExactRows(array)) {
      return {model::lowestSeen(array.name, subscript), model::highestSeen(array.name, subscript)};
    }
    const isl::map values =
        valuesUnder(array, static_cast<int>(rows.size()), static_cast<int>(subscript));
    const Names names = mapped(rows, &ir::Node::name);
    return {atSizes(scop_, values.lexmin_pw_multi_aff().at(0), 0, names),
            atSizes(scop_, values.lexmax_pw_multi_aff().at(0), -1, names)};
  }

  /// What is touched of one row, or of the whole of an array that has no tables.
  Span spanOf(const Array& array, const std::vector<Expr>& rows) const {
    Expr lowest = integer(0);
    Expr highest = integer(1);
    for (size_t i = rows.size(); i < array.strides.size(); ++i) {
      const Expr& stride = array.strides[i];
      const bool down = stride->op == Op::Integer && stride->value < 0;
      const auto [least, most] = rangeUnder(array, rows, i);
      lowest = plus(lowest, times(down ? most : least, stride));
      highest = plus(highest, times(down ? least : most, stride));
    }
    const Expr base = addressOf(array, rows);
    const int size = sizeOf(array.element);
    return {plus(base, times(lowest, size)), plus(base, times(highest, size))};
  }

  void testPairs(const NameSet& tested, const std::vector<Span>& watched, Block& code,
                 const std::function<void(const Expr&, const std::string&)>& test) const {
    std::map<std::string, Span> spans;
    for (const std::string& name : tested) {
      const Span span = spanOf(scop_.array(name), {});
      const Span& named =
          spans[name] = {ir::variable(name + "_begin#"), ir::variable(name + "_end#")};
      code.push_back(declare(named.begin, span.begin));
      code.push_back(declare(named.end, span.end));
      if (!isWritten(scop_, name)) continue;
      for (const Span& other : watched)
        test(overlap(named, other), name + " overlaps a size or a pointer");
    }
    for (const auto& [a, b] : pairsThatMayOverlap(scop_))
      test(overlap(spans.at(a), spans.at(b)), fmt::format("{} and {} overlap", a, b));
  }

  using Recorder = std::function<Block(const Span& span, bool written, const Expr& row)>;

  /// Records each table of pointers and each row that lies under `rows`.
  Block visitRows(const Array& array, std::vector<Expr> rows, const Recorder& record) const {
    const size_t level = rows.size();
    // A row is known by its entry in its table, which the fields of one struct share.
    Expr entry = integer(0);
    if (level > 0)
      entry = plus(addressOf(array, {rows.begin(), rows.end() - 1}), times(rows.back(), 8));
    const bool written = isWritten(scop_, array.name);
    if (std::cmp_equal(level, model::pointerLevels(array)))
      return record(spanOf(array, rows), written, entry);
    const auto [least, most] = rangeUnder(array, rows, level);
    const Expr table = addressOf(array, rows);
    // An inner table counts as written with its rows, or two planes could share one unseen.
    Block code = record({plus(table, times(least, 8)), plus(table, times(plus(most, 1), 8))},
                        written && level > 0, entry);
    rows.push_back(ir::variable(fmt::format("row#{}", level)));
    // A table that only a branch on data uses may be null.
    code.push_back(ifThen(binary(Op::NotEqual, table, integer(0)),
                          {forLoop(rows.back(), least, most, visitRows(array, rows, record))}));
    return code;
  }

  /// Counts the spans, lists them on the heap, and has them sorted and compared.
  void testRows(const NameSet& tested, const std::vector<Span>& watched,
                const std::string& comparer) {
    const Expr count = ir::variable("count#");
    const std::string list = "spans#";
    context_.storage.arrays[list] = {list, Scalar::Long, {integer(kSpanFields), integer(1)}};
    const auto pass = [&](bool fills) {
      Names owners = {""};
      const auto recorder = [&](int64_t owner, bool isAlone) -> Recorder {
        return [=](const Span& span, bool written, const Expr& row) {
          const Expr tag = integer(2 * owner + (written ? 1 : 0));
          const std::vector<Expr> fields = {span.begin, span.end, tag, isAlone ? count : row};
          Block code;
          for (int i = 0; fills && i < kSpanFields; ++i) {
            code.push_back(assign(ir::element(list, Scalar::Long, {count, integer(i)}), fields[i]));
          }
          const Expr joins = ir::call("TUNECTL_JOINS", Scalar::Index, {ir::variable(list), count});
          code.push_back(
              assign(count, fills && isAlone ? minus(plus(count, 1), joins) : plus(count, 1)));
          return code;
        };
      };
      for (const Span& span : watched) append(code_, recorder(0, false)(span, false, integer(0)));
      for (const std::string& name : tested) {
        const Array& array = scop_.array(name);
        owners.push_back(array.group.empty() ? name + "#" : array.group);
        append(code_,
               visitRows(array, {}, recorder(indexOf(owners, owners.back()), array.group.empty())));
      }
    };
    const std::string spans = context_.printer.identifier(list);
    const std::string total = context_.printer.identifier(count->name);
    const std::string clash = context_.printer.identifier("clash#");
    code_.push_back(declare(count, integer(0)));
    pass(false);
    addLine("long *{0} = (long *)__builtin_malloc({1} * {2} * sizeof *{0});", spans, total,
            kSpanFields);
    addLine("if (!{}) return \"there is no memory to test for overlap\";", spans);
    code_.push_back(assign(count, integer(0)));
    pass(true);
    addLine("int {} = {}({}, {});", clash, comparer, spans, total);
    addLine("__builtin_free({});", spans);
    addLine("if ({}) return \"rows overlap\";", clash);
  }

  void addLine(std::string_view format, const auto&... values) {
    code_.push_back(ir::textLine(fmt::format(fmt::runtime(format), values...)));
  }

  Context& context_;
  const Scop& scop_;
  Block code_;
};

}  // namespace

Block shortcutOf(const Plan& plan) {
  if (plan.leastWork == 0) return {};
  Block tests;
  testEmptiness(*plan.scop, tests);
  testWork(*plan.scop, integer(plan.leastWork), tests);
  const NameSet needed = namesIn(tests);
  const auto isNeeded = [&](const ir::Symbol& symbol) { return needed.contains(symbol.name); };
  Block code = testRanges(filtered(plan.scop->symbols, isNeeded));
  append(code, std::move(tests));
  return code;
}

Guard guardOf(Context& context) { return GuardWriter(context).run(); }

}  // namespace tunectl::codegen
