#include "compiler/fortran/passages/translation.h"

#include <fmt/format.h>

#include <climits>

#include "base/language.h"
#include "compiler/fortran/host/sites.h"
#include "compiler/fortran/passages/passage.h"
#include "compiler/fortran/text/refusal.h"
#include "compiler/fortran/translate/translator.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

using Role = Directive::Role;

/// Nests with more between them gain little by fusing, and are tuned far sooner apart.
constexpr int kMostJoinedStores = 128;

class Finder {
 public:
  Finder(const Program& program, const Macros& macros, int procedure, v1::FortranSource& source)
      : program_(program), macros_(macros), procedure_(procedure), source_(source) {}

  std::vector<Draft> run() {
    search(statementsOf(tree_.procedures(procedure_).body()), {});
    return std::move(drafts_);
  }

 private:
  struct Around {
    int lastLine = INT_MAX;
    bool isLoop = false;
    int boundLoops = 0;  ///< How many more a directive takes as one with the loop around.
  };

  bool loops(int statement) const { return hasLoop(tree_, statement); }

  std::optional<Refusal> obstacleTo(int number, const Around& around) const {
    const Statement& statement = tree_.statements(number);
    const int line = statement.first_line();
    const tree::Procedure& procedure = tree_.procedures(procedure_);
    if (!procedure.obstacle().empty())
      return Refusal{"the procedure " + procedure.obstacle(), line};
    if (lines_.isForeign(line))
      return Refusal{"these loops are in a workshare, or on another device", line};
    if (around.boundLoops > 0 || contains(lines_.before(line), Role::Binding, &Directive::role))
      return Refusal{"a directive of OpenMP says how this runs", line};
    try {
      // The whole of it for loops, so that what stands in the way is found where it can be named.
      if (loops(number) && Draft(program_, macros_, procedure_, {&number, 1}).stores >
                               frontend::kMaxRegionStatements)
        refuse(fmt::format("these loops have more than the limit of {} statements",
                           frontend::kMaxRegionStatements));
      if (!loops(number)) Translator(program_, procedure_, {&number, 1});
      return std::nullopt;
    } catch (Refusal& refusal) {
      if (refusal.line == 0) refusal.line = line;
      return refusal;
    }
  }

  /// Whether nothing between the two must stay between them.
  bool areAdjacent(int one, int next) const {
    return std::ranges::all_of(
        lines_.directivesIn(tree_.statements(one).last_line(), tree_.statements(next).first_line()),
        [](const Directive& directive) { return directive.role <= Role::LoopEnd; });
  }

  void search(Statements block, const Around& around) {
    if (std::ranges::none_of(block, [&](int one) { return loops(one); })) return;
    size_t start = 0;
    for (size_t k = 0; k < block.size(); ++k) {
      const std::optional<Refusal> obstacle = obstacleTo(block[k], around);
      if (!obstacle && (k == start || areAdjacent(block[k - 1], block[k]))) continue;
      take(block.subspan(start, k - start), around);
      start = obstacle ? k + 1 : k;
      if (obstacle) descend(block[k], *obstacle, around);
    }
    take(block.subspan(start), around);
  }

  void take(Statements run, const Around& around) {
    while (!run.empty() && !loops(run.back())) run = run.first(run.size() - 1);
    for (; !run.empty(); run = run.subspan(1)) {
      const Statement& first = tree_.statements(run.front());
      if (linesAround(program_, first, INT_MAX).first() != 0) break;
      descend(
          run.front(),
          {"these loops share a line with other code, or a directive's #if", first.first_line()},
          around);
    }
    if (run.empty()) return;
    try {
      Draft draft(program_, macros_, procedure_, run);
      if (run.size() == 1 || draft.stores <= kMostJoinedStores)
        return drafts_.push_back(std::move(draft));
    } catch (const Refusal& refusal) {
      if (run.size() == 1) return descend(run.front(), refusal, around);
    }
    take(run.first(run.size() / 2), around);
    take(run.subspan(run.size() / 2), around);
  }

