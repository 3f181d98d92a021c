#pragma once

#include "compiler/model/affine.h"

namespace tunectl::model {

/// A loop as one statement sees it.
struct Row {
  std::string name;
  isl::aff value;       ///< Of the statement's iterators, with no parameter but a phase.
  std::string cutFrom;  ///< The loop that a step cut it from, if any.
};

/// What a loop is for. Nothing may be read from its name.
enum class Role : uint8_t {
  Point,  ///< Runs over the source's iterations, or over strips of them that fill a register tile.
  Tile,   ///< Runs over cache tiles.
  Jam,    ///< Takes values from 0 to `count - 1`, and holds only more of a register tile.
  Lane,   ///< `count` lanes, `width` at a time, around one statement.
};

/// Over what a GPU shares a loop's iterations.
enum class Spread : uint8_t { None, Blocks, Threads };

/// A parameter of the rows of one loop and its lanes; see alignment.h.
struct StripPhase {
  std::string name;
  Expr value;  ///< In the counters around the loop.
};

/// An order of a region's statement instances. The root and the loops run their children in
/// sequence. A loop runs the values of its rows upwards; a leaf is one statement.
struct Schedule {
  int statement = -1;
  std::map<int, Row> rows;  ///< For each statement inside the loop.
  Role role = Role::Point;
  int count = 0;
  int width = 0;
  std::vector<Schedule> children;
  /// Its points or tiles are shared among `count` threads, or as many as OpenMP likes for 0.
  bool isThreaded = false;
  Spread spread = Spread::None;
  /// A block's threads go through its body together: a barrier follows each child. It is their
  /// own last loop, or the loop around it is in lockstep too.
  bool isLockstep = false;
  std::optional<StripPhase> phase;

  bool isLeaf() const { return statement >= 0; }
  bool isLoop() const { return !rows.empty(); }
  /// One of the innermost loops that make up a register tile.
  bool isInRegisterTile() const { return role == Role::Jam || role == Role::Lane; }
  /// Any other loop.
  bool isRolled() const { return isLoop() && !isInRegisterTile(); }
  bool holds(int wanted) const { return statement == wanted || rows.contains(wanted); }
  bool hasBarrierAfter(const Schedule& child) const {
    const bool endsKernel = spread == Spread::Threads && &child == &children.back();
    return isLockstep && !endsKernel;
  }
  /// Of the child that holds the statement.
  int placeOf(int wanted) const {
    return indexOf(children, true, [&](const Schedule& child) { return child.holds(wanted); });
  }
};

using Loops = std::vector<const Schedule*>;

inline Schedule leaf(int statement) { return {.statement = statement}; }

/// In the order of the text.
std::vector<int> statementsOf(const Schedule& node);

/// The loops around a statement, outermost first.
template <typename Node>
std::vector<Node*> loopsAround(Node& root, int statement) {
  const auto isAround = [&](const Schedule& child) { return child.rows.contains(statement); };
  std::vector<Node*> loops;
  for (Node* node = &root;; loops.push_back(node)) {
    const auto next = std::ranges::find_if(node->children, isAround);
    if (next == node->children.end()) return loops;
    node = &*next;
  }
}

/// What these loops are to a statement inside them.
inline std::vector<isl::aff> valuesOf(const Loops& loops, int statement) {
  return mapped(loops, [&](const Schedule* loop) { return loop->rows.at(statement).value; });
}

/// The same tree with only these statements, and no loop left empty.
Schedule restrictTo(const Schedule& node, const std::set<int>& statements);

/// One statement's way down a tree: a place among siblings before each loop, and a last one.
struct Route {
  int statement;
  std::vector<int64_t> places = {0};
  std::vector<Row> rows;

  bool has(const std::string& name) const { return contains(rows, name, &Row::name); }
};

Route routeTo(const Schedule& root, int statement);

/// The nests that have these routes. Neighbours with one place share their next loop.
std::vector<Schedule> nestsOf(const std::vector<Route>& routes);

}  // namespace tunectl::model
