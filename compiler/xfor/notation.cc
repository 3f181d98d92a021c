#include "compiler/xfor/notation.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "compiler/codegen/c/context.h"
#include "compiler/codegen/loops/build_nest.h"
#include "compiler/codegen/loops/loops.h"
#include "compiler/codegen/loops/scan.h"
#include "compiler/codegen/nest/bounds.h"
#include "compiler/ir/linear.h"
#include "compiler/model/affine.h"
#include "compiler/transform/recipe.h"

namespace tunectl::xfor {
namespace {

using codegen::Nest;
using codegen::Piece;
using codegen::Range;
using ir::Expr;
using ir::Op;
using model::Names;
using Values = std::map<std::string, Expr>;

bool isLoop(const Nest& nest) { return !nest.piece && !nest.isInRegisterTile(); }

/// The loop and those in it, if no two of them stand side by side; else nothing.
std::vector<const Nest*> chainOf(const Nest& loop) {
  std::vector<const Nest*> chain = {&loop};
  while (true) {
    const auto& children = chain.back()->children;
    if (std::ranges::count_if(children, isLoop) > 1) return {};
    const auto inner = std::ranges::find_if(children, isLoop);
    if (inner == children.end()) return chain;
    chain.push_back(&*inner);
  }
}

/// One copy of a statement, over the counters of its loops.
struct Member {
  std::shared_ptr<Piece> piece;
  int levels;        ///< How many loops of the xfor are around it.
  bool isAfterLoop;  ///< Whether it follows the next of them.
  struct Loop {
    Expr index;
    Expr first;  ///< Of the counter, as is the next.
    Expr last;
    Expr lead;  ///< The counter less the index.
  };
  std::vector<Loop> loops;
  Values counters;  ///< In terms of its indices.
  Expr test;        ///< What its bounds leave open.
};

/// Appends the copies that a register tile makes, in the order that they run.
void unroll(const Nest& nest, std::vector<int64_t>& copies, const Member& like,
            std::vector<Member>& members) {
  if (!nest.piece) {
    for (copies.push_back(0); copies.back() < nest.count; ++copies.back()) {
      for (const Nest& child : nest.children) unroll(child, copies, like, members);
    }
    return copies.pop_back();
  }
  Names counters = nest.piece->counters();
  isl::set points = nest.piece->points();
  Values values;
  for (auto copy = copies.rbegin(); copy != copies.rend(); ++copy) {
    values[counters.back()] = ir::integer(*copy);
    counters.pop_back();
    points = poly::slice(points, static_cast<int>(counters.size()), *copy);
  }
  const auto fixed = [&](const Expr& expr) { return ir::simplify(ir::substitute(expr, values)); };
  if (points.is_empty()) return;
  members.push_back(like);
  members.back().piece =
      std::make_shared<Piece>(counters, points, ir::mapExpressions(nest.piece->code, fixed));
}

/// What to take off a counter for it to be a subscript of the element that is written, as the
/// user's own iterator was. That undoes the shift and the skew, which then show in the offset.
Expr leadOf(const Piece& piece, size_t position) {
  const Names& counters = piece.counters();
  const ir::Stmt& last = piece.code.back();
  if (!last.target) return ir::integer(0);
  for (const Expr& subscript : last.target->operands) {
    ir::Linear lead = ir::linearize(ir::variable(counters[position]));
    lead.add(ir::linearize(subscript), -1);
    const auto isOuter = [&](const auto& term) {
      return term.second == 0 ||
             (term.first->op == Op::Variable &&
              std::count(counters.begin(), counters.begin() + position, term.first->name) > 0);
    };
    if (std::ranges::all_of(lead.terms, isOuter)) return lead.toExpr();
  }
  return ir::integer(0);
}

class Writer {
 public:
  explicit Writer(codegen::Context& context)
      : storage_(context.storage), printer_(context.printer) {}

  void writeChildren(const Nest& parent, const isl::set& known) {
    for (const Nest& nest : parent.children) {
      const std::vector<const Nest*> chain =
          isLoop(nest) ? chainOf(nest) : std::vector<const Nest*>();
      if (!chain.empty()) {
        writeXfor(chain, known);
      } else if (isLoop(nest)) {
        writeFor(nest, known);
      } else {
        std::vector<Member> members;
        std::vector<int64_t> copies;
        unroll(nest, copies, {}, members);
        for (Member& member : members) {
          if (findBounds(member, 0, known)) writeBody("", member);
        }
      }
    }
  }

  ir::Block lines;

 private:
  void line(const std::string& text) {
    lines.push_back(ir::textLine(std::string(indent_, ' ') + text));
    lines.back().body = std::exchange(spelt_, {});
  }

