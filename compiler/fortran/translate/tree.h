#pragma once

// What several parts ask of a file's tree.

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "compiler/fortran/text/lines.h"
#include "compiler/fortran/text/macros.h"
#include "proto/fortran_tree.pb.h"

namespace tunectl::fortran {

using tree::Node;
using tree::Statement;
using tree::Symbol;
using tree::Tree;
using tree::Type;
using Statements = std::span<const int>;

/// What the user's flags say that a file means, beyond its tree.
struct Dialect {
  bool checksBounds = false;
  bool savesLocals = false;
  bool lacksAssumedType = false;  ///< As Fortran 2008 does.
  int integerKind = 4;
  int realKind = 4;
  int doubleKind = 8;
};

/// A file, with all that it uses.
struct Program {
  /// With a text for each of the tree's files.
  Program(Tree resolved, const std::vector<std::string>& texts, Dialect dialect);

  Tree tree;
  std::vector<Lines> files;
  Dialect dialect;
};

inline Statements statementsOf(const tree::Block& block) {
  return {block.statements().data(), static_cast<size_t>(block.statements_size())};
}

/// Each of them, and all inside it.
void forEach(const Tree& tree, Statements statements,
             const std::function<void(const Statement&)>& visit);
bool anyOf(const Tree& tree, Statements statements,
           const std::function<bool(const Statement&)>& holds);
void addSymbolsIn(const Tree& tree, int node, std::set<int>& symbols);

bool isLoop(const Statement& statement);
/// Also in an array expression, or in a procedure that it calls.
bool hasLoop(const Tree& tree, int statement);
/// The labels that these may go to, once for each jump.
std::multiset<int> jumpsIn(const Tree& tree, Statements statements);
/// Whether control may leave it other than at its end, and the program go on.
bool escapes(const Tree& tree, int statement);
/// Whether it is sure to end the program.
bool stops(const Tree& tree, const tree::Block& block);

bool isDesignator(const Node& node);
/// Whether it is written as its value. Arithmetic on reals is left to the compilers, which agree.
bool isFolded(const Tree& tree, const Node& node);

}  // namespace tunectl::fortran
