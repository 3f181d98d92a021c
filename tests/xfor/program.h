#pragma once

// Random xfors, and a direct reading of the language's definition that shares no code with tunectl.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tests/random/dice.h"

namespace tunectl::random {

class XforProgram {
 public:
  /// One run of a body.
  struct Instance {
    int body;
    std::vector<int> indices;
  };
  /// The C of a body, from its number and the names of its indices.
  using BodyText = std::function<std::string(int, const std::vector<std::string>&)>;

  explicit XforProgram(Dice& dice);

  /// With the declarations of its indices. It uses `n`.
  std::string text(const BodyText& bodyText) const;
  /// In the order that they must run.
  std::vector<Instance> instances(int n) const;

 private:
  struct Affine {
    int constant = 0;
    int n = 0;
    std::vector<int> indices;  ///< By level.
  };
  struct Loop {
    Affine start;
    Affine bound;  ///< Inclusive.
    std::optional<Affine> secondBound;
    int step = 1;
    int grain = 1;
    Affine offset;
  };
  struct Body {
    int nest;
    int level;
    bool isAfterInner;
  };

  static Affine affine(Dice& dice, int level, int low, int high);
  static std::string textOf(const Affine& affine, int nest);
  static int valueOf(const Affine& affine, int n, const std::vector<int>& indices);
  std::string header(int level) const;
  std::string levelText(int level, const BodyText& bodyText) const;

  std::vector<std::vector<Loop>> levels_;  ///< By level, and then by nest.
  std::vector<Body> bodies_;               ///< In the order of the text, for each place.
};

}  // namespace tunectl::random
