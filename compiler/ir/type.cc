#include "compiler/ir/type.h"

#include <array>

namespace tunectl::ir {
namespace {

enum class Family { Signed, Unsigned, Floating };

struct Traits {
  std::string_view spelling;
  int size;
  Family family;
};

constexpr std::array<Traits, 19> kTraits = {{
    {"_Bool", 1, Family::Unsigned},
    {"char", 1, Family::Signed},
    {"signed char", 1, Family::Signed},
    {"unsigned char", 1, Family::Unsigned},
    {"short", 2, Family::Signed},
    {"unsigned short", 2, Family::Unsigned},
    {"int", 4, Family::Signed},
    {"unsigned", 4, Family::Unsigned},
    {"long", 8, Family::Signed},
    {"unsigned long", 8, Family::Unsigned},
    {"long long", 8, Family::Signed},
    {"unsigned long long", 8, Family::Unsigned},
    {"float", 4, Family::Floating},
    {"double", 8, Family::Floating},
    {"long double", 16, Family::Floating},
    {"float _Complex", 8, Family::Floating},
    {"double _Complex", 16, Family::Floating},
    {"long double _Complex", 32, Family::Floating},
    {"long", 8, Family::Signed},
}};

const Traits& traits(Scalar type) { return kTraits.at(static_cast<size_t>(type)); }

}  // namespace

std::string_view spelling(Scalar type) { return traits(type).spelling; }
int sizeOf(Scalar type) { return traits(type).size; }
bool isInteger(Scalar type) { return traits(type).family != Family::Floating; }
bool isUnsigned(Scalar type) { return traits(type).family == Family::Unsigned; }
Scalar integerOfSize(int bytes, bool isUnsigned) {
  switch (bytes) {
    case 1: return isUnsigned ? Scalar::UnsignedChar : Scalar::SignedChar;
    case 2: return isUnsigned ? Scalar::UnsignedShort : Scalar::Short;
    case 4: return isUnsigned ? Scalar::UnsignedInt : Scalar::Int;
    default: return isUnsigned ? Scalar::UnsignedLong : Scalar::Long;
  }
}

bool isComplex(Scalar type) { return type >= Scalar::ComplexFloat && !isInteger(type); }

}  // namespace tunectl::ir
