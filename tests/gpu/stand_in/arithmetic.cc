#include "tests/gpu/stand_in/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>
#include <stdexcept>

namespace tunectl::stand_in {
namespace {

using Sources = std::array<uint64_t, 4>;
__extension__ using Wide = __int128;

[[noreturn]] void unknown(const Instruction& instruction) {
  throw std::runtime_error("the instruction " + instruction.text);
}

double realOf(uint64_t bits, Type type) {
  return type.bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                         : std::bit_cast<double>(bits);
}

/// A GPU's NaNs are not the host's.
uint64_t bitsOf(float value) {
  return std::isnan(value) ? 0x7fffffff : std::bit_cast<uint32_t>(value);
}
uint64_t bitsOf(double value) { return std::bit_cast<uint64_t>(value); }

Wide wideOf(uint64_t bits, Type type) {
  const uint64_t value = extended(bits, type);
  return type.kind == 's' ? Wide{static_cast<int64_t>(value)} : Wide{value};
}

bool holds(const Instruction& instruction, uint64_t left, uint64_t right) {
  const Type type = instruction.types.back();
  const std::string& test = instruction.mode;
  const std::partial_ordering order = type.kind == 'f' ? realOf(left, type) <=> realOf(right, type)
                                                       : wideOf(left, type) <=> wideOf(right, type);
  if (order == std::partial_ordering::unordered) return test == "nan" || test.ends_with('u');
  if (test == "num" || test == "nan") return test == "num";
  if (test.starts_with("eq") || test.starts_with("ne")) return (order == 0) == (test[0] == 'e');
  if (order == 0) return test[1] == 'e' || test[1] == 's';
  return (order < 0) == (test[0] == 'l');
}

uint64_t converted(const Instruction& instruction, uint64_t bits) {
  const Type to = instruction.types[0];
  const Type from = instruction.types[1];
  const std::string& mode = instruction.mode;
  const Wide lowest = to.kind == 's' ? -(Wide{1} << (to.bits - 1)) : 0;
  const Wide highest = lowest + (Wide{1} << to.bits) - 1;
  if (to.kind == 'f' && !mode.empty() && mode != "rn" && !mode.ends_with('i')) unknown(instruction);
  if (from.kind != 'f') {
    const Wide value = wideOf(bits, from);
    if (to.kind == 'f')
      return to.bits == 32 ? bitsOf(static_cast<float>(value)) : bitsOf(static_cast<double>(value));
    return extended(
        static_cast<uint64_t>(instruction.saturates ? std::clamp(value, lowest, highest) : value),
        to);
  }
  double value = realOf(bits, from);
  if (mode == "rzi") value = std::trunc(value);
  if (mode == "rni") value = std::nearbyint(value);
  if (mode == "rmi") value = std::floor(value);
  if (mode == "rpi") value = std::ceil(value);
  if (to.kind == 'f') {
    if (instruction.saturates) value = std::isnan(value) ? 0 : std::clamp(value, 0.0, 1.0);
    return to.bits == 32 ? bitsOf(static_cast<float>(value)) : bitsOf(value);
  }
  constexpr double kBeyondAll = 1e30;
  if (std::isnan(value)) return 0;
  return static_cast<uint64_t>(
      std::clamp(static_cast<Wide>(std::clamp(value, -kBeyondAll, kBeyondAll)), lowest, highest));
}

/// Towards zero, or down: what the maths library's own steps need.
template <typename Real>
Real rounded(long double exact, const std::string& mode) {
  const auto nearest = static_cast<Real>(exact);
  const bool isBeyond = mode == "rz" ? std::abs(nearest) > std::abs(exact) : nearest > exact;
  return isBeyond ? std::nextafter(nearest, static_cast<Real>(mode == "rz" ? 0 : -INFINITY))
                  : nearest;
}

template <typename Real>
Real ofReals(const Instruction& instruction, Real a, Real b, Real c) {
  const std::string& mode = instruction.mode;
  if (mode == "rz" || mode == "rm") {
    if (instruction.code == Code::Fma) return rounded<Real>(std::fmal(a, b, c), mode);
    if (instruction.code == Code::Add) return rounded<Real>(static_cast<long double>(a) + b, mode);
    unknown(instruction);
  }
  switch (instruction.code) {
    case Code::Abs: return std::abs(a);
    case Code::Add: return a + b;
    case Code::Copysign: return std::copysign(b, a);
    case Code::Div: return a / b;
    case Code::Ex2: return std::exp2(a);
    case Code::Fma: return std::fma(a, b, c);
    case Code::Lg2: return std::log2(a);
    case Code::Max: return a == b ? (std::signbit(a) ? b : a) : std::fmax(a, b);
    case Code::Min: return a == b ? (std::signbit(a) ? a : b) : std::fmin(a, b);
    case Code::Mul: return a * b;
    case Code::Neg: return -a;
    case Code::Rcp: return 1 / a;
    case Code::Sqrt: return std::sqrt(a);
    case Code::Sub: return a - b;
    default: unknown(instruction);
  }
}

uint64_t maskOf(uint64_t bits) { return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }

uint64_t permuted(const Sources& sources) {
  const uint64_t bytes = sources[1] << 32 | static_cast<uint32_t>(sources[0]);
  uint64_t result = 0;
  for (int k = 0; k < 4; ++k) {
    const uint64_t choice = sources[2] >> (4 * k) & 15;
    const uint64_t byte = bytes >> (8 * (choice & 7)) & 255;
    result |= (choice < 8 ? byte : byte >> 7 ? 255 : 0) << (8 * k);
  }
  return result;
}

/// Of that many parts of the first source, with bytes of the second.
uint64_t dotProduct(const Instruction& instruction, const Sources& sources, int parts) {
  const int bits = 32 / parts;
  const uint64_t bytes = sources[1] >> (instruction.mode == "hi" ? 16 : 0);
  uint64_t sum = sources[2];
  for (int k = 0; k < parts; ++k) {
    sum += extended(sources[0] >> (bits * k), {instruction.types[0].kind, bits}) *
           extended(bytes >> (8 * k), {instruction.types[1].kind, 8});
  }
  return sum;
}

uint64_t ofIntegers(const Instruction& instruction, const Sources& sources) {
  const Type type = instruction.types[0];
  const Wide a = wideOf(sources[0], type);
  const Wide b = wideOf(sources[1], type);
  const auto count = static_cast<uint32_t>(sources[1]);
  const auto product = [&] {
    __extension__ const auto whole =
        static_cast<unsigned __int128>(a) * static_cast<unsigned __int128>(b);
    return static_cast<uint64_t>(instruction.mode == "hi" ? whole >> type.bits : whole);
  };
  switch (instruction.code) {
    case Code::Abs: return a < 0 ? -a : a;
    case Code::Add: return a + b;
    case Code::And: return a & b;
    case Code::Bfe:
      return (sources[2] & 255) == 0
                 ? 0
                 : extended(a >> (count & 127), {type.kind, std::min<int>(sources[2] & 255, 64)});
    case Code::Bfi: {
      const uint64_t field = maskOf(sources[3] & 255) << (sources[2] & 63);
      return (b & ~field) | (sources[0] << (sources[2] & 63) & field);
    }
    case Code::Clz: return type.bits - std::bit_width(static_cast<uint64_t>(a));
    case Code::Div: return b == 0 ? -1 : a / b;
    case Code::Dp2a: return dotProduct(instruction, sources, 2);
    case Code::Dp4a: return dotProduct(instruction, sources, 4);
    case Code::Mad: return product() + sources[2];
    case Code::Max: return std::max(a, b);
    case Code::Min: return std::min(a, b);
    case Code::Mul: return product();
    case Code::Neg: return -a;
    case Code::Not: return ~a & maskOf(type.bits);
    case Code::Or: return a | b;
    case Code::Popc: return std::popcount(static_cast<uint64_t>(a));
    case Code::Prmt: return permuted(sources);
    case Code::Rem: return b == 0 ? -1 : a % b;
    case Code::Shf:
      return instruction.mode == "l" ? (b << 32 | a) << (sources[2] & 31) >> 32
                                     : (b << 32 | a) >> (sources[2] & 31);
    case Code::Shl: return count >= 64 ? 0 : sources[0] << count;
    case Code::Shr: return a >> std::min(count, 64U);
    case Code::Sub: return a - b;
    case Code::Xor: return a ^ b;
    default: unknown(instruction);
  }
}

}  // namespace

uint64_t compute(const Instruction& instruction, const Sources& sources) {
  const Type type = instruction.types.at(0);
  switch (instruction.code) {
    case Code::Cvt: return converted(instruction, sources[0]);
    case Code::Cvta: return instruction.space == 's' ? (unknown(instruction), 0) : sources[0];
    case Code::Selp: return sources[(sources[2] & 1) != 0 ? 0 : 1];
    case Code::Setp: return holds(instruction, sources[0], sources[1]) ? 1 : 0;
    case Code::Set:
      return !holds(instruction, sources[0], sources[1]) ? 0
             : type.kind == 'f'                          ? bitsOf(1.0F)
                                                         : ~uint64_t{0};
    default: break;
  }
  if (type.kind != 'f') return ofIntegers(instruction, sources);
  const auto real = [&](int k) { return realOf(sources[k], type); };
  if (type.bits == 64) return bitsOf(ofReals(instruction, real(0), real(1), real(2)));
  return bitsOf(ofReals<float>(instruction, real(0), real(1), real(2)));
}

}  // namespace tunectl::stand_in
