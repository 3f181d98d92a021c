#include "compiler/xfor/file.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "compiler/codegen/c/c_printer.h"
#include "compiler/codegen/loops/scan.h"
#include "compiler/codegen/nest/bounds.h"
#include "compiler/ir/linear.h"
#include "compiler/ir/syntax.h"
#include "compiler/model/program.h"
#include "compiler/xfor/instances.h"
#include "compiler/xfor/parse.h"
#include "proto/kernel.pb.h"

namespace tunectl::xfor {
namespace {

using codegen::Nest;
using ir::Expr;
using ir::Op;

/// Grains whose pattern repeats within so many points are unrolled, which leaves them no test.
constexpr int64_t kLongestPeriod = 8;
constexpr std::chrono::seconds kLongestTranslation{20};

void collectOperands(const Expr& expr, Op op, std::vector<Expr>& operands) {
  if (expr->op == op) {
    for (const Expr& operand : expr->operands) collectOperands(operand, op, operands);
  } else if (std::ranges::none_of(operands, [&](const Expr& one) { return ir::same(one, expr); })) {
    operands.push_back(expr);  // Compilers warn of a value that is compared with itself.
  }
}

/// Each choice repeats its operands, so a balanced tree keeps the text short.
Expr extremeOf(std::span<const Expr> values, Op order) {
  if (values.size() == 1) return values[0];
  const Expr left = extremeOf(values.first(values.size() / 2), order);
  const Expr right = extremeOf(values.subspan(values.size() / 2), order);
  return ir::select(ir::binary(order, left, right), left, right);
}

/// With C's own operators only, so that it needs no macro.
Expr spelledOut(const Expr& expr) {
  if (expr->op == Op::Min || expr->op == Op::Max) {
    std::vector<Expr> values;
    collectOperands(expr, expr->op, values);
    std::ranges::transform(values, values.begin(), spelledOut);
    return extremeOf(values, expr->op == Op::Min ? Op::Less : Op::Greater);
  }
  const Expr node = ir::mapOperands(expr, spelledOut);
  if (node->op != Op::FloorDivide && node->op != Op::Modulo) return node;
  const Expr& value = node->operands[0];
  const Expr& divisor = node->operands[1];
  const Expr lowered = ir::minus(value, ir::integer(divisor->value - 1));
  const Expr quotient = ir::binary(
      Op::Divide, ir::select(ir::binary(Op::Less, value, ir::integer(0)), lowered, value), divisor);
  if (node->op == Op::FloorDivide) return quotient;
  return ir::minus(value, ir::times(quotient, divisor));
}

/// Like the first nest's indices, without their numbers, and unlike any name that the xfor uses.
void nameCounters(const Level& level, size_t depth, std::set<std::string>& taken,
                  model::Names& names) {
  if (depth == names.size()) {
    const std::string& index = level.loops.front().index;
    std::string name = index.substr(0, index.find_last_not_of("0123456789") + 1);
    while (!taken.insert(name).second || name == "do" || name == "if") name += 'x';
    names.push_back(name);
  }
  for (const Item& item : level.items) {
    for (const Level& inner : item.inner) nameCounters(inner, depth + 1, taken, names);
  }
}

/// A directive that makes the next line count as the one at this place, and blanks up to its
/// column.
std::string resumingAt(const Location& place) {
  constexpr int kWidestMargin = 400;
  return fmt::format("#line {} {}\n{:{}}", place.line, ir::stringLiteral(place.file), "",
                     std::min(place.column - 1, kWidestMargin));
}

/// Where a body goes among the others, and the place of the test that guards it in the model's
/// form.
struct GuardedPlacement {
  Location guard;
  ir::Placement placement;
};

template <typename Work>
auto withinLimits(const Xfor& xfor, const File& file, const Work& work) {
  try {
    const poly::OperationLimit limit(model::kOperationLimit);
    const poly::TimeLimit time(kLongestTranslation);
    return work();
  } catch (const isl::exception&) {
    throw InputError({file.locate(xfor.top.at),
                      "the bounds and offsets of this xfor are too intricate to analyse",
                      "use fewer divisions, minima and maxima"});
  }
}

std::set<std::string> unionOf(std::set<std::string> a, std::set<std::string> b) {
  a.merge(b);
  return a;
}

frontend::ExpandedFile expandedIfNeeded(const v1::Source& source) {
  const bool mayHaveOne = source.main().text().find("xfor") != std::string::npos;
  return mayHaveOne ? frontend::expand(source) : frontend::ExpandedFile();
}

/// Returns how many of the guards it has found.
size_t place(std::vector<ir::Control>& controls, const std::vector<GuardedPlacement>& guards,
             const std::shared_ptr<const ir::Placement>& around) {
  size_t found = 0;
  for (ir::Control& control : controls) {
    const auto guard = std::ranges::find_if(guards, [&](const GuardedPlacement& one) {
      return control.kind == ir::Control::Kind::Branch && one.guard.line == control.location.line &&
             one.guard.column == control.location.column;
    });
    auto inside = around;
    if (!around && guard != guards.end()) {
      inside = std::make_shared<const ir::Placement>(guard->placement);
      ++found;
    }
    if (inside && control.kind == ir::Control::Kind::Statement) control.placement = inside;
    found += place(control.body, guards, inside) + place(control.otherwise, guards, inside);
  }
  return found;
}

std::string withLineEndings(const std::string& text, std::string_view ending) {
  std::string result;
  for (const char c : text) {
    if (c == '\n' && ending == "\r\n" && !result.ends_with('\r')) result += '\r';
    result += c;
  }
  return result;
}

}  // namespace

class File::Emitter {
 public:
  Emitter(const Xfor& xfor, Form form, const File& file) : xfor_(xfor), form_(form), file_(file) {
    form_.isInSequence = form.isInSequence || hasBareHole(xfor);
    std::set<std::string> taken = namesAround_;
    nameCounters(xfor.top, 0, taken, counters_);
    for (const std::string& counter : counters_) printer_.identifier(counter);
    bodies_ = instancesOf(xfor, counters_, !form_.isInSequence, file.locator_);
  }

