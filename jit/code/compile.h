#pragma once

#include <set>
#include <string>

#include <optional>
#include "jit/child/child.h"

namespace tunectl::jit {

/// A shared global's first value, unless it is all zeros, is kept under its name after this prefix.
inline constexpr std::string_view kInitialPrefix = "tunectl_initial.";

/// What the code that an entry can reach does.
struct Traits {
  bool parallel = false;        ///< It starts OpenMP threads.
  bool unordered = false;       ///< Threads combine results in whatever order they arrive.
  bool contracts = false;       ///< It may fuse a multiplication with an addition.
  bool needsAlignment = false;  ///< It takes some pointer to be better aligned than malloc's.
  double compileSeconds = 0;
};

struct Object {
  std::string code;  ///< Relocatable ELF, or a shared library.
  std::string entry;
  Traits traits;
  bool isLibrary = false;
  /// Whether tiny calls go to the original loops. Only a library can be loaded either way.
  bool keepsThresholds = false;
  /// Where `code` is only the tuned loops of a C++ file: the rest of it, which has the entry.
  std::string host;
};

/// What local variables hold before they are set.
enum class Locals : uint8_t { Anything, Zeros, Pattern };

struct CompileOptions {
  /// Whatever no name with this start can reach is dropped before it is optimised.
  std::string entry;
  /// These globals are left for the linker to place, so that all versions of a kernel share them.
  std::set<std::string> sharedGlobals;
  bool sharesStatics = true;  ///< False for a file other than the kernel's.
  bool contraction = true;
  bool openMp = true;
  Locals locals = Locals::Anything;
  bool timesNests = false;
  bool counting = false;  ///< Counts assignments and notes signed overflow; not fit for timing.
  bool leavesOutLoops = false;  ///< A C++ file calls its tuned loops through another object.
};

/// Compiles with Clang at `-O3 -march=native`, in a child. A function that is defined nowhere
/// fails by name when it is called. Throws RunFailure.
Object compile(const v1::Source& source, const CompileOptions& options, const Limits& limits);

using Compiled = std::variant<Object, RunFailure>;

struct CompileJob {
  v1::Source source;
  CompileOptions options;
  std::optional<Compiled> host;  ///< What the result is to be linked with.
};

/// The same for several, side by side.
std::vector<Compiled> compileAll(const std::vector<CompileJob>& jobs, const Limits& limits);

/// Throws the failure.
Object objectOf(const Compiled& compiled);

}  // namespace tunectl::jit
