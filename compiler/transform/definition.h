#pragma once

// What all steps are made of.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "compiler/transform/syntax.h"

namespace tunectl::model {
struct Plan;
}

namespace tunectl::transform {

class Spelling;

/// Replay takes the phases in this order. Rounding is stated of the source's statements. Rewrites
/// change the dependences that order must keep, and storage follows the final order.
enum class Phase { Rounding, Rewrite, Order, Offload, Storage, Target };

struct StepKind {
  std::string_view name;
  Phase phase;
  std::string_view usage;
};

template <typename Step>
struct Definition {
  StepKind kind;
  /// Lists the step's fields as they stand in its text. It serves both to read and to print.
  void (*spell)(Spelling&, Step&);
  /// Throws Misfit. It leaves dependences to the one legality check.
  void (*apply)(const Step&, model::Plan&);
};

/// Why a step does not fit its plan, or its text does not fit the step.
class Misfit : public InputError {
 public:
  using InputError::InputError;
  const std::string& cause() const { return diagnostic().cause; }
};

/// `S1.i`. As the place of a copy it may be just `S1`, which is before all the statement's loops.
struct LoopName {
  std::string statement;
  std::string loop;
};

/// `i=96`
struct Amount {
  std::string loop;
  int64_t value;
};

using syntax::Term;

/// `2t + i + 1`
struct Sum {
  std::vector<Term> terms;
  int64_t constant = 0;
};

}  // namespace tunectl::transform
