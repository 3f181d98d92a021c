#include "tests/random/nest.h"

#include <fmt/format.h>

#include "tests/random/statement_writer.h"

namespace tunectl::random {
namespace {

class NestWriter : StatementWriter {
 public:
  NestWriter(uint64_t seed, bool hasUnsigned)
      : StatementWriter(seed, hasUnsigned), isBranchy_(seed % 8 == 7) {}

  Nest write() {
    for (int count = dice_.pick({0, 0, 1, 2}); count > 0; --count) {
      scalars_.push_back({fmt::format("s{}", count), type_});
    }
    const std::vector<Operand> outerScalars = scalars_;
    for (int count = dice_.pick({1, 1, 1, 2}); count > 0; --count) shape();

    std::string before = sharesIterators_ ? "  int t = 0, i = 0, j = 0, k = 0;\n" : "";
    std::vector<std::string> results;
    if (sharesIterators_ && dice_.percent(60)) results = {"t", "i", "j", "k"};
    for (const Operand& scalar : outerScalars) {
      before += fmt::format("  {} {} = 1;\n", scalar.type, scalar.text);
      if (dice_.percent(70)) results.push_back(scalar.text);
    }
    std::string after;
    for (size_t k = 0; k < results.size(); ++k) {
      after += fmt::format("  results[{}] = {};\n", k, results[k]);
    }
    if (dice_.percent(30)) body_ = "#pragma scop\n" + body_ + "#pragma endscop\n";
    Nest nest = nestOf(arrays_, before + body_ + after, dice_.percent(25));
    nest.isRelaxed = dividesExactly_;
    return nest;
  }

 private:
  /// Any imperfect nest.
  void tree(const Iterators& names) {
    loops({names.front()}, [&] {
      const int children = statements_ > 3 ? 1 : dice_.pick({1, 1, 1, 2, 2, 3});
      const int certainLoop = dice_.between(0, children - 1);
      for (int child = 0; child < children; ++child) {
        if (names.size() > 1 && (child == certainLoop || dice_.percent(35))) {
          tree({names.begin() + 1, names.end()});
        } else {
          statementOrBranch();
        }
      }
    });
  }

  /// Sets the first or the last row or column from its neighbour.
  void boundary(const Nest::Array& grid) {
    const bool isRow = dice_.percent(70);
    const std::string size = isRow ? "n" : "m";
    const std::string along = isRow ? "j" : "i";
    const bool isLast = dice_.percent(50);
    const auto at = [&](const std::string& fixed) {
      return elementAt(grid, isRow ? Iterators{fixed, along} : Iterators{along, fixed});
    };
    block(fmt::format("if ({} > 0)", size), [&] {
      loops({along},
            [&] { assign(at(isLast ? size + " + 1" : "0"), {at(isLast ? size : "1")}, false); });
    });
  }

  /// Reads one of two neighbours, as data choose.
  void upwind() {
    const std::string from = fmt::format("from{}", statements_);
    const std::string test = anyOperands()[0].text;
    const std::string& own = iterators_.back();
    line(dice_.percent(50)
             ? fmt::format("int {0} = {1} > 0 ? {2} : {2} + 2;", from, test, own)
             : fmt::format("int {0} = {2} + 1; if ({1} > 0) {0} = {2};", from, test, own));
    assign(ownElement(),
           {elementAt(someArray(1, 50), {from}), elementAt(someArray(1, 50), {from + " + 1"})},
           false);
  }

  /// The same arithmetic in both arms of a branch, on the same operands in another order.
  void likeArms() {
    const Operand target = ownElement();
    const Operand temporary{fmt::format("x{}", statements_), type_};
    const std::vector<Operand> operands = {anyOperands()[0], anyOperands()[0], anyOperands()[0]};
    const std::vector<Operand> others = dice_.shuffled(operands);
    line(fmt::format("{} {};", type_, temporary.text));
    for (const auto& [head, own] :
         {std::pair(fmt::format("if ({} > 0)", operands[0].text), operands), {"else", others}}) {
      Dice same = dice_;
      block(head, [&, &own = own] {
        line(randomAssignment(same, temporary, own, false, dividesExactly_));
        line(randomAssignment(same, target, {temporary, own[0], own[1]}, false, dividesExactly_));
      });
    }
    scalars_.push_back(temporary);
    statements_ += 2;
  }

  /// Sweeps in place, back and forth, or in a chain.
  void stencil() {
    const Iterators space =
        dice_.pick<Iterators>({{"i"}, {"i", "j"}, {"i", "j"}, {"i", "j"}, {"i", "j", "k"}});
    std::vector<Nest::Array> grids;
    for (int count = dice_.pick({1, 2, 2, 3}); count > 0; --count) {
      grids.push_back(someArray(static_cast<int>(space.size()), 20));
    }
    const Body sweeps = [&] {
      for (size_t k = 0; k < grids.size(); ++k) {
        std::vector<Operand> points;
        for (int count = dice_.between(1, 4); count > 0; --count) {
          points.push_back(neighbour(dice_, grids[k], space, dice_.pick({1, 1, 2})));
        }
        const Operand target = neighbour(dice_, grids[(k + 1) % grids.size()], space, 0);
        loops(space, [&] { assign(target, points, false); });
        if (space.size() == 2 && dice_.percent(30)) boundary(grids[(k + 1) % grids.size()]);
      }
    };
    dice_.percent(75) ? loops({"t"}, sweeps) : sweeps();
  }

