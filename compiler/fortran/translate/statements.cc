#include <fmt/format.h>

#include <ranges>

#include "compiler/fortran/translate/translator.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

/// With those that are inlined. A region may have a fifth as many.
constexpr int kMostStatements = 2000;

std::set<std::string> namesIn(const tree::Procedure& procedure) {
  std::set<std::string> names;
  for (const auto& entry : procedure.names()) names.insert(entry.second);
  return names;
}

}  // namespace

Translator::Translator(const Program& program, int procedure, Statements run)
    : program_(program),
      variables_(namesIn(tree_.procedures(procedure))),
      jumps_(jumpsIn(tree_, statementsOf(tree_.procedures(procedure).body()))) {
  const std::multiset<int> own = jumpsIn(tree_, run);
  std::set<int> labels;
  forEach(tree_, run, [&](const Statement& statement) {
    labels.insert(statement.label());
    if (statement.label() != 0 && jumps_.count(statement.label()) > own.count(statement.label()))
      refuse("a jump leads into these statements", statement.first_line());
  });
  while (variables_.startAgain()) {
    frames_.clear();
    frame_ = &frames_.emplace_back(Frame{procedure});
    log_.clear();
    touched_.clear();
    statements_ = 0;
    body_ = listOf(run);
  }
  forEach(tree_, run, [&](const Statement& statement) {
    if (statement.kind() == Statement::GOTO && !labels.contains(statement.targets(0)))
      refuse("a jump leaves the loops", statement.first_line());
  });
}

std::set<int> Translator::inlinedProcedures() const {
  std::set<int> procedures;
  for (const Frame& frame : frames_ | std::views::drop(1)) procedures.insert(frame.procedure);
  return procedures;
}

std::string Translator::captured(const std::function<void()>& write) {
  const Meanwhile fresh(code_, {});
  write();
  return code_.size() == 1 ? code_[0] : fmt::format("{{ {} }}", fmt::join(code_, " "));
}

std::string Translator::listOf(Statements statements) {
  std::string text;
  for (const int number : statements) text += statementOf(number);
  return text;
}

std::string Translator::labelFor(int label) {
  return variables_.nameFor(fmt::format("label {} {}", label, fmt::ptr(frame_)),
                            fmt::format("label_{}", label));
}

std::string Translator::statementOf(int number) {
  const Statement& statement = tree_.statements(number);
  const bool isInFile = tree_.procedures(frame_->procedure).file() == 0;
  const size_t since = log_.size();
  std::string text;
  try {
    if (++statements_ > kMostStatements)
      refuse(fmt::format("the loops have more than the limit of {} statements", kMostStatements));
    if (statement.kind() != Statement::NOTHING) text = captured([&] { write(number, statement); });
  } catch (Refusal& refusal) {
    if (refusal.line == 0 && isInFile) refusal.line = statement.first_line();
    throw;
  }
  if (isMarking_ && !text.empty()) {
    text = fmt::format("/*<{0}*/{1}/*>{0}*/", number, text);
    written_[number].clear();
    for (const Variable* variable : log_ | std::views::drop(since))
      written_[number].insert(variable->name);
  }
  if (statement.label() != 0 && jumps_.contains(statement.label()))
    text = labelFor(statement.label()) + ": ; " + text;
  // A pragma takes a line of its own.
  const int line = statement.first_line() - (parallelLoops_.contains(number) ? 2 : 0);
  return isInFile ? fmt::format("\n#line {}\n{}", std::max(line, 1), text) : text + ' ';
}

void Translator::write(int number, const Statement& statement) {
  switch (statement.kind()) {
    case Statement::ASSIGNMENT: return writeAssignment(statement);
    case Statement::WHERE: return writeSweep(statement);
    case Statement::IF: return writeBranch(statement);
    case Statement::DO: return writeDo(number, statement);
    case Statement::WHILE: return writeWhile(statement);
    case Statement::CONCURRENT: return writeConcurrent(statement);
    case Statement::FORALL: return writeForall(statement);
    case Statement::BLOCK: return writeBlock(statement);
    case Statement::CALL: inlined(statement.nodes(0), *frame_); return;
    case Statement::STOP: refuse("the program stops here");
    case Statement::OTHER: refuse(tree_.nodes(statement.nodes(0)).text());
    default: return writeJump(statement);
  }
}

void Translator::writeBranch(const Statement& branch) {
  const auto armOf = [&](const tree::Block& block) {
    // The user's own statements say why, since tuned loops run only where none of these is reached.
    return stops(tree_, block) ? "{ __builtin_abort(); }" : blockOf(statementsOf(block));
  };
  std::string text = fmt::format("if ({}) ", conditionOf(branch.nodes(0)));
  text += armOf(branch.blocks(0));
  emit(branch.blocks_size() > 1 ? text + " else " + armOf(branch.blocks(1)) : text);
}

void Translator::writeBlock(const Statement& block) {
  if (frame_->depth == 0) blockLocals_.insert(block.locals().begin(), block.locals().end());
  const std::string body = block.blocks().empty() ? "" : listOf(statementsOf(block.blocks(0)));
  std::string declarations;
  for (const Variable& variable : variables_.all()) {
    if (variable.origin == Variable::Origin::Block &&
        contains(block.locals(), variable.wholeSymbol))
      declarations += variable.declaration(tree_) + "; ";
  }
  emit("{ " + declarations + body + " }");
}

void Translator::writeJump(const Statement& jump) {
  if (jump.kind() == Statement::GOTO) return emit("goto " + labelFor(jump.targets(0)) + ';');
  const auto goTo = [&](std::string& label) {
    if (label.empty()) label = variables_.freshName("label");
    emit("goto " + label + ';');
  };
  if (jump.kind() == Statement::RETURN) {
    if (frame_->depth == 0 || !tree_.nodes(jump.nodes(0)).mentions().empty())
      refuse("a return leaves the loops");
    return goTo(frame_->returnLabel);
  }
  const bool isExit = jump.kind() == Statement::EXIT;
  const auto loop = std::find_if(loops_.rbegin(), loops_.rend(), [&](const Loop& one) {
    return jump.name().empty() || one.name == jump.name();
  });
  if (loop == loops_.rend()) refuse("a jump leaves the loops");
  if (loop == loops_.rbegin()) return emit(isExit ? "break;" : "continue;");
  goTo(isExit ? loop->exitLabel : loop->cycleLabel);
}

/// The front end takes a check only in a loop, and one of whole arrays may stand in none.
void Translator::require(const std::string& condition, bool isOfElement) {
  const std::string once = variables_.nameFor("once", "once");
  emit(fmt::format(
      "{}if (!({})) __builtin_abort();",
      isOfElement || counters_ > 0 ? "" : fmt::format("for (int {0} = 0; {0} < 1; {0}++) ", once),
      condition));
}

bool Translator::isSpoilt(const std::string& code, size_t since) const {
  const std::set<std::string> names = identifiersIn(code);
  return std::any_of(log_.begin() + static_cast<long>(since), log_.end(),
                     [&](const Variable* variable) { return names.contains(variable->name); });
}

}  // namespace tunectl::fortran
