#include "tests/xfor/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace tunectl::random {
namespace {

std::string indexName(int level, int nest) { return fmt::format("{}{}", "ijk"[level], nest); }

}  // namespace

XforProgram::XforProgram(Dice& dice) {
  int nests = dice.between(1, 3);
  levels_.resize(dice.pick({1, 2, 2, 3}));
  for (int level = 0; level < std::ssize(levels_); ++level) {
    if (level > 0 && nests > 1 && dice.percent(20)) --nests;
    for (int nest = 0; nest < nests; ++nest) {
      Loop loop = {.start = affine(dice, level, -2, 2), .bound = affine(dice, level, 0, 3)};
      loop.bound.n = dice.pick({0, 1, 1});
      loop.step = dice.pick({1, 1, 1, 2, 3});
      if (dice.percent(25)) {
        std::swap(loop.start, loop.bound);
        loop.step = -loop.step;
      }
      if (dice.percent(20)) loop.secondBound = affine(dice, level, 0, 3);
      loop.grain = dice.pick({1, 1, 1, 1, 2, 3});
      loop.offset = affine(dice, level, -3, 3);
      levels_[level].push_back(loop);
    }
  }
  for (int nest = 0; nest < std::ssize(levels_[0]); ++nest) {
    int deepest = 0;
    while (deepest + 1 < std::ssize(levels_) && nest < std::ssize(levels_[deepest + 1])) ++deepest;
    bodies_.push_back({nest, deepest, dice.percent(50)});
    const auto isPlain = [&](int level) { return levels_[level][nest].step == 1; };
    if (deepest == 1 && isPlain(0) && isPlain(1) && dice.percent(40)) {  // An interchange.
      for (const int level : {0, 1}) {
        Loop& loop = levels_[level][nest];
        loop.start.indices.clear();
        loop.grain = 1;
        loop.offset.indices = level == 0 ? std::vector{-1, 1} : std::vector{1, -1};
      }
    } else if (dice.percent(50)) {
      bodies_.push_back({nest, dice.between(0, deepest), dice.percent(50)});
    }
  }
  for (Body& body : bodies_)
    body.isAfterInner = body.isAfterInner && body.level + 1 < std::ssize(levels_);
  bodies_ = dice.shuffled(bodies_);
}

XforProgram::Affine XforProgram::affine(Dice& dice, int level, int low, int high) {
  Affine made = {dice.between(low, high), dice.percent(10) ? 1 : 0};
  for (int outer = 0; outer < level; ++outer)
    made.indices.push_back(dice.pick({0, 0, 0, 0, 0, 1, 1, -1}));
  return made;
}

std::string XforProgram::textOf(const Affine& affine, int nest) {
  std::string text = std::to_string(affine.constant) + (affine.n == 0 ? "" : " + n");
  for (int level = 0; level < std::ssize(affine.indices); ++level) {
    if (affine.indices[level] != 0)
      text += (affine.indices[level] > 0 ? " + " : " - ") + indexName(level, nest);
  }
  return text;
}

int XforProgram::valueOf(const Affine& affine, int n, const std::vector<int>& indices) {
  int value = affine.constant + affine.n * n;
  for (size_t level = 0; level < affine.indices.size(); ++level)
    value += affine.indices[level] * indices.at(level);
  return value;
}

std::string XforProgram::header(int level) const {
  std::array<std::vector<std::string>, 5> lists;
  for (int nest = 0; nest < std::ssize(levels_[level]); ++nest) {
    const Loop& loop = levels_[level][nest];
    const std::string index = indexName(level, nest);
    std::string bound = textOf(loop.bound, nest);
    if (loop.secondBound) {
      bound = fmt::format("{}({}, {})", loop.step > 0 ? "min" : "max", bound,
                          textOf(*loop.secondBound, nest));
    }
    lists[0].push_back(index + " = " + textOf(loop.start, nest));
    lists[1].push_back(fmt::format("{} {} {}", index, loop.step > 0 ? "<=" : ">=", bound));
    lists[2].push_back(
        fmt::format("{} {} {}", index, loop.step > 0 ? "+=" : "-=", std::abs(loop.step)));
    lists[3].push_back(std::to_string(loop.grain));
    lists[4].push_back(textOf(loop.offset, nest));
  }
  std::string text;
  for (const auto& list : lists)
    text += fmt::format("{}{}", text.empty() ? "xfor (" : "; ", fmt::join(list, ", "));
  return text + ")";
}

std::string XforProgram::levelText(int level, const BodyText& bodyText) const {
  std::string text = header(level) + " {\n";
  for (const bool isAfterInner : {false, true}) {
    for (int number = 0; number < std::ssize(bodies_); ++number) {
      const Body& body = bodies_[number];
      if (body.level != level || body.isAfterInner != isAfterInner) continue;
      std::vector<std::string> names;
      for (int outer = 0; outer <= level; ++outer) names.push_back(indexName(outer, body.nest));
      text += fmt::format("{}: {}\n", body.nest, bodyText(number, names));
    }
    if (!isAfterInner && level + 1 < std::ssize(levels_)) text += levelText(level + 1, bodyText);
  }
  return text + "}\n";
}

std::string XforProgram::text(const BodyText& bodyText) const {
  std::string text;
  for (int level = 0; level < std::ssize(levels_); ++level) {
    for (int nest = 0; nest < std::ssize(levels_[level]); ++nest)
      text += "int " + indexName(level, nest) + ";\n";
  }
  return text + levelText(0, bodyText);
}

std::vector<XforProgram::Instance> XforProgram::instances(int n) const {
  enum : uint8_t { BeforeInner, Inner, AfterInner };
  std::multimap<std::vector<int>, Instance> byTime;
  for (int number = 0; number < std::ssize(bodies_); ++number) {
    const Body& body = bodies_[number];
    std::vector<int> indices;
    std::vector<int> iterations;
    const std::function<void(int)> run = [&](int level) {
      if (level > body.level) {
        std::vector<int> time;
        for (int outer = 0; outer <= body.level; ++outer) {
          const Loop& loop = levels_[outer][body.nest];
          time.push_back(valueOf(loop.offset, n, indices) + loop.grain * iterations[outer]);
          time.push_back(outer < body.level ? Inner : body.isAfterInner ? AfterInner : BeforeInner);
        }
        time.insert(time.end(), {body.nest, number});
        byTime.emplace(time, Instance{number, indices});
        return;
      }
      const Loop& loop = levels_[level][body.nest];
      const int start = valueOf(loop.start, n, indices);
      const auto isWithin = [&](int index, const Affine& bound) {
        return (valueOf(bound, n, indices) - index) * loop.step >= 0;
      };
      for (int t = 0;; ++t) {
        const int index = start + t * loop.step;
        if (!isWithin(index, loop.bound) || !isWithin(index, loop.secondBound.value_or(loop.bound)))
          return;
        indices.push_back(index);
        iterations.push_back(t);
        run(level + 1);
        indices.pop_back();
        iterations.pop_back();
      }
    };
    run(0);
  }
  std::vector<Instance> ordered;
  ordered.reserve(byTime.size());
  for (const auto& [time, instance] : byTime) ordered.push_back(instance);
  return ordered;
}

}  // namespace tunectl::random
