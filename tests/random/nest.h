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

  enum class Layout : uint8_t { Declared, Flat, RowPointers };

  struct Array {
    std::string name;
    std::string type;
    int rank;
    Layout layout = Layout::Declared;

    bool isFloating() const { return type == "float" || type == "double"; }
    const char* extent() const { return rank == 3 ? "side" : "wide"; }
  };

  std::string text;
  std::vector<Array> arrays;
  bool isRestrict = false;
  bool isRelaxed = false;  ///< Tuned as under `--fp relaxed`.
  /// Its subscripts are just its accesses to `arrays`. Otherwise these are fenced only as wholes.
  bool isTraceable = true;

  // Of the form in C++ alone.
  std::string plainText;  ///< With plain subscripts and loops, which can be traced.
  /// For each array, a view of the memory at START; empty for a container of the library.
  std::vector<std::string> cppArguments;

  /// Of the form in Fortran alone, which `text` then only calls.
  std::string fortranText;

  bool isCpp() const { return !plainText.empty(); }
};

/// The function with these arrays and this body. It gains a last array, `double *results`.
Nest nestOf(std::vector<Nest::Array> arrays, const std::string& body, bool isRestrict = false);

Nest randomNest(uint64_t seed, bool hasUnsigned = true);

}  // namespace tunectl::random
