#pragma once

// Recipes as text, whatever their steps mean; docs/recipes.md has the grammar.

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"

namespace tunectl::transform::syntax {

struct Term {
  int64_t factor;
  std::string word;
};

/// `key=2t + i + 1`, or `[1]`: a sum of words and a constant, with an optional key.
struct Argument {
  std::string key;
  std::vector<Term> terms;
  int64_t constant = 0;
  bool isPlace = false;
};

/// `S1: i, j`, or `i, j` with no subject.
struct Clause {
  std::string subject;
  std::vector<Argument> arguments;
};

struct Call {
  std::string name;
  std::vector<Clause> clauses;  ///< At least one.
  Location location;
};

/// Throws InputError.
std::vector<Call> parse(const std::string& text);

std::string toString(const Argument& argument);
std::string toString(const Call& call);

}  // namespace tunectl::transform::syntax
