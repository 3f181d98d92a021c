#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/model/poly.h"

namespace tunectl::model {

/// A loop as one statement sees it.
struct Row {
  std::string name;
  isl::aff value;       ///< Of the statement's iterators, with no parameters.
  std::string cutFrom;  ///< The loop that a step cut it from, if any.
};

/// What a loop is for. Nothing may be read from its name.
enum class Role : uint8_t {
  Point,  ///< Runs over the source's iterations, or over strips of them that fill a register tile.
  Tile,   ///< Runs over cache tiles.
  Jam,    ///< Takes values from 0 to `count - 1`, and holds only more of a register tile.
  Lane,   ///< `count` lanes, `width` at a time, around one statement.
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

  bool isLeaf() const { return statement >= 0; }
  bool isLoop() const { return !rows.empty(); }
  /// One of the innermost loops that make up a register tile.
  bool isInRegisterTile() const { return role == Role::Jam || role == Role::Lane; }
  bool holds(int wanted) const { return statement == wanted || rows.contains(wanted); }
};

Schedule leaf(int statement);

/// In the order of the text.
std::vector<int> statementsOf(const Schedule& node);

/// The loops around a statement, outermost first.
std::vector<const Schedule*> loopsAround(const Schedule& root, int statement);
std::vector<Schedule*> loopsAround(Schedule& root, int statement);

/// The same tree with only these statements, and no loop left empty.
Schedule restrictTo(const Schedule& node, const std::set<int>& statements);

/// { iterators -> the values of the loops around the statement }
isl::multi_aff timeOf(const Schedule& root, int statement, int iterators);

}  // namespace tunectl::model