  /// A matrix times a matrix or a vector, summed in place or in a scalar.
  void product() {
    const Iterators kept = dice_.percent(75) ? Iterators{"i", "j"} : Iterators{"i"};
    const auto factor = [&](const Iterators& at) {
      const Nest::Array array = someArray(static_cast<int>(at.size()), sharing_);
      return neighbour(dice_, array, dice_.shuffled(at), 0);
    };
    const Operand left = factor({"i", "k"});
    const Operand right = kept.size() == 2 ? factor({"k", "j"}) : factor({"k"});
    const Operand result = neighbour(dice_, newArray(static_cast<int>(kept.size())), kept, 0);
    const auto accumulate = [&](const Operand& sum) {
      if (!sum.isFloating()) return assign(sum, {left, right}, true);
      line(fmt::format("{} += {} * {};", sum.text, left.text, right.text));
      ++statements_;
    };
    Iterators all = kept;
    all.emplace_back("k");
    if (dice_.percent(35)) return loops(dice_.shuffled(all), [&] { accumulate(result); });
    loops(kept, [&] {
      Operand sum = result;
      if (dice_.percent(70)) sum = scalars_.empty() ? Operand{"sum", type_} : dice_.pick(scalars_);
      line(fmt::format("{}{} = 0;", sum.text == "sum" ? type_ + ' ' : "", sum.text));
      loops(dice_.percent(25) ? Iterators{"t", "k"} : Iterators{"k"}, [&] { accumulate(sum); });
      if (sum.text == result.text) return;
      assign(result, dice_.percent(75) ? std::vector{sum} : std::vector{sum, result}, false);
    });
  }

  /// A row that each outer iteration fills and then uses, in one or two phases.
  void workArray() {
    const Iterators at = dice_.percent(70) ? Iterators{"j"} : Iterators{"i", "j"};
    const Nest::Array work = newArray(static_cast<int>(at.size()));
    const Operand filled = neighbour(dice_, work, at, 0);
    const auto overRow = [&](const Body& body) {
      iterators_.emplace_back("j");
      block(sharesIterators_ ? "for (j = 0; j < m; j++)" : "for (int j = 0; j < m; j++)", body);
      iterators_.pop_back();
    };
    const Body row = [&] {
      overRow([&] {
        assign(filled, {neighbour(dice_, someArray(2, 30), {"i", "j"}, 1)}, false);
        if (!dice_.percent(50)) return;
        loops({"k"},
              [&] { assign(filled, {randomElement(dice_, someArray(2, 50), iterators_)}, true); });
      });
      overRow([&] {
        const Operand used = dice_.percent(85) ? filled : neighbour(dice_, work, at, 1);
        assign(neighbour(dice_, someArray(2, 50), {"i", "j"}, 0), {used}, dice_.percent(30));
      });
    };
    const Body phases = [&] {
      for (int count = dice_.pick({1, 1, 2}); count > 0; --count) loops({"i"}, row);
    };
    dice_.percent(40) ? loops({"t"}, phases) : phases();
  }

  /// A filter of a few taps.
  void convolution() {
    const Iterators space = dice_.percent(70) ? Iterators{"i", "j"} : Iterators{"i"};
    const int rank = static_cast<int>(space.size());
    Iterators window = space;
    window[dice_.between(0, rank - 1)] += " + w";
    const Operand input = elementAt(someArray(rank, sharing_), window);
    const Operand output = neighbour(dice_, someArray(rank, 15), space, 0);
    const Operand tap = elementAt(someArray(1, 20), {"w"});
    loops(space, [&] {
      if (dice_.percent(50)) statement();
      block(fmt::format("for (int w = {}; w < {}; w++)", dice_.between(0, 1), dice_.between(3, 5)),
            [&] { assign(output, {input, tap}, true); });
    });
  }

  Operand ownElement() {
    return neighbour(dice_, someArray(static_cast<int>(iterators_.size()), 30), iterators_, 0);
  }

  /// Improves a temporary until data say that it is good enough.
  void iteration(int depth) {
    const Operand guess{fmt::format("x{}", statements_), type_};
    const std::string counter = fmt::format("w{}", statements_);
    assign({type_ + ' ' + guess.text, type_}, anyOperands(), false);
    scalars_.push_back(guess);
    const auto maybeJump = [&] {
      if (!dice_.percent(50)) return;
      const std::string test = anyOperands()[0].text;
      line(fmt::format("if ({} > 1) {};", test, dice_.pick({"break", "break", "continue"})));
    };
    line(fmt::format("int {} = 0;", counter));
    block(fmt::format("for ({0} = 0; {0} < 4; {0}++)", counter), [&] {
      line(fmt::format("if ({} > 2) break;", guess.text));
      maybeJump();
      assign(guess, {guess, dice_.percent(50) ? Operand{counter, "int"} : anyOperands()[0]}, false);
      maybeJump();
      if (depth < 2 && dice_.percent(40)) cell(depth + 1);
    });
    assign(ownElement(), {guess, {counter, "int"}}, false);
  }

