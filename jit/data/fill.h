#pragma once

#include <array>
#include <functional>
#include <string_view>

#include "compiler/ir/kernel.h"
#include "jit/code/subject.h"
#include "jit/data/cells.h"

namespace tunectl::jit {

/// The kinds of seeded data, each for kernels that those before it do not suit.
enum class Fill : uint8_t {
  Positive,  ///< Safe under roots and logarithms. Small integers are common, zero among them.
  Signed,    ///< Takes both sides of a test on the sign.
  Dominant,  ///< Small but for the diagonal, so that solvers are stable. No integer is zero.
  NearOne,   ///< Long products stay finite. Integers are 0 or 1, which suits any subscript.
  /// For surveys: with no more of a diagonal than keeps solvers stable, so that products count.
  BarelyDominant,
};

inline constexpr std::array kFills = {Fill::Positive, Fill::Signed, Fill::Dominant, Fill::NearOne};

std::string_view nameOf(Fill fill);

/// One of the objects that a buffer stands for.
struct Instance {
  int buffer;
  int64_t number;
  char* origin;   ///< Where offset 0 is.
  Window window;  ///< The part that the kernel may use.
};

/// Gives inputs their values. A value depends on its place alone, not on the order of filling.
class Filler {
 public:
  Filler(const Subject& subject, ir::Sizes sizes, Fill fill);

  const Subject& subject() const { return subject_; }
  const ir::Sizes& sizes() const { return sizes_; }

  /// Seeds the numbers in `part`, which holds zeros and may reach into the margins, then assigns
  /// the sizes and the settings.
  void fillNumbers(const Instance& instance, Window part) const;

  /// Sets the pointers in `part`, each to what `next` gives for its cell: the origin of an instance
  /// of the buffer that it leads into. `windowOf` is for the ends of vectors.
  void fillPointers(const Instance& instance, Window part,
                    const std::function<char*(const harness::Cell&, int buffer)>& next,
                    const std::function<Window(int buffer)>& windowOf) const;

  void assignSizes(const Instance& instance, Window part) const;
  /// Of a captured call, to the lengths that are among the sizes.
  void shortenVectors(const Instance& instance, Window part) const;
  void assignSettings(const Instance& instance, Window part) const;

 private:
  void seed(const Instance& instance, const harness::Cell& cell, Window part) const;
  void assign(const Instance& instance, Window part, const harness::Assignment& assignment) const;
  std::function<bool(int64_t)> diagonalOf(const Instance& instance,
                                          const harness::Cell& cell) const;

  const Subject& subject_;
  ir::Sizes sizes_;
  Fill fill_;
  std::vector<harness::Assignment> sizeAssignments_;
  int64_t integerLimit_ = 100;
  int64_t largestSize_ = 1;
};

}  // namespace tunectl::jit
