#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tunectl::random {

/// A C function of random loops, free of undefined behaviour, called as
///
///   kernel(n, m, steps, side, wide, arrays...)
///
/// where n and m are at most kLargestSize, `side` is the larger plus kHalo, and `wide` is twice
/// that. Arrays of rank 3 have extents of `side`, and others of `wide`.
struct Nest {
  static constexpr int kLargestSize = 48;
  static constexpr int kHalo = 8;

  struct Array {
    std::string name;
    std::string type;
    int rank;
    bool isFlat;

    bool isFloating() const { return type == "float" || type == "double"; }
    const char* extent() const { return rank == 3 ? "side" : "wide"; }
  };

  std::string text;
  std::vector<Array> arrays;
  bool isRestrict = false;
};

Nest randomNest(uint64_t seed);

}  // namespace tunectl::random
