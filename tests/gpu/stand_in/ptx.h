#pragma once

// The part of PTX that NVRTC makes of tunectl's kernels.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tunectl::stand_in {

struct Type {
  char kind = 'b';  ///< As PTX has it: b, s, u, f, or p for a predicate.
  int bits = 0;
};

struct Operand {
  /// A variable of a thread's local memory is relative to where that lies.
  enum class Kind : uint8_t { Constant, Register, Local };
  Kind kind = Kind::Constant;
  int slot = 0;
  uint64_t value = 0;  ///< Added to the register's.
};

// clang-format off
enum class Code : uint8_t {
  Abs, Add, And, Bar, Bfe, Bfi, Bra, Clz, Copysign, Cvt, Cvta, Div, Dp2a, Dp4a, Ex2, Fma, Ld, Lg2,
  Mad, Max, Min, Mov, Mul, Neg, Not, Or, Popc, Prmt, Rcp, Rem, Ret, Selp, Set, Setp, Shf, Shl, Shr,
  Sqrt, St, Sub, Xor
};
// clang-format on

struct Instruction {
  Code code;
  std::vector<Type> types;
  std::string mode;  ///< The first modifier that is no type and no state space.
  char space = 0;    ///< The first letter of a state space.
  bool saturates = false;
  int guard = -1;  ///< A predicate's slot.
  bool guardValue = true;
  /// Each has several parts where it is in braces.
  std::vector<std::vector<Operand>> operands;
  std::string text;
};

/// The first slots of a thread.
enum Special : int { ThreadNumber, BlockNumber, SpecialCount };

struct Kernel {
  std::vector<int> parameterBytes;  ///< Each lies at eight times its place.
  int mostThreads = 1024;
  int slots = SpecialCount;
  uint64_t sharedBytes = 0;
  uint64_t localBytes = 0;
  std::vector<Instruction> code;
};

/// Throws std::runtime_error for what it does not know.
std::map<std::string, Kernel> parseModule(const std::string& ptx);

}  // namespace tunectl::stand_in
