#include <fmt/format.h>

#include <ranges>

#include "base/pattern.h"
#include "compiler/fortran/translate/liveness.h"
#include "compiler/fortran/translate/translator.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

constexpr int kNodesOfIndex = 4;

std::string forHead(const std::string& type, const std::string& variable, const Index& first,
                    const Index& last, int64_t step) {
  if (step == 0) refuse("a loop has the step 0");
  return fmt::format("for ({}{} = {}; {} {} {}; {} {}= {}) ", type, variable, first.text(),
                     variable, step > 0 ? "<=" : ">=", last.text(), variable, step > 0 ? '+' : '-',
                     std::abs(step));
}

/// Equal for views that have the same elements.
std::string signatureOf(const View& view) {
  std::string text;
  for (const Step& step : view.steps) {
    text += fmt::format("{} {} {} {};", step.component, step.start.text(), step.stride.text(),
                        step.pick      ? fmt::to_string(fmt::ptr(&step))
                        : step.isRange ? ":"
                                       : "");
  }
  return text;
}

/// Each name with what it has in parentheses, from text with no blanks.
std::vector<std::pair<std::string, std::string>> clausesIn(std::string text) {
  static const Pattern clause(R"(,?([a-z_]+)\(((?:[^()]|\([^()]*\))*)\)(.*))");
  text.erase(0, std::strlen(text.starts_with("paralleldosimd") ? "paralleldosimd" : "paralleldo"));
  std::vector<std::pair<std::string, std::string>> clauses;
  while (!text.empty()) {
    const std::vector<std::string> match = clause.groupsOf(text);
    if (match.empty()) refuse(fmt::format("OpenMP's clause '{}' is not taken", text));
    clauses.emplace_back(match[1], match[2]);
    text = match[3];
  }
  return clauses;
}

}  // namespace

Index tripsOf(const Index& first, const Index& last, const Index& step) {
  const Index span = last - first + step;
  if (step == 1 || step == -1) return step * span;
  if (span.constant() && step.constant().value_or(0) != 0)
    return *span.constant() / *step.constant();
  return Index::term(fmt::format("({} / {})", span.operand(), step.operand()));
}

/// `head` is given the body, and returns the whole loop.
void Translator::writeLoop(const Statement& loop,
                           const std::function<std::string(const std::string&)>& head) {
  loops_.push_back({loop.name()});
  const std::string body = listOf(statementsOf(loop.blocks(0)));
  const Loop jumps = loops_.back();
  loops_.pop_back();
  emit(head(
      fmt::format("{{ {} {} }}", body, jumps.cycleLabel.empty() ? "" : jumps.cycleLabel + ": ;")));
  if (!jumps.exitLabel.empty()) emit(jumps.exitLabel + ": ;");
}

void Translator::writeDo(int number, const Statement& loop) {
  const View counter = viewOf(loop.nodes(0));
  if (counter.type.category() != Type::INTEGER) refuse("a loop counts in real numbers");
  const std::string variable = elementOf(counter, {}).real;
  const Index first = indexOf(loop.nodes(1));
  const Index last = indexOf(loop.nodes(2));
  const Index step = loop.nodes(3) != 0 ? indexOf(loop.nodes(3)) : 1;
  const size_t since = log_.size();
  variables_.noteWritten(*counter.variable);
  log_.push_back(counter.variable);
  writeLoop(loop, [&](const std::string& body) {
    // Fortran works out the number of trips before the first.
    const auto fixed = [&](const Index& index) {
      if (!isSpoilt(index.text(), since)) return index;
      return Index::term(kept({index.text()}, makeType(Type::INTEGER, 8)).real);
    };
    if (const auto constant = step.constant()) {
      const std::string head = forHead("", variable, first, fixed(last), *constant);
      return pragmaOf(number, loop, since) + head + body;
    }
    const Index trips = fixed(tripsOf(first, last, step));
    const Index stride = fixed(step);
    emit(fmt::format("{} = {};", variable, first.text()));
    return fmt::format("for (long {0} = 0; {0} < {1}; {0}++, {2} += {3}) {4}",
                       variables_.freshName("trip"), trips.text(), variable, stride.text(), body);
  });
}