  std::string text() {
    Nest root;
    for (size_t nest = 0; nest < (form_.isInSequence ? xfor_.top.loops.size() : 1); ++nest) {
      root.children.push_back(loopOf(xfor_.top, 0, static_cast<int>(nest)));
    }
    const bool mayCopy =
        std::ranges::none_of(bodies_, [](const Instances& one) { return one.body->mustStayOne; });
    const ir::Block loops =
        form_.isForModel || !mayCopy
            ? withWholeTests(root, {}, poly::universe(0))
            : codegen::scan(root, poly::universe(0), storage_, codegen::Macros::None);
    const std::string code = printer_.block(
        ir::mapExpressions(loops, [&](const Expr& expr) { return forPrinting(expr); }), 4);

    std::string head;
    for (const auto& [value, number] : xfor_.parameters.assumed) {
      head += fmt::format("    _Static_assert(({}) == {}, \"run tunectl xfor again\");\n", value,
                          number);
    }
    for (const std::string& name : usedParameters_) {
      // A bound in floating point would be cut short without a word, so it is made not to compile.
      head += fmt::format("    const long {} __attribute__((__unused__)) = ({}) | 0;\n",
                          printer_.identifier(name), xfor_.parameters.texts.at(name));
    }
    if (form_.isForModel) return fmt::format("{{\n{}{}  }}", head, code);
    return fmt::format(
        "{{\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wshadow\"\n"
        "{}{}#pragma GCC diagnostic pop\n  }}",
        head, code);
  }

  std::vector<GuardedPlacement> placements() {
    std::vector<GuardedPlacement> all;
    for (const Instances& instances : bodies_) {
      ir::Placement placement = {.group = xfor_.top.at,
                                 .body = instances.body->labelAt,
                                 .nest = instances.body->label,
                                 .firstLoop = counters_.front(),
                                 .places = instances.places};
      for (int level = 0; level < instances.depth(); ++level) {
        placement.positions.push_back(positionOf(instances, level));
        placement.isParallel.push_back(!instances.levels[level]->directive.empty());
      }
      all.push_back({file_.locate(instances.body->labelAt), placement});
    }
    return all;
  }

 private:
  bool hasParameter(const Expr& expr) const {
    return ir::anyOf(expr,
                     [&](const Expr& node) { return xfor_.parameters.texts.contains(node->name); });
  }

  /// A schedule holds no parameters, so an offset that has some becomes a loop of one iteration.
  std::string standInFor(const Instances& instances, int level) {
    if (!form_.isForModel || !form_.isInSequence || !hasParameter(instances.offsets[level]))
      return "";
    return printer_.identifier(counters_[level] + "_offset#");
  }

