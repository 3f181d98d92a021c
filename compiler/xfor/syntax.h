#pragma once

// xfor statements as they are written; docs/xfor.md has the language. Places are byte offsets in
// the file. Expressions are of type Index, and their variables are indices, parameters and holes.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/ir/expr.h"

namespace tunectl::xfor {

struct Span {
  size_t begin = 0;
  size_t end = 0;
};

/// An offset or a grain that is written `?`, or `?=2`.
struct Hole {
  Span span;
  bool isGrain;
  std::optional<int64_t> given;
  int level;
};

/// One nest's loop at one level.
struct Loop {
  std::string index;
  std::string type;  ///< Where the header declares the index.
  ir::Expr start;
  ir::Expr test;
  int64_t step = 1;
  ir::Expr grain;
  ir::Expr offset;
  size_t testAt = 0;
  size_t offsetAt = 0;
};

struct Xfor;

/// The statements that follow one label.
struct Body {
  int label = 0;
  size_t labelAt = 0;
  Span text;
  bool continues = false;
  bool mustStayOne = false;  ///< It has labels or statics, which a second copy would not share.
  std::vector<Xfor> inside;  ///< They know nothing of the loops around them.
};

struct Level;

/// What an xfor holds: a body, or else an inner xfor.
struct Item {
  std::optional<Body> body;
  std::vector<Level> inner;  ///< One or none.
};

struct Level {
  size_t at = 0;
  std::string directive;  ///< The OpenMP pragma before it, if it has one.
  std::vector<Loop> loops;
  std::vector<Item> items;  ///< In the order that they run at one point.
};

/// What the headers take from the program around them.
struct Parameters {
  std::map<std::string, std::string> texts;  ///< By variable: C that names no index.
  std::map<std::string, int64_t> assumed;    ///< C whose value had to be known, and that value.
};

/// An outermost xfor, with those nested in it.
struct Xfor {
  Span span;  ///< Its pragma included.
  std::string function;
  Level top;
  Parameters parameters;
  std::map<int, Hole> holes;    ///< By their number in the file.
  std::set<std::string> words;  ///< All that it uses.
  std::string spelling;         ///< Its tokens.
};

}  // namespace tunectl::xfor