std::string Translator::pragmaOf(int number, const Statement& loop, size_t since) {
  const std::vector<Directive> directives = frame_->depth == 0 && loop.starts_line()
                                                ? program_.files[0].before(loop.first_line())
                                                : std::vector<Directive>();
  if (directives.empty() || directives.back().role != Directive::Role::ParallelDo) return "";
  Clauses& clauses = parallelLoops_[number] = {};
  std::set<const Variable*> listed;
  const auto add = [&](const std::string& opening,
                       const std::function<bool(const Variable&)>& isIn) {
    std::vector<const Variable*> variables;
    for (const Variable& variable : variables_.all()) {
      if (variable.origin == Variable::Origin::Host && isIn(variable) &&
          listed.insert(&variable).second)
        variables.push_back(&variable);
    }
    if (!variables.empty()) clauses.emplace_back(opening, variables);
  };
  for (const auto& [name, inside] : clausesIn(directives.back().text)) {
    const size_t list = name == "reduction" ? inside.find(':') + 1 : 0;
    if (name == "collapse") {
      clauses.emplace_back("collapse(" + inside, std::vector<const Variable*>());
    } else if (name.ends_with("private") || name == "reduction") {
      const std::set<std::string> names = identifiersIn(inside.substr(list));
      add(name + '(' + inside.substr(0, list), [&](const Variable& variable) {
        if (!names.contains(variable.designator.substr(0, variable.designator.find('%'))))
          return false;
        if (variable.isMemory && !variable.symbol->is_local() && isSpoilt(variable.name, since))
          refuse(
              fmt::format("each thread has its own '{}', which is no local", variable.designator));
        return isSpoilt(variable.name, since);
      });
    } else if (name != "shared" && name != "schedule" && name != "if" &&
               !(name == "default" && (inside == "shared" || inside == "none"))) {
      refuse(fmt::format("OpenMP's clause '{}' is not taken", name));
    }
  }
  // Each thread has its own of these in Fortran, and in C only if it is told so.
  std::set<int> counters;
  forEach(tree_, {&number, 1}, [&](const Statement& inner) {
    if (inner.kind() == Statement::DO) counters.insert(tree_.nodes(inner.nodes(0)).symbol());
  });
  add("private(",
      [&](const Variable& variable) { return counters.contains(variable.wholeSymbol); });

  static const std::map<std::string, std::string> spelledInC = {
      {"reduction(.and.:", "reduction(&&:"},
      {"reduction(.or.:", "reduction(||:"},
      {"reduction(iand:", "reduction(&:"},
      {"reduction(ior:", "reduction(|:"},
      {"reduction(ieor:", "reduction(^:"}};
  std::string text = "\n#pragma omp parallel for";
  for (const auto& [opening, variables] : clauses) {
    text += fmt::format(" {}{})", spelledInC.contains(opening) ? spelledInC.at(opening) : opening,
                        fmt::join(mapped(variables, &Variable::name), ", "));
  }
  return text + '\n';
}

void Translator::writeWhile(const Statement& loop) {
  std::string condition = "1";
  const std::string test = captured([&] {
    if (loop.nodes(0) != 0) condition = conditionOf(loop.nodes(0));
    emit(fmt::format("if (!{}) break;", condition));
  });
  writeLoop(loop, [&](const std::string& body) {
    return test.starts_with("if") ? fmt::format("while ({}) {}", condition, body)
                                  : fmt::format("for (;;) {{ {} {} }}", test, body);
  });
}

std::vector<Translator::Counted> Translator::bindIndices(const Statement& loop) {
  std::vector<Counted> indices;
  for (int k = 0; k + 1 < loop.nodes_size(); k += kNodesOfIndex) {
    const Node& index = tree_.nodes(loop.nodes(k));
    if (index.kind() != Node::NAME) refuse(index.text());
    indices.push_back({variables_.freshName(index.text()), indexOf(loop.nodes(k + 1)),
                       indexOf(loop.nodes(k + 2)),
                       loop.nodes(k + 3) != 0 ? indexOf(loop.nodes(k + 3)) : 1});
    if (!indices.back().step.constant()) refuse("the step of an index is not constant");
  }
  for (int k = 0; k < std::ssize(indices); ++k) {
    frame_->values[tree_.nodes(loop.nodes(k * kNodesOfIndex)).symbol()] =
        Index::term(indices[k].variable);
  }
  return indices;
}