  Expr positionOf(const Instances& instances, int level) {
    const Expr& grain = instances.grains[level];
    Expr offset = instances.offsets[level];
    Expr iteration = ir::variable(counters_[level]);
    if (const std::string standIn = standInFor(instances, level); !standIn.empty()) {
      offset = ir::variable(standIn);
    }
    if (!form_.isInSequence) {
      const Expr travelled = ir::minus(iteration, withGivenValues(offset, xfor_));
      if (grain->op == Op::Integer) return ir::simplify(ir::plus(offset, travelled));
      iteration = ir::binary(Op::FloorDivide, travelled, withGivenValues(grain, xfor_));
    }
    return ir::plus(offset, ir::times(iteration, grain));
  }

  Expr forPrinting(const Expr& expr) {
    return ir::rewrite(spelledOut(expr), [&](const Expr& node) {
      const auto parameter = xfor_.parameters.texts.find(node->name);
      if (parameter == xfor_.parameters.texts.end()) return node;
      if (form_.isForModel)
        return ir::literal("(long)(" + parameter->second + ")", ir::Scalar::Index);
      usedParameters_.insert(node->name);
      return node;
    });
  }

  std::string print(const Expr& expr) { return printer_.expression(forPrinting(expr)); }

  /// The indices are constants of the body's own, so threads need not be told of them.
  ir::Block codeOf(const Instances& instances) {
    const Body& body = *instances.body;
    std::string head;
    for (int level = 0; level < instances.depth(); ++level) {
      const std::string standIn = standInFor(instances, level);
      if (standIn.empty()) continue;
      head += fmt::format("for (long {0} = {1}; {0} <= {1}; {0}++) ", standIn,
                          print(instances.offsets[level]));
    }
    head += '{';
    for (int level = 0; level < instances.depth(); ++level) {
      const Loop& loop = instances.loopAt(level);
      head += fmt::format(" const {}{} __attribute__((__unused__)) = {};",
                          loop.type.empty() ? "__typeof__(" + loop.index + ") " : loop.type,
                          loop.index, print(instances.indices[level]));
    }
    const std::string own =
        file_.translate(body.text, body.inside, [&](const Xfor&) { return form_; });
    return {ir::textLine(fmt::format("{}{}\n{}{}\n}}{}", head, body.continues ? " do {" : "",
                                     resumingAt(file_.locate(body.text.begin)), own,
                                     body.continues ? " while (0); }" : ""))};
  }

  /// 1 where the loop is not to be unrolled.
  int64_t periodOf(const Level& level, int depth) const {
    if (form_.isForModel || form_.isInSequence || !level.directive.empty()) return 1;
    int64_t period = 1;
    for (const Instances& instances : bodies_) {
      if (instances.depth() <= depth || instances.levels[depth] != &level) continue;
      period = std::lcm(period, withGivenValues(instances.grains[depth], xfor_)->value);
      if (instances.depth() > depth + 1 || instances.body->mustStayOne || period > kLongestPeriod)
        return 1;
    }
    return period;
  }

  /// Those at `period * counter + phase` on the innermost axis.
  Instances atPhase(Instances instances, int64_t period, int64_t phase) const {
    const int depth = instances.depth();
    std::vector<isl::aff> point;
    for (int level = 0; level < depth; ++level) point.push_back(poly::variable(depth, level));
    point.back() = point.back().scale(period).add_constant(phase);
    instances.points = instances.points.preimage(poly::tuple(depth, point)).coalesce();
    const std::map<std::string, Expr> values = {
        {counters_[depth - 1], model::toExpr(point.back(), counters_)}};
    for (Expr& index : instances.indices) index = ir::simplify(ir::substitute(index, values));
    return instances;
  }

  Nest loopOf(const Level& level, int depth, int nest) {
    Nest loop{.counter = counters_[depth], .directive = level.directive};
    const int64_t period = periodOf(level, depth);
    for (int64_t phase = 0; phase < period; ++phase) {
      for (const Item& item : level.items) {
        if (!item.body) {
          loop.children.push_back(loopOf(item.inner.front(), depth + 1, nest));
          continue;
        }
        if (form_.isInSequence && item.body->label != nest) continue;
        const Instances instances =
            atPhase(*std::ranges::find(bodies_, &*item.body, &Instances::body), period, phase);
        if (instances.points.is_empty()) continue;
        const auto piece = std::make_shared<codegen::Piece>(
            model::Names(counters_.begin(), counters_.begin() + depth + 1), instances.points,
            codeOf(instances));
        bodyOf_[piece.get()] = instances.body;
        loop.children.push_back({.piece = piece});
      }
    }
    std::erase_if(loop.children,
                  [](const Nest& child) { return !child.piece && child.children.empty(); });
    return loop;
  }

