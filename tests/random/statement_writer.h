#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <span>

#include "tests/random/dice.h"
#include "tests/random/nest.h"
#include "tests/random/values.h"

namespace tunectl::random {

/// Writes the arrays, loops and statements of which all shapes of nests are made.
class StatementWriter {
 protected:
  StatementWriter(uint64_t seed, bool hasUnsigned)
      : dice_(seed), hasUnsigned_(hasUnsigned), type_(randomType()), isBlocked_(seed % 16 == 5) {}

  using Body = std::function<void()>;

  std::string randomType() {
    return allowed(
        dice_.pick({"double", "double", "double", "float", "float", "int", "int", "unsigned",
                    "unsigned", "long", "short", "unsigned char", "signed char"}));
  }

  std::string allowed(const std::string& type) const {
    return hasUnsigned_ || !type.starts_with("unsigned") ? type : "int";
  }

  Nest::Array newArray(int rank) {
    return newArray(rank, dice_.percent(88) ? type_ : randomType());
  }

  Nest::Array newArray(int rank, const std::string& type) {
    using enum Nest::Layout;
    const Nest::Layout layout = dice_.percent(flatness_)                ? Flat
                                : rank == 2 && dice_.percent(rowiness_) ? RowPointers
                                                                        : Declared;
    return arrays_.emplace_back(
        Nest::Array{fmt::format("a{}", arrays_.size()), type, rank, layout});
  }

  /// A value from 0 to `mask` that no analysis can foresee.
  std::string fromData(int mask) {
    if (!indices_) indices_ = newArray(1, allowed(dice_.pick({"int", "unsigned char"})));
    return fmt::format("({} & {})", randomElement(dice_, *indices_, iterators_).text, mask);
  }

  /// One that is in use already, `sharing` times in a hundred.
  Nest::Array someArray(int rank, int sharing) {
    std::vector<Nest::Array> fitting = arrays_;
    std::erase_if(fitting, [&](const Nest::Array& array) { return array.rank != rank; });
    return !fitting.empty() && dice_.percent(sharing) ? dice_.pick(fitting) : newArray(rank);
  }

  void line(const std::string& text) { body_ += std::string(2 * indent_, ' ') + text + '\n'; }

  void block(const std::string& head, const Body& body) {
    line(head + " {");
    ++indent_;
    const size_t visible = scalars_.size();
    body();
    scalars_.resize(visible);
    --indent_;
    line("}");
  }

  std::pair<std::string, std::string> bounds(const std::string& size) {
    const std::string first = std::to_string(dice_.pick({0, 0, 0, 1, 2}));
    const std::string end = size + dice_.pick({"", "", "", " - 1", " + 1"});
    if (!dice_.percent(oddness_)) return {first, end};
    if (iterators_.empty() || dice_.percent(15))
      return {first, std::to_string(dice_.between(2, 6))};
    const std::string& outer = dice_.pick(iterators_);
    switch (dice_.between(0, 4)) {
      case 0: return {outer, end};
      case 1: return {outer + " + 1", end};
      case 2: return {first, fmt::format("{} - {}", size, outer)};
      case 3:
        return {fmt::format("({0} > 3 ? {0} - 3 : 0)", outer),
                fmt::format("({0} + 4 < {1} ? {0} + 4 : {1})", outer, size)};
      default: return {first, outer};
    }
  }

  void loop(const std::string& name, const std::string& size, const Body& body) {
    const auto [first, end] =
        name == "t" ? std::pair<std::string, std::string>("0", size) : bounds(size);
    const int step = dice_.percent(oddness_ / 2) ? dice_.between(2, 3) : 1;
    const std::string type = sharesIterators_ ? "" : dice_.pick({"int ", "int ", "long "});
    const std::string head = dice_.percent(oddness_ / 2)
                                 ? fmt::format("for ({0}{1} = {3} - 1; {1} >= {2}; {1} -= {4})",
                                               type, name, first, end, step)
                                 : fmt::format("for ({0}{1} = {2}; {1} < {3}; {1} += {4})", type,
                                               name, first, end, step);
    iterators_.push_back(name);
    block(head, body);
    iterators_.pop_back();
  }

  void loops(const Iterators& names, const Body& body) {
    if (names.empty()) return body();
    if (isBlocked_ && names[0] != "t" && dice_.percent(70)) return blocks(names, 0, {}, body);
    loop(names[0], sizeOf(names[0]), [&] { loops({names.begin() + 1, names.end()}, body); });
  }

  static std::string sizeOf(const std::string& name) {
    return name == "t" ? "steps" : name == "j" ? "m" : "n";
  }

  /// A loop over blocks for each name from `next` on, and then those over their points.
  void blocks(const Iterators& names, size_t next, std::vector<int> sizes, const Body& body) {
    if (next == names.size()) return points(names, sizes, body);
    sizes.push_back(dice_.pick({2, 4, 5, 8}));
    block(fmt::format("for (int {0}{0} = {1}; {0}{0} < {2}; {0}{0} += {3})", names[next],
                      dice_.between(0, 1), sizeOf(names[next]), sizes.back()),
          [&] { blocks(names, next + 1, sizes, body); });
  }

