#include "compiler/model/schedule.h"

#include <algorithm>

namespace tunectl::model {
namespace {

template <typename Node>
std::vector<Node*> pathTo(Node& root, int statement) {
  std::vector<Node*> loops;
  for (Node* node = &root;;) {
    const auto next = std::ranges::find_if(
        node->children, [&](const Schedule& child) { return child.rows.contains(statement); });
    if (next == node->children.end()) return loops;
    node = &*next;
    loops.push_back(node);
  }
}

}  // namespace

Schedule leaf(int statement) { return {.statement = statement}; }

std::vector<int> statementsOf(const Schedule& node) {
  if (node.isLeaf()) return {node.statement};
  std::vector<int> statements;
  for (const Schedule& child : node.children) {
    std::ranges::copy(statementsOf(child), std::back_inserter(statements));
  }
  return statements;
}

std::vector<const Schedule*> loopsAround(const Schedule& root, int statement) {
  return pathTo(root, statement);
}

std::vector<Schedule*> loopsAround(Schedule& root, int statement) {
  return pathTo(root, statement);
}

Schedule restrictTo(const Schedule& node, const std::set<int>& statements) {
  Schedule result{node.statement, {}, node.role, node.count, node.width, {}, node.isThreaded};
  for (const auto& [statement, row] : node.rows) {
    if (statements.contains(statement)) result.rows.emplace(statement, row);
  }
  for (const Schedule& child : node.children) {
    if (std::ranges::any_of(statements, [&](int statement) { return child.holds(statement); })) {
      result.children.push_back(restrictTo(child, statements));
    }
  }
  return result;
}

isl::multi_aff timeOf(const Schedule& root, int statement, int iterators) {
  std::vector<isl::aff> values;
  for (const Schedule* loop : loopsAround(root, statement)) {
    values.push_back(loop->rows.at(statement).value);
  }
  return poly::tuple(iterators, values);
}

}  // namespace tunectl::model
