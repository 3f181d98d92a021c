#pragma once

// Random nests crossed with random recipes, each compared with its original as compiled C.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "compiler/host/binding.h"
#include "tests/random/build.h"
#include "tests/random/nest.h"

namespace tunectl::random {

struct Settings {
  int sampledRecipes = 3;  ///< For each nest, from the search's own space.
  int blindRecipes = 13;   ///< For each nest, that the legality check lets through.
  std::string wantedStep;  ///< If not empty, recipes without such a step are passed over.
  /// Hides one dependence of each nest from the legality check, to show that faults are found.
  bool dropsDependence = false;
  bool inCpp = false;
  bool inFortran = false;
  bool onGpu = false;  ///< Only recipes with kernels count.
  Build build;         ///< If empty, each nest draws its own.
};

struct Finding {
  uint64_t seed;
  std::string recipe;
  std::string fault;
  bool isDifference = false;  ///< As opposed to a failure to lower, compile or run.
  std::string program;        ///< That shows it, if it came so far.
};

struct Tally {
  int nests = 0;
  int refusedNests = 0;
  int illegalRecipes = 0;
  int unprovenCases = 0;
  int cases = 0;  ///< Legal recipes whose rewritten loops ran, and agreed with the original.
  std::map<std::string, int> casesByStep;
  std::map<std::string, int> casesByFlag;  ///< And by compiler.
  std::vector<Finding> findings;

  void add(const Tally& other);
};

Nest nestFor(uint64_t seed, const Settings& settings);

/// Throws InputError.
host::BoundKernel kernelOf(const Nest& nest);

/// The seed fixes the nest, its recipes, its sizes and its build.
Tally tryNest(uint64_t seed, const Settings& settings);

std::string describe(const Finding& finding);

}  // namespace tunectl::random
