#include "compiler/codegen/vectors/calls.h"

#include "compiler/ir/complex.h"

namespace tunectl::codegen {

std::string functionOf(const ir::Node& call) {
  constexpr std::string_view kPrefix = "__builtin_";
  if (!call.name.starts_with(kPrefix)) return call.name;
  const bool hasSuffix = call.type == ir::Scalar::Float || call.name.ends_with("rintf") ||
                         call.name.ends_with("roundf");
  return call.name.substr(kPrefix.size(), call.name.size() - kPrefix.size() - (hasSuffix ? 1 : 0));
}

CallKind kindOf(const ir::Node& call) {
  using enum CallKind;
  static const std::map<std::string, CallKind> kinds = {{"abs", OfBits},
                                                        {"labs", OfBits},
                                                        {"llabs", OfBits},
                                                        {"fabs", OfBits},
                                                        {"copysign", OfBits},
                                                        {"creal", Part},
                                                        {"cimag", Part},
                                                        {"sqrt", Root},
                                                        {"floor", Rounding},
                                                        {"ceil", Rounding},
                                                        {"trunc", Rounding},
                                                        {"rint", Rounding},
                                                        {"nearbyint", Rounding},
                                                        {"round", Formula},
                                                        {"lround", Formula},
                                                        {"lrint", Formula},
                                                        {"isnan", Formula},
                                                        {"popcount", Formula},
                                                        {"popcountl", Formula},
                                                        {"popcountll", Formula},
                                                        {"fmax", Extreme},
                                                        {"fmin", Extreme},
                                                        {"TUNECTL_DOUBLE_MAX", Extreme},
                                                        {"TUNECTL_DOUBLE_MIN", Extreme},
                                                        {"TUNECTL_FLOAT_MAX", Extreme},
                                                        {"TUNECTL_FLOAT_MIN", Extreme},
                                                        {ir::kRealOfProduct, Rare},
                                                        {ir::kImaginaryOfProduct, Rare}};
  if (ir::isSquare(call)) return Formula;
  const auto found = kinds.find(functionOf(call));
  return found == kinds.end() ? Library : found->second;
}

}  // namespace tunectl::codegen