  void descend(int number, const Refusal& obstacle, const Around& around) {
    const Statement& statement = tree_.statements(number);
    // The procedure that is called has passages of its own.
    if (!loops(number) || statement.kind() == Statement::CALL) return;
    const bool isNest =
        isLoop(statement) || statement.blocks().empty() || statement.kind() == Statement::WHERE;
    if (isNest) {
      v1::FortranSource::LeftLoop& left = *source_.add_left_loops();
      left.set_procedure(tree_.procedures(procedure_).name());
      left.set_line(obstacle.line);
      left.set_cause(obstacle.cause);
      const v1::LineRange lines = linesAround(program_, statement, around.lastLine);
      if (!around.isLoop && lines.first() != 0 && lines.last() != 0 && !escapes(tree_, number) &&
          !lines_.isForeign(lines.first()) && isEnteredAtItsStart(statement))
        *left.mutable_lines() = lines;
    }
    if (statement.kind() >= Statement::CONCURRENT && statement.kind() <= Statement::FORALL) return;
    if (statement.kind() == Statement::WHERE) return;
    Around inside = {statement.last_line(), around.isLoop || isNest, around.boundLoops - 1};
    for (const Directive& directive : lines_.before(statement.first_line())) {
      if (directive.role != Role::Binding && directive.role != Role::ParallelDo) continue;
      if (directive.text.starts_with("target") || directive.text.starts_with("teams")) return;
      inside.boundLoops = directive.collapsed() - 1;
    }
    for (const tree::Block& block : statement.blocks()) search(statementsOf(block), inside);
  }

  /// A jump to its label would pass by what is put before it.
  bool isEnteredAtItsStart(const Statement& statement) const {
    return !jumpsIn(tree_, statementsOf(tree_.procedures(procedure_).body()))
                .contains(statement.label());
  }

  const Program& program_;
  const Tree& tree_ = program_.tree;
  const Lines& lines_ = program_.files[0];
  const Macros& macros_;
  int procedure_;
  v1::FortranSource& source_;
  std::vector<Draft> drafts_;
};

/// `! tune: size(n=2000)`, as C has it.
std::string sizeCommentsIn(const std::vector<std::string>& lines, int first, int last) {
  std::string text;
  for (int line = first; line <= last; ++line) {
    const std::string& whole = lines.at(line - 1);
    const size_t mark = whole.find("! tune:");
    if (mark != std::string::npos && whole.find("*/") == std::string::npos)
      text += fmt::format("#line {}\n/*{}*/\n", line, lowercase(whole.substr(mark + 1)));
  }
  return text;
}

}  // namespace

Translation translate(const Program& program, const std::string& text) {
  const Tree& tree = program.tree;
  const Macros macros(tree.files(0).macros(), program.files);
  std::map<int, int> byLine;
  std::set<std::string> names;
  for (int number = 1; number < tree.procedures_size(); ++number) {
    const tree::Procedure& procedure = tree.procedures(number);
    // One of a single line is a statement function, or has no room for a call.
    if (procedure.file() != 0 || procedure.first_line() == procedure.last_line()) continue;
    byLine.emplace(procedure.first_line(), number);
    names.insert(procedure.name());
  }
  Translation made;
  std::set<std::string> taken;
  std::set<int> callees;

  int lastLine = 0;
  const std::vector<std::string> lines = linesOf(text);
  for (const auto& [line, number] : byLine) {
    const tree::Procedure& procedure = tree.procedures(number);
    made.source.add_procedures(procedure.name());
    if (procedure.is_program()) made.source.set_program(procedure.name());
    const std::vector<Draft> drafts = Finder(program, macros, number, made.source).run();
    const Statements body = statementsOf(procedure.body());
    const int end = body.empty() ? line : tree.statements(body.back()).last_line();
    const std::string comments =
        sizeCommentsIn(lines, std::exchange(lastLine, std::max(lastLine, end)) + 1, end);
    int count = 0;
    for (const Draft& draft : drafts) {
      std::string name = procedure.name();
      const auto isFree = [&] {
        return name == procedure.name() ? drafts.size() == 1 && !isReservedInC(name)
                                        : !names.contains(name);
      };
      while (!isFree() || !taken.insert(name).second)
        name = fmt::format("{}_{}", procedure.name(), ++count);
      addTypesOf(draft.passage, made.text);
      if (drafts.size() == 1) made.text += comments;
      *made.source.add_passages() = draft.addTo(made.text, name);
      callees.insert(draft.callees.begin(), draft.callees.end());
    }
  }
  for (const int number : callees) {
    v1::FortranCallee& callee = *made.source.add_callees();
    callee.set_name(tree.procedures(number).name());
    callee.set_file(tree.files(tree.procedures(number).file()).path());
  }
  made.source.set_is_fixed_form(tree.files(0).is_fixed_form());
  made.source.set_lacks_assumed_type(program.dialect.lacksAssumedType);
  return made;
}

}  // namespace tunectl::fortran