  void points(std::span<const std::string> names, std::span<const int> sizes, const Body& body) {
    if (names.empty()) return body();
    const std::string& name = names[0];
    const char* type = sharesIterators_ ? "" : "int ";
    const bool isOffset = dice_.percent(40);
    const char* head =
        isOffset ? "for (int {0}_in = 0; {0}_in < {2} && {0}{0} + {0}_in < {3}; {0}_in++)"
                 : "for ({1}{0} = {0}{0}; {0} < ({0}{0} + {2} < {3} ? {0}{0} + {2} : {3}); {0}++)";
    iterators_.push_back(name);
    block(fmt::format(fmt::runtime(head), name, type, sizes[0], sizeOf(name)), [&] {
      if (isOffset) line(fmt::format("{1}{0} = {0}{0} + {0}_in; (void){0};", name, type));
      points(names.subspan(1), sizes.subspan(1), body);
    });
    iterators_.pop_back();
  }

  Operand anyElement(int sharing) {
    const int depth = std::clamp(static_cast<int>(iterators_.size()), 1, 3);
    const int rank = dice_.percent(60) ? std::min(depth, 2) : dice_.between(1, depth);
    if (!iterators_.empty() && dice_.percent(irregularity_)) {
      const std::string subscript = fromData(7);
      return elementAt(someArray(1, sharing), {subscript});
    }
    return randomElement(dice_, someArray(rank, sharing), iterators_);
  }

  std::vector<Operand> anyOperands() {
    std::vector<Operand> operands;
    for (int count = dice_.between(1, 3); count > 0; --count) {
      if (!scalars_.empty() && dice_.percent(35)) {
        operands.push_back(dice_.pick(scalars_));
      } else if (!iterators_.empty() && dice_.percent(8)) {
        operands.push_back({dice_.pick(iterators_), "int"});
      } else {
        operands.push_back(anyElement(sharing_));
      }
    }
    return operands;
  }

  void assign(const Operand& target, const std::vector<Operand>& operands, bool isUpdate) {
    std::vector<Operand> used = operands;
    for (Operand& operand : used) {
      if (iterators_.empty() || !dice_.percent(oddness_ / 5)) continue;
      operand.text = fmt::format("({} ? {} : 1)", affineCondition(dice_, iterators_), operand.text);
    }
    line(randomAssignment(dice_, target, used, isUpdate, dividesExactly_));
    ++statements_;
  }

  void statement() {
    const std::vector<Operand> operands = anyOperands();
    const bool isUpdate = dice_.percent(40);
    if (!iterators_.empty() && dice_.percent(15)) {
      const Operand temporary{fmt::format("x{}", statements_), type_};
      assign({type_ + ' ' + temporary.text, type_}, operands, false);
      scalars_.push_back(temporary);
      return statement();
    }
    assign(!scalars_.empty() && dice_.percent(25) ? dice_.pick(scalars_) : anyElement(sharing_),
           operands, isUpdate);
  }

  void loopOnData() {
    const std::string counter = fmt::format("w{}", statements_);
    block(fmt::format("for (int {0} = 0; {0} < {1}; {0}++)", counter, fromData(3)), [&] {
      if (dice_.percent(40)) {
        const std::string test = anyElement(sharing_).text;
        line(fmt::format("if ({} > {}) {};", test, counter, dice_.pick({"break", "continue"})));
      }
      statement();
    });
  }

  void statementOrBranch() {
    if (!iterators_.empty() && dice_.percent(irregularity_)) return loopOnData();
    if (iterators_.empty() || !dice_.percent(oddness_ / 2)) return statement();
    const std::string condition =
        dice_.percent(65) ? affineCondition(dice_, iterators_) : anyElement(sharing_).text + " > 0";
    block(fmt::format("if ({})", condition), [&] { statement(); });
    if (dice_.percent(40)) block("else", [&] { statement(); });
  }

  Dice dice_;
  bool hasUnsigned_;
  std::string type_;
  bool isBlocked_;
  // Each nest has a temperament, so that both tame and wild ones are common.
  int oddness_ = dice_.pick({0, 15, 30, 50});
  int sharing_ = dice_.pick({20, 50, 80});
  int flatness_ = dice_.pick({0, 0, 50, 100});
  int rowiness_ = dice_.pick({0, 0, 0, 60});
  int irregularity_ = dice_.pick({0, 0, 0, 15});
  bool dividesExactly_ = dice_.percent(12);
  bool sharesIterators_ = dice_.percent(25);

  std::vector<Nest::Array> arrays_;
  std::optional<Nest::Array> indices_;
  std::string body_;
  int indent_ = 1;
  int statements_ = 0;
  Iterators iterators_;
  std::vector<Operand> scalars_;
};

}  // namespace tunectl::random