  ir::Block withWholeTests(const Nest& parent, model::Names counters, const isl::set& known) {
    ir::Block code;
    for (const Nest& nest : parent.children) {
      if (nest.piece) {
        const Location label = file_.locate(bodyOf_.at(nest.piece.get())->labelAt);
        code.push_back(
            ir::textLine(fmt::format("\n{}if ({})", resumingAt(label),
                                     print(model::toCondition(nest.piece->points(), counters)))));
        ir::append(code, nest.piece->code);
        continue;
      }
      counters.push_back(nest.counter);
      if (const auto range = codegen::rangeOf(nest, counters, known)) {
        if (!nest.directive.empty()) code.push_back(ir::textLine(nest.directive));
        code.push_back(ir::forLoop(ir::variable(nest.counter), range->first, range->last,
                                   withWholeTests(nest, counters, range->known)));
      }
      counters.pop_back();
    }
    return code;
  }

  const Xfor& xfor_;
  Form form_;
  const File& file_;
  model::Names counters_;
  std::vector<Instances> bodies_;
  std::map<const codegen::Piece*, const Body*> bodyOf_;
  std::set<std::string> usedParameters_;
  codegen::Storage storage_;
  const std::set<std::string> namesAround_ = unionOf(file_.macros_, xfor_.words);
  codegen::CPrinter printer_{storage_, namesAround_};
};

bool hasBareHole(const Xfor& xfor) {
  return std::ranges::any_of(xfor.holes, [](const auto& entry) { return !entry.second.given; });
}

std::string File::translate(Span part, const std::vector<Xfor>& xfors,
                            const std::function<Form(const Xfor&)>& formOf) const {
  std::string text;
  for (const Xfor& xfor : xfors) {
    text.append(text_, part.begin, xfor.span.begin - part.begin);
    text += withinLimits(xfor, *this, [&] { return Emitter(xfor, formOf(xfor), *this).text(); });
    text += '\n' + resumingAt(locate(xfor.span.end));
    part.begin = xfor.span.end;
  }
  return text.append(text_, part.begin, part.end - part.begin);
}

File::File(const v1::Source& source)
    : File(source.main().path(), source.main().text(), expandedIfNeeded(source)) {}

File::File(std::string path, std::string text, frontend::ExpandedFile expanded)
    : path_(std::move(path)), text_(std::move(text)), macros_(std::move(expanded.macros)) {
  if (!expanded.tokens.empty()) xfors_ = parse(expanded.tokens, splice::tokensOf(text_), locator_);
}

std::string File::translated(const std::function<Form(const Xfor&)>& formOf) const {
  if (xfors_.empty()) return text_;
  const size_t start = lines_.offsetOf(1, 1);  // Past a byte-order mark.
  const std::string code =
      resumingAt(locate(start)) + translate({start, text_.size()}, xfors_, formOf);
  return text_.substr(0, start) + withLineEndings(code, splice::lineEnding(text_, start));
}

Location File::asWritten(const Location& place) const {
  return place.file == path_ ? locate(lines_.offsetOf(place.line, place.column)) : place;
}

std::string File::translated(Form form) const {
  return translated([&](const Xfor&) { return form; });
}

void File::annotate(ir::Kernel& kernel, bool isInSequence) const {
  for (const Xfor& xfor : xfors_) {
    if (!isInSequence && xfor.holes.empty()) continue;
    const std::vector<GuardedPlacement> guards = withinLimits(
        xfor, *this, [&] { return Emitter(xfor, {true, isInSequence}, *this).placements(); });
    for (ir::Region& region : kernel.regions) {
      // Its order can be changed only as a whole.
      std::vector<ir::Control> body = region.body;
      if (guards.empty() || place(body, guards, nullptr) != guards.size()) continue;
      region.body = std::move(body);
      for (const auto& [number, hole] : xfor.holes) {
        region.holes.push_back({number, hole.isGrain, hole.given, hole.level});
      }
    }
  }
}

std::string File::filled(const std::map<int, int64_t>& values) const {
  std::string text;
  size_t from = 0;
  for (const Xfor& xfor : xfors_) {
    for (const auto& [number, hole] : xfor.holes) {
      const std::optional<int64_t> value = values.contains(number) ? values.at(number) : hole.given;
      if (!value || (!values.contains(number) && hasBareHole(xfor))) continue;
      text.append(text_, from, hole.span.begin - from).append(std::to_string(*value));
      from = hole.span.end;
    }
  }
  return text.append(text_, from);
}

}  // namespace tunectl::xfor
