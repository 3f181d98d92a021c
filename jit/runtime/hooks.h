#pragma once

// What compiled code calls in the runner: the hooks of compiler/host/tuned_code.h, and stand-ins
// for a few functions of the C library.

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tunectl::jit {

/// `void (const char *name)`: reports a call of a function that has no definition.
inline constexpr const char* kUndefinedHook = "tunectl_hook_undefined";

/// What the hooks have seen. It is shared with children, so it outlives one that is killed.
struct Trace {
  static constexpr size_t kMostRegions = 1024;
  static constexpr size_t kMostNests = 4096;
  static constexpr size_t kMostCounts = 1 << 14;

  struct Region {
    bool ran;
    bool fellBack;
    std::array<char, 254> reason;
  };

  std::array<Region, kMostRegions> regions;
  std::array<double, kMostNests> nestSeconds;
  std::array<int64_t, kMostCounts> counts;
  bool overflowed;  ///< A signed integer did, in counting code.
};

Trace& trace();

/// What TUNECTL_CHOICE reads. Each process has its own.
inline constexpr size_t kMostFusingChoices = 1 << 18;
std::array<int8_t, kMostFusingChoices>& fusingChoices();
/// Where set, it makes each choice in place of that table, from the factors of `a * b + c * d`.
using FusingChooser = int (*)(int64_t place, int isFloat, double a, double b, double c, double d);
FusingChooser& fusingChooser();

/// Clang's flags that define the hooks.
std::vector<std::string> hookDefinitions(bool timesNests, bool isCpp);
/// A line to head a C++ file, which cannot declare the hooks where it calls them.
std::string hookDeclarations();
/// With a region's number: the variable through which the rest of a C++ file calls its tuned loops.
inline constexpr const char* kBridgePrefix = "tunectl_bridge_";

const std::map<std::string, void*>& hookSymbols();

/// The value of every function pointer among the inputs. Calling it ends the child.
void missingCallback();

}  // namespace tunectl::jit