  /// A header takes functions where other code has macros.
  std::string inHeader(const Expr& expr) {
    spelt_.push_back(ir::ifThen(expr, {}));
    return printer_.expression(ir::rewrite(ir::simplify(expr), [](const Expr& node) {
      const auto call = [&](const char* name) {
        return ir::call(name, node->type, node->operands);
      };
      switch (node->op) {
        case Op::Min: return call("min");
        case Op::Max: return call("max");
        case Op::FloorDivide: return call("floord");
        case Op::Modulo:
          return ir::minus(node->operands[0], ir::times(call("floord"), node->operands[1]));
        default: return node;
      }
    }));
  }

  void writeDirective(const Nest& loop) {
    if (!loop.isThreaded) return;
    if (std::ranges::any_of(storage_.buffers, &codegen::Buffer::perThread)) {
      throw InputError("these threads need buffers of their own, which an xfor cannot give them",
                       "leave --format out, or tune without threads");
    }
    line("#pragma omp parallel for" +
         (loop.count > 0 ? fmt::format(" num_threads({})", loop.count) : ""));
  }

  /// What holds in a loop with these bounds, which may be less than what its range knows.
  static isl::set within(const isl::set& known, const Names& counters, const Range& range) {
    const Expr counter = ir::variable(counters.back());
    const Expr inside = ir::binary(Op::And, ir::binary(Op::GreaterEqual, counter, range.first),
                                   ir::binary(Op::LessEqual, counter, range.last));
    return poly::addDimensions(known, 1)
        .intersect(model::AffineReader(counters).truth(inside).value())
        .coalesce();
  }

  void writeFor(const Nest& loop, const isl::set& known) {
    counters_.push_back(loop.counter);
    if (const std::optional<Range> range = rangeOf(loop, counters_, known)) {
      writeDirective(loop);
      const ir::Stmt head = ir::forLoop(ir::variable(loop.counter), range->first, range->last, {});
      spelt_.push_back(head);
      line(fmt::format("for (long {0} = {1}; {0} <= {2}; {0}++) {{",
                       printer_.identifier(loop.counter), printer_.expression(range->first),
                       printer_.expression(range->last)));
      indent_ += 2;
      writeChildren(loop, within(known, counters_, *range));
      indent_ -= 2;
      line("}");
    }
    counters_.pop_back();
  }

  /// False if it never runs.
  bool findBounds(Member& member, size_t label, isl::set known) const {
    Names counters = counters_;
    const Nest alone{.children = {{.piece = member.piece}}};
    for (int level = 0; level < member.levels; ++level) {
      const std::string counter = member.piece->counters()[counters.size()];
      const Expr lead = ir::substitute(leadOf(*member.piece, counters.size()), member.counters);
      counters.push_back(counter);
      const std::optional<Range> range = rangeOf(alone, counters, known);
      if (!range) return false;
      const Expr index = ir::variable(
          fmt::format("{}{}#{}", counter.substr(0, counter.find('#')), label, counters.size()));
      member.loops.push_back({index, range->first, range->last, lead});
      member.counters[counter] = ir::plus(index, lead);
      known = within(known, counters, *range);
    }
    member.test = model::toCondition(member.piece->points().gist(known), counters);
    return true;
  }

  void writeBody(const std::string& label, const Member& member) {
    ir::Block code = member.piece->code;
    if (!ir::isConstant(member.test, 1)) code = {ir::ifThen(member.test, code)};
    if (code.size() > 1) code = {ir::scope(code)};
    code = ir::mapExpressions(code, [&](const Expr& expr) {
      return ir::simplify(ir::substitute(expr, member.counters));
    });
    ir::append(spelt_, code);
    std::string text = printer_.block(code, indent_ + 2);
    text.pop_back();
    line(label + text.substr(indent_ + 2));
  }

  void writeHeader(const std::vector<Member>& members, int level) {
    // Only the differences between offsets matter.
    ir::Linear common = ir::linearize(members[0].loops[level].first);
    for (const Member& member : members) {
      if (member.levels <= level) break;
      ir::Linear gap = ir::linearize(member.loops[level].first);
      gap.add(common, -1);
      const bool isConstant = gap.toExpr()->op == Op::Integer;
      common = isConstant ? common : ir::Linear{{}, common.constant};
      common.constant =
          std::min(common.constant, ir::linearize(member.loops[level].first).constant);
    }
    std::array<std::vector<std::string>, 5> lists;
    for (const Member& member : members) {
      if (member.levels <= level) break;
      const Member::Loop& loop = member.loops[level];
      const auto less = [&](const Expr& bound, const Expr& by) {
        return inHeader(ir::substitute(ir::minus(bound, by), member.counters));
      };
      const std::string index = printer_.expression(loop.index);
      lists[0].push_back(index + " = " + less(loop.first, loop.lead));
      lists[1].push_back(index + " <= (" + less(loop.last, loop.lead) + ")");
      lists[2].push_back(index + "++");
      lists[3].emplace_back("1");
      lists[4].push_back(less(loop.first, common.toExpr()));
    }
    line(fmt::format("xfor (long {};", fmt::join(lists[0], ", ")));
    line(fmt::format("      {};", fmt::join(lists[1], ", ")));
    line(fmt::format("      {}; {}; /* offsets */ {}) {{", fmt::join(lists[2], ", "),
                     fmt::join(lists[3], ", "), fmt::join(lists[4], ", ")));
  }

