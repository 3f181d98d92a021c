#include "compiler/fortran/translate/liveness.h"

#include <algorithm>
#include <map>
#include <optional>

namespace tunectl::fortran {
namespace {

/// Finds the reads that may see the values which variables had at some point.
class Flow {
 public:
  /// Those that are sure to have been assigned since. Nothing before the point.
  using Assigned = std::optional<std::set<int>>;

  /// The point is after the statement `last`, if there is one.
  Flow(const Tree& tree, Statements all, const Statement* last)
      : tree_(tree), jumps_(jumpsIn(tree, all)), last_(last) {}

  void walk(Statements statements, Assigned& assigned) {
    for (const int number : statements) {
      const Statement& statement = tree_.statements(number);
      if (const int label = statement.label(); jumps_.contains(label)) {
        if (arrivals_.count(label) < jumps_.count(label)) assigned.emplace();
        for (auto [one, end] = arrivals_.equal_range(label); one != end; ++one)
          meet(assigned, one->second);
      }
      if (statement.kind() == Statement::GOTO) arrivals_.emplace(statement.targets(0), assigned);
      walk(number, statement, assigned);
      if (&statement == last_) assigned.emplace();
    }
  }

  std::set<int> exposed;

 private:
  void read(int node, const Assigned& assigned) {
    std::set<int> symbols;
    if (assigned) addSymbolsIn(tree_, node, symbols);
    for (const int symbol : symbols) {
      if (!assigned->contains(symbol)) exposed.insert(symbol);
    }
  }

  void assign(int node, Assigned& assigned) {
    const Node& target = tree_.nodes(node);
    if (target.kind() != Node::NAME || !tree_.symbols(target.symbol()).shape().empty())
      return read(node, assigned);
    if (assigned) assigned->insert(target.symbol());
  }

  void walk(int number, const Statement& statement, Assigned& assigned) {
    const bool assigns =
        statement.kind() == Statement::ASSIGNMENT || statement.kind() == Statement::DO;
    for (int k = assigns ? 1 : 0; k < statement.nodes_size(); ++k)
      read(statement.nodes(k), assigned);
    if (statement.blocks().empty()) return assigns ? assign(statement.nodes(0), assigned) : void();

    const Statements whole = {&number, 1};
    const bool isLeft = anyOf(tree_, whole, [](const Statement& inner) {
      return inner.kind() == Statement::EXIT && !inner.name().empty();
    });
    if (statement.kind() == Statement::IF && !isLeft) return walkBranches(statement, assigned);
    // Its blocks may run any number of times, or in part.
    if (anyOf(tree_, whole,
              [&](const Statement& inner) { return &inner != &statement && &inner == last_; })) {
      assigned.emplace();
      if (!assigns)
        std::ranges::for_each(statement.nodes(), [&](int node) { read(node, assigned); });
    }
    if (assigns) assign(statement.nodes(0), assigned);
    for (const tree::Block& block : statement.blocks()) {
      Assigned inside = assigned;
      walk(statementsOf(block), inside);
    }
  }

  void walkBranches(const Statement& statement, Assigned& assigned) {
    Assigned other = assigned;
    walk(statementsOf(statement.blocks(0)), assigned);
    if (statement.blocks_size() > 1) walk(statementsOf(statement.blocks(1)), other);
    meet(assigned, other);
  }

  static void meet(Assigned& assigned, const Assigned& other) {
    if (!assigned) assigned = other;
    if (other) std::erase_if(*assigned, [&](int symbol) { return !other->contains(symbol); });
  }

  const Tree& tree_;
  std::multiset<int> jumps_;
  std::multimap<int, Assigned> arrivals_;  ///< Of the jumps so far, by label.
  const Statement* last_;
};

}  // namespace

std::set<int> symbolsReadOnEntry(const Tree& tree, Statements statements) {
  Flow flow(tree, statements, nullptr);
  Flow::Assigned assigned = std::set<int>();
  flow.walk(statements, assigned);
  return flow.exposed;
}

Liveness::Liveness(const Program& program, int procedure, Statements run)
    : program_(program), procedure_(procedure), onEntry_(symbolsReadOnEntry(program.tree, run)) {
  const Tree& tree = program.tree;
  const tree::Procedure& own = tree.procedures(procedure);
  const Statements body = statementsOf(own.body());
  const Statement& first = tree.statements(run.front());
  const Statement& last = tree.statements(run.back());
  Flow flow(tree, body, &last);
  Flow::Assigned assigned;
  flow.walk(body, assigned);
  later_ = flow.exposed;

  // An array is assigned bit by bit, so any use before the run may give it a value.
  std::set<const Statement*> inside;
  forEach(tree, run, [&](const Statement& statement) { inside.insert(&statement); });
  std::set<int> outside;
  forEach(tree, body, [&](const Statement& statement) {
    if (inside.contains(&statement)) return;
    for (const int node : statement.nodes()) addSymbolsIn(tree, node, outside);
  });
  std::erase_if(onEntry_, [&](int symbol) {
    return !tree.symbols(symbol).shape().empty() && !outside.contains(symbol);
  });
  hidden_ = program.files[0].hiddenNamesIn(own.first_line(), first.first_line() - 1);
  hidden_.merge(program.files[0].hiddenNamesIn(last.last_line() + 1, own.last_line()));
}

bool Liveness::isOwn(int symbol) const {
  const Symbol& one = program_.tree.symbols(symbol);
  return one.is_local() && one.procedure() == procedure_ && !program_.dialect.savesLocals &&
         !hidden_.contains(one.name());
}

bool Liveness::isPrivate(int symbol) const {
  return !isReadOnEntry(symbol) && !isReadLater(symbol);
}

}  // namespace tunectl::fortran
