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
  isl::aff value;  ///< Of the statement's iterators, with no parameters.
};

enum class Mark {
  Sequential,
  Parallel,  ///< `count` threads, or as many as OpenMP likes where that is 0.
  Unrolled,  ///< Takes values from 0 to `count - 1`, and holds no sequential or parallel loop.
  Vector,    ///< `count` lanes, `width` at a time, around one statement.
};

/// An order of a region's statement instances. The root and the loops run their children in
/// sequence. A loop runs the values of its rows upwards; a leaf is one statement.
struct Schedule {
  int statement = -1;
  std::map<int, Row> rows;  ///< For each statement inside the loop.
  Mark mark = Mark::Sequential;
  int count = 0;
  int width = 0;
  std::vector<Schedule> children;

  bool isLeaf() const { return statement >= 0; }
  bool isLoop() const { return !rows.empty(); }
  /// One of the innermost loops that make up a register tile.
  bool isPoint() const { return mark == Mark::Unrolled || mark == Mark::Vector; }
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