  void writeLevel(const std::vector<const Nest*>& chain, const std::vector<Member>& members,
                  int level) {
    if (members.empty() || members[0].levels <= level) return;
    writeDirective(*chain[level]);
    writeHeader(members, level);
    indent_ += 2;
    for (const bool isAfterLoop : {false, true}) {
      if (isAfterLoop) writeLevel(chain, members, level + 1);
      for (size_t label = 0; label < members.size(); ++label) {
        const Member& member = members[label];
        if (member.levels != level + 1 || member.isAfterLoop != isAfterLoop) continue;
        writeBody(fmt::format("{}: ", label), member);
      }
    }
    indent_ -= 2;
    line("}");
  }

  /// Inner lists may be shorter only at their end, so the deepest statements get the first labels.
  void writeXfor(const std::vector<const Nest*>& chain, const isl::set& known) {
    std::vector<Member> members;
    for (int levels = static_cast<int>(chain.size()); levels > 0; --levels) {
      Member like = {.levels = levels, .isAfterLoop = false};
      std::vector<int64_t> copies;
      for (const Nest& child : chain[levels - 1]->children) {
        like.isAfterLoop = like.isAfterLoop || isLoop(child);
        if (!isLoop(child)) unroll(child, copies, like, members);
      }
    }
    std::vector<Member> running;
    for (Member& member : members) {
      if (findBounds(member, running.size(), known)) running.push_back(member);
    }
    writeLevel(chain, running, 0);
  }

  const codegen::Storage& storage_;
  codegen::CPrinter& printer_;
  ir::Block spelt_;  ///< By the next line.
  Names counters_;   ///< Of the plain loops around.
  int indent_ = 0;
};

codegen::Loops asXfors(codegen::Context& context) {
  const model::Plan& plan = context.plan;
  Writer writer(context);
  writer.writeChildren(buildNest(plan, context.storage, codegen::Statements::Plain),
                       plan.scop->sizes);
  ir::append(writer.lines, plan.scop->exitValues);
  return {.body = withStackBuffers(std::move(writer.lines), context.storage, false),
          .isPlain = true};
}

bool hasVectorsAcrossLoops(const model::Schedule& order) {
  return std::ranges::any_of(model::statementsOf(order), [&](int statement) {
    std::string innermost;
    for (const model::Schedule* loop : model::loopsAround(order, statement)) {
      const model::Row& row = loop->rows.at(statement);
      if (loop->role == model::Role::Lane && row.cutFrom != innermost) return true;
      if (!loop->isInRegisterTile()) innermost = row.name;
    }
    return false;
  });
}

/// The steps that xfors are to express. Throws InputError where one is beyond them.
transform::Recipe stepsToExpress(const Compiler& compiler, const std::string& recipe) {
  using namespace transform;
  Recipe steps = parseRecipe(recipe);
  const auto isVector = is<Vector>;
  // Vectors along an innermost loop are what a compiler will make of it.
  const bool crosses = std::ranges::any_of(steps, isVector) &&
                       std::ranges::any_of(compiler.replay(recipe), [](const auto& plan) {
                         return plan && hasVectorsAcrossLoops(plan->schedule);
                       });
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    const Phase phase = kindOf(step).phase;
    const bool isBeyond =
        (phase == Phase::Offload || phase == Phase::Storage) && !is<Threshold>(step);
    if (!isBeyond && !(crosses && isVector(step))) continue;
    throw InputError(
        {diagnose(steps, i, "").location,
         isVector(step) ? "xfor loops cannot express vectors of an outer loop"
                        : fmt::format("xfor loops cannot express the step '{}'", kindOf(step).name),
         "`tunectl submit --space xfor` keeps to the steps that they can"});
  }
  std::erase_if(steps, isVector);
  return steps;
}

}  // namespace

host::TunedCode lowerToXfors(const Compiler& compiler, const std::string& recipe) {
  return compiler.lower(transform::toString(stepsToExpress(compiler, recipe)), asXfors);
}

}  // namespace tunectl::xfor
