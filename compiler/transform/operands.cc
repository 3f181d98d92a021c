#include "compiler/transform/operands.h"

#include <fmt/format.h>

#include <algorithm>

namespace tunectl::transform {

using model::Schedule;

namespace {

constexpr double kSteepestLoop = 4096;

double slopeOf(const isl::aff& value) {
  const poly::Terms terms = poly::terms(value);
  double sum = 0;
  for (const int64_t factor : terms.variables) sum += static_cast<double>(std::abs(factor));
  for (const auto& [inside, factor] : terms.floors) {
    sum += static_cast<double>(std::abs(factor)) * slopeOf(inside);
  }
  return sum / static_cast<double>(terms.denominator);
}

}  // namespace

void Operands::fail(const std::string& cause) const {
  throw InputError(Diagnostic{step.location, fmt::format("{}: {}", step.name, cause),
                              fmt::format("the step is written {}", usage_)});
}

std::vector<Argument> Operands::positional(size_t fewest, size_t most,
                                           const std::set<std::string>& keys) const {
  if (step.clauses.size() != 1 || !step.clauses[0].subject.empty()) fail("unexpected ':' or '|'");
  std::vector<Argument> plain;
  for (const Argument& argument : arguments()) {
    if (argument.key.empty()) {
      plain.push_back(argument);
    } else if (!keys.contains(argument.key)) {
      fail(fmt::format("there is no option '{}'", argument.key));
    }
  }
  if (plain.size() < fewest) fail("too few arguments");
  if (plain.size() > most) fail("too many arguments");
  return plain;
}

std::optional<Argument> Operands::option(const std::string& key) const {
  const auto found = std::ranges::find(arguments(), key, &Argument::key);
  return found == arguments().end() ? std::nullopt : std::optional(*found);
}

int Operands::subject() const {
  if (step.clauses.size() != 1 || step.clauses[0].subject.empty() || arguments().empty()) {
    fail("expected one statement, a colon and a list");
  }
  return statement(step.clauses[0].subject);
}

std::string Operands::word(const Argument& argument) const {
  if (argument.terms.size() != 1 || argument.terms[0].factor != 1 || argument.constant != 0) {
    fail(fmt::format("expected a name, not '{}'", toString(argument)));
  }
  return argument.terms[0].word;
}

int64_t Operands::number(const Argument& argument, int64_t least, int64_t most) const {
  if (!argument.terms.empty() || argument.isPlace || argument.constant < least ||
      argument.constant > most) {
    fail(fmt::format("expected a number from {} to {}, not '{}'", least, most, toString(argument)));
  }
  return argument.constant;
}

int Operands::statement(const std::string& name) const {
  for (const int index : model::statementsOf(plan.schedule)) {
    if (statementAt(index).name == name) return index;
  }
  fail(fmt::format("no statement {} runs in this region", name));
}

LoopRef Operands::loop(int statement, const std::string& name, bool orPoint) const {
  LoopRef found{statement, {&plan.schedule}};
  std::vector<std::string> names;
  for (Schedule* loop : model::loopsAround(plan.schedule, statement)) {
    found.path.push_back(loop);
    if (names.emplace_back(loop->rows.at(statement).name) != name) continue;
    if (loop->isPoint() && !orPoint) fail(fmt::format("loop {} is part of a register tile", name));
    return found;
  }
  fail(fmt::format("{} has no loop '{}'; its loops are: {}", statementAt(statement).name, name,
                   fmt::join(names, ", ")));
}

LoopRef Operands::loop(const Argument& argument, bool orPoint) const {
  const std::string name = word(argument);
  const size_t dot = name.find('.');
  if (dot == std::string::npos) fail(fmt::format("expected a loop such as S0.i, not '{}'", name));
  return loop(statement(name.substr(0, dot)), name.substr(dot + 1), orPoint);
}

Operands::Site Operands::site() const {
  if (plan.offload) fail("an offloaded tile has its buffers already");
  const auto at = option("at");
  if (!at) fail("expected at=");
  const bool inLoop = word(*at).find('.') != std::string::npos;
  const Site found =
      inLoop ? Site{loop(*at).statement, loop(*at).depth()} : Site{statement(word(*at)), 0};
  const auto loops = model::loopsAround(plan.schedule, found.statement);
  if (found.depth >= std::ssize(loops) || loops[found.depth]->isPoint())
    fail("there is no loop inside " + word(*at) + " to use the copy");
  return found;
}

void Operands::requirePerfect(const LoopRef& outer, const LoopRef& inner) const {
  for (int depth = outer.depth(); depth < inner.depth(); ++depth) {
    if (inner.path[depth]->children.size() == 1) continue;
    fail(fmt::format("loop {} holds more than loop {}; distribute it first",
                     inner.path[depth]->rows.at(inner.statement).name,
                     inner.path[depth + 1]->rows.at(inner.statement).name));
  }
}

void Operands::requireGentle(const isl::aff& value) const {
  if (slopeOf(value) <= kSteepestLoop) return;
  fail(fmt::format("the factors of a loop's iterators add up to more than {}", kSteepestLoop));
}

std::string freshLoopName(const model::Plan& plan, int statement, const std::string& base,
                          const std::string& suffix) {
  const auto loops = model::loopsAround(plan.schedule, statement);
  for (int number = 1;; ++number) {
    const bool numbered = number > 1 || suffix.empty();
    std::string name = base + "." + suffix + (numbered ? std::to_string(number) : "");
    const auto named = [&](const Schedule* loop) { return loop->rows.at(statement).name == name; };
    if (std::ranges::none_of(loops, named)) return name;
  }
}

}  // namespace tunectl::transform