/// With the first index innermost, as gfortran has it.
std::string Translator::maskedNest(const Statement& loop, const std::vector<Counted>& indices,
                                   const std::function<void()>& body) {
  const Meanwhile unmarked(isMarking_, false);
  const size_t since = log_.size();
  const int mask = *loop.nodes().rbegin();
  std::string text = captured([&] {
    if (mask == 0) return body();
    const std::string condition = conditionOf(mask);
    emit(fmt::format("if ({}) {{ {} }}", condition, captured(body)));
  });
  for (const auto& [variable, first, last, step] : indices) {
    if (isSpoilt(first.text() + ' ' + last.text(), since))
      refuse("the loops assign their own bounds");
    text.insert(0, forHead("long ", variable, first, last, *step.constant()));
  }
  return text;
}

void Translator::writeConcurrent(const Statement& loop) {
  const std::vector<Counted> indices = bindIndices(loop);
  const size_t since = log_.size();
  emit(maskedNest(loop, indices, [&] { writeLoop(loop, std::identity()); }));
  // The standard forbids it, and gfortran picks its own order of the loops.
  const std::set<int> carried = symbolsReadOnEntry(tree_, statementsOf(loop.blocks(0)));
  for (const Variable* variable : log_ | std::views::drop(since)) {
    if (indices.size() > 1 && variable->dimensions.empty() &&
        carried.contains(variable->wholeSymbol))
      refuse(
          fmt::format("'{}' passes from one trip of a do concurrent to another", variable->name));
  }
}

void Translator::writeForall(const Statement& loop) {
  const std::vector<Counted> indices = bindIndices(loop);
  const size_t since = log_.size();
  for (const int number : loop.blocks(0).statements()) writeForallAssignment(loop, indices, number);
  const int mask = *loop.nodes().rbegin();
  std::string condition;
  captured([&] { condition = mask == 0 ? "" : conditionOf(mask); });
  if (loop.blocks(0).statements_size() > 1 && isSpoilt(condition, since))
    refuse("a forall assigns what its mask reads");
}

/// Each assignment reads all that it needs before it stores anything.
void Translator::writeForallAssignment(const Statement& loop, const std::vector<Counted>& indices,
                                       int number) {
  const Statement& assignment = tree_.statements(number);
  if (assignment.kind() != Statement::ASSIGNMENT) refuse("a forall holds more than assignments");
  std::optional<View> target;
  captured([&] { target = viewOf(assignment.nodes(0)); });
  const size_t touched = touched_.size();
  const std::string direct = maskedNest(loop, indices, [&] { writeAssignment(assignment); });
  if (std::ranges::all_of(touched_ | std::views::drop(touched), [&](const View& view) {
        return view.variable != target->variable || signatureOf(view) == signatureOf(*target);
      }))
    return emit(direct);

  std::vector<Index> shape;
  Position position;
  for (const auto& [variable, first, last, step] : indices) {
    shape.push_back(step.constant() > 0 ? last - first + 1 : first - last + 1);
    position.push_back(Index::term(variable) - (step.constant() > 0 ? first : last));
  }
  for (const Step& step : target->steps) {
    if (step.isRange || identifiersIn(step.start.text()).contains(target->variable->name))
      refuse("a forall assigns sections that it also reads");
  }
  const View copy = temporary("copy", target->type, shape);
  emit(maskedNest(loop, indices,
                  [&] { store(copy, position, scalarOf(assignment.nodes(1), copy.type)); }));
  const size_t before = touched_.size();
  emit(maskedNest(loop, indices,
                  [&] { store(viewOf(assignment.nodes(0)), {}, elementOf(copy, position)); }));
  if (std::ranges::count(touched_ | std::views::drop(before), target->variable, &View::variable) >
      1)
    refuse("a forall assigns what its mask reads");
}

}  // namespace tunectl::fortran
