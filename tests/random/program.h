#pragma once

#include <span>
#include <string>

#include "tests/random/dice.h"
#include "tests/random/nest.h"

namespace tunectl::random {

struct Variant {
  std::string file;
  /// Where it has none, it gives up in place of running them, and costs less to compile.
  bool hasOriginalLoops = true;
  std::string fortran;  ///< That `file` calls, and is called by.
};

/// The sizes, overlaps and data of a nest's calls, as C.
std::string randomCalls(const Nest& nest, Dice& dice);

/// One C file with the nest and its variants, as driver.h describes it.
std::string programOf(const Nest& nest, std::span<const Variant> variants, const std::string& calls,
                      bool comparesEnvironment);

/// The Fortran that such a program calls.
std::string fortranOf(const Nest& nest, std::span<const Variant> variants);

}  // namespace tunectl::random