  /// Reads neighbours at a place that data choose.
  void lookUp() {
    const std::string from = fmt::format("from{}", statements_);
    line(fmt::format("int {} = {};", from, fromData(3)));
    const Nest::Array table = someArray(1, 20);
    std::vector<Operand> run;
    for (int count = dice_.between(2, 5); count > 0; --count)
      run.push_back(elementAt(table, {fmt::format("{} + {}", from, count - 1)}));
    assign(ownElement(), run, false);
  }

  void resample() {
    const std::string half = fmt::format("({} + {}) / 2", iterators_.back(), dice_.between(0, 1));
    const Operand coarse = elementAt(someArray(1, 20), {half});
    assign(ownElement(), {coarse, anyOperands()[0]}, false);
  }

  /// Updates both ends of a pair, of which one stays in place through the innermost loop.
  void exchange() {
    const Nest::Array ends = someArray(1, 20);
    const Operand amount{fmt::format("x{}", statements_), type_};
    assign({type_ + ' ' + amount.text, type_}, anyOperands(), false);
    const std::string fixed = iterators_.size() > 1 ? iterators_.front() : "1";
    for (const std::string& end : {fixed, dice_.percent(70) ? iterators_.back() : fromData(7)})
      assign(elementAt(ends, {end}), {amount}, true);
  }

  /// Nested branches on data around temporaries, short loops, gathers and running sums.
  void cell(int depth) {
    for (int count = dice_.between(1, 3); count > 0 && statements_ < 9; --count) {
      const int kind = dice_.between(0, 13);
      if (kind == 13) {
        exchange();
      } else if (kind > 9) {
        kind == 10 ? iteration(depth) : kind == 11 ? lookUp() : resample();
      } else if (kind < 4 && depth < 3) {
        const std::string test = anyOperands()[0].text + " > 0";
        const std::string joint = dice_.pick({"", "", "", " && ", " || "});
        block(fmt::format("if ({}{}{})", test, joint,
                          joint.empty() ? "" : anyElement(50).text + " < 2"),
              [&] { cell(depth + 1); });
        if (dice_.percent(40)) block("else", [&] { cell(depth + 1); });
      } else if (kind == 4 && depth > 0 && !scalars_.empty()) {
        const std::string counter = fmt::format("w{}", statements_);
        const Operand term = elementAt(someArray(2, 30), {iterators_.back(), counter});
        block(fmt::format("for (int {0} = 0; {0} < {1}; {0}++)", counter, dice_.between(2, 8)),
              [&] { assign(dice_.pick(scalars_), {term}, true); });
      } else if (kind < 8) {
        const Operand temporary{fmt::format("x{}", statements_), type_};
        assign({type_ + ' ' + temporary.text, type_}, anyOperands(), false);
        scalars_.push_back(temporary);
        assign(ownElement(), {temporary, anyOperands()[0]}, dice_.percent(30));
      } else {
        kind == 8 ? (dice_.percent(50) ? upwind() : likeArms()) : statement();
      }
    }
  }

  void shape() {
    if (isBranchy_) {
      irregularity_ = dice_.pick({0, 20});
      sharing_ = 20;
      return loops(dice_.pick<Iterators>({{"i"}, {"i", "j"}}), [&] { cell(0); });
    }
    switch (dice_.between(0, 9)) {
      case 0:
      case 1: return stencil();
      case 2:
      case 3: return product();
      case 4: return workArray();
      case 5: return convolution();
      default:
        return tree(
            dice_.pick<Iterators>({{"i"}, {"i", "j"}, {"i", "j"}, {"i", "j"}, {"i", "j", "k"}}));
    }
  }

  bool isBranchy_;
};

std::string parameterFor(const Nest::Array& array, const char* qualifier) {
  if (array.layout != Nest::Layout::Declared) {
    return fmt::format("{} {}{}{}", array.type, array.layout == Nest::Layout::Flat ? "*" : "**",
                       qualifier, array.name);
  }
  std::string text = fmt::format("{} {}[{}{}]", array.type, array.name, qualifier, array.extent());
  for (int k = 1; k < array.rank; ++k) text += fmt::format("[{}]", array.extent());
  return text;
}

}  // namespace

Nest nestOf(std::vector<Nest::Array> arrays, const std::string& body, bool isRestrict) {
  arrays.push_back({"results", "double", 1, Nest::Layout::Flat});
  std::string parameters = "int n, int m, int steps, int side, int wide";
  for (const Nest::Array& array : arrays) {
    parameters += ", " + parameterFor(array, isRestrict ? "restrict " : "");
  }
  return {fmt::format("void kernel({}) {{\n{}}}\n", parameters, body), std::move(arrays),
          isRestrict};
}

Nest randomNest(uint64_t seed, bool hasUnsigned) { return NestWriter(seed, hasUnsigned).write(); }

}  // namespace tunectl::random
