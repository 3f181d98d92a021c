#pragma once

// Kernels for the tests of `analyze`, and an oracle that shares no code with it.

#include <array>
#include <string>
#include <vector>

#include "compiler/ir/kernel.h"
#include "proto/analysis.pb.h"
#include "tests/random/dice.h"

namespace tunectl::analysis {

struct Question {
  ir::Sizes sizes;
  int64_t words = 1024;
  std::string recipe;
  bool simulates = false;
  v1::Accelerator accelerator;
};

/// Of the function `kernel`, on a machine with two caches. Throws InputError.
v1::Analysis analysisOf(const std::string& source, const Question& question);

/// One or two statements in up to three loops, with the sizes n and m.
class SmallKernel {
 public:
  explicit SmallKernel(random::Dice& dice);

  std::string text() const;

  /// Values are numbered from 0. Each operation makes one, and the others are inputs.
  struct Operation {
    std::vector<int> operands;
    int result;
  };
  std::vector<Operation> graphAt(int n, int m) const;

 private:
  struct Subscript {
    std::array<int, 3> factors{};
    int constant = 0;
  };
  struct Element {
    char array;
    std::array<Subscript, 2> subscripts;
  };
  struct Statement {
    int depth;
    std::vector<Element> elements;  ///< The target, and then what is read.
  };

  static Statement randomStatement(random::Dice& dice, int depth);
  static std::string textOf(const Element& element);

  std::string limits_;  ///< Of each loop: 'n', 'm', or the iterator before it.
  std::vector<Statement> statements_;
};

/// The fewest loads of any order, by trying all. A result may take an operand's place.
int optimumOf(const std::vector<SmallKernel::Operation>& graph, int words);

}  // namespace tunectl::analysis
