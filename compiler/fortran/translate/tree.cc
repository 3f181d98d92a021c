#include "compiler/fortran/translate/tree.h"

#include <algorithm>

#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

bool hasLoopIn(const Tree& tree, Statements statements, std::set<int>& called);

bool sweeps(const Tree& tree, const Node& node, std::set<int>& called) {
  if (node.has_value() || node.kind() == Node::UNKNOWN) return false;
  if (node.kind() == Node::CALL && called.insert(node.procedure()).second &&
      hasLoopIn(tree, statementsOf(tree.procedures(node.procedure()).body()), called))
    return true;
  static const std::set<std::string> inquiries = {"size",       "lbound",  "ubound", "allocated",
                                                  "associated", "present", "shape"};
  if (node.kind() == Node::INTRINSIC && inquiries.contains(node.text())) return false;
  return node.rank() > 0 || std::ranges::any_of(node.operands(), [&](int operand) {
           const Node& inner = tree.nodes(operand);
           return !(node.kind() == Node::CALL && isDesignator(inner)) &&
                  sweeps(tree, inner, called);
         });
}

bool hasLoopIn(const Tree& tree, Statements statements, std::set<int>& called) {
  return anyOf(tree, statements, [&](const Statement& statement) {
    return isLoop(statement) || std::ranges::any_of(statement.nodes(), [&](int node) {
             return sweeps(tree, tree.nodes(node), called);
           });
  });
}

bool leaves(const Tree& tree, int number, std::vector<std::string> loops) {
  const Statement& statement = tree.statements(number);
  if (statement.kind() == Statement::RETURN) return true;
  if (statement.kind() == Statement::EXIT || statement.kind() == Statement::CYCLE)
    return statement.name().empty() ? loops.empty() : !contains(loops, statement.name());
  if (isLoop(statement)) loops.push_back(statement.name());
  return std::ranges::any_of(statement.blocks(), [&](const tree::Block& block) {
    return std::ranges::any_of(block.statements(),
                               [&](int inner) { return leaves(tree, inner, loops); });
  });
}

}  // namespace

Program::Program(Tree resolved, const std::vector<std::string>& texts, Dialect dialect)
    : tree(std::move(resolved)), dialect(dialect) {
  for (int k = 0; k < tree.files_size(); ++k) {
    // An included file has the form of the one that includes it.
    const tree::File& file = tree.files(k).has_is_fixed_form() ? tree.files(k) : tree.files(0);
    files.emplace_back(texts.at(k), file.is_fixed_form());
  }
}

void forEach(const Tree& tree, Statements statements,
             const std::function<void(const Statement&)>& visit) {
  for (const int number : statements) {
    visit(tree.statements(number));
    for (const tree::Block& block : tree.statements(number).blocks())
      forEach(tree, statementsOf(block), visit);
  }
}

bool anyOf(const Tree& tree, Statements statements,
           const std::function<bool(const Statement&)>& holds) {
  bool found = false;
  forEach(tree, statements, [&](const Statement& one) { found = found || holds(one); });
  return found;
}

void addSymbolsIn(const Tree& tree, int node, std::set<int>& symbols) {
  const Node& one = tree.nodes(node);
  if (one.kind() == Node::NAME) symbols.insert(one.symbol());
  symbols.insert(one.mentions().begin(), one.mentions().end());
  for (const int operand : one.operands()) addSymbolsIn(tree, operand, symbols);
}

bool isLoop(const Statement& statement) {
  return statement.kind() >= Statement::DO && statement.kind() <= Statement::FORALL;
}

bool hasLoop(const Tree& tree, int statement) {
  std::set<int> called;
  return hasLoopIn(tree, {&statement, 1}, called);
}

std::multiset<int> jumpsIn(const Tree& tree, Statements statements) {
  std::multiset<int> labels;
  forEach(tree, statements, [&](const Statement& statement) {
    labels.insert(statement.targets().begin(), statement.targets().end());
  });
  return labels;
}

bool escapes(const Tree& tree, int statement) {
  std::multiset<int> jumps = jumpsIn(tree, {&statement, 1});
  forEach(tree, {&statement, 1}, [&](const Statement& inner) { jumps.erase(inner.label()); });
  return !jumps.empty() || leaves(tree, statement, {});
}

bool stops(const Tree& tree, const tree::Block& block) {
  const Statements statements = statementsOf(block);
  return !statements.empty() && tree.statements(statements.back()).kind() == Statement::STOP &&
         !anyOf(tree, statements, [](const Statement& one) { return one.label() != 0; }) &&
         std::ranges::none_of(statements, [&](int one) { return leaves(tree, one, {}); }) &&
         !anyOf(tree, statements,
                [](const Statement& one) { return one.kind() == Statement::GOTO; });
}

bool isDesignator(const Node& node) {
  return node.kind() == Node::NAME || node.kind() == Node::COMPONENT ||
         node.kind() == Node::ELEMENT;
}

bool isFolded(const Tree& tree, const Node& node) {
  static const std::set<std::string> inquiries = {"huge", "tiny", "epsilon"};
  if (!node.has_value()) return false;
  if (node.kind() == Node::LITERAL) return true;
  if (node.rank() > 0) return !isDesignator(node);
  const Type::Category category = node.type().category();
  return category == Type::INTEGER || category == Type::LOGICAL || isDesignator(node) ||
         (node.kind() == Node::INTRINSIC && inquiries.contains(node.text())) ||
         std::ranges::any_of(node.operands(), [&](int one) { return tree.nodes(one).rank() > 0; });
}

}  // namespace tunectl::fortran
