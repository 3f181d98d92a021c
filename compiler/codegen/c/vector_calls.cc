// How the printer spells a call of the maths library, a minimum or a maximum in lanes.

#include <fmt/format.h>

#include <bit>

#include "compiler/codegen/c/c_printer.h"
#include "compiler/codegen/c/instructions.h"
#include "compiler/codegen/vectors/calls.h"
#include "compiler/codegen/vectors/lanes.h"

namespace tunectl::codegen {
namespace {

Scalar maskFor(Scalar type) { return ir::integerOfSize(sizeOf(type), false); }

std::vector<Expr> argumentsOf(const Expr& call) {
  return {call->operands.begin(), call->operands.end() - (call->value == kMasked ? 1 : 0)};
}

}  // namespace

std::string CPrinter::anyLane(Scalar element, int lanes, const std::string& mask) const {
  const std::string registers = registersFor(dialect_.target, element, lanes);
  return fmt::format("TUNECTL_ANY_{}({})", registers.empty() ? "LANE" : registers, mask);
}

std::string CPrinter::asVector(const Expr& operand, int lanes) {
  return expression(operand->lanes == 1 ? broadcast(operand, lanes) : operand);
}

std::string CPrinter::root(const Expr& call) {
  const std::string own = type(call->type, call->lanes);
  const std::string operand = list(call->operands);
  const std::string value =
      registersFor(dialect_.target, call->type, call->lanes).empty()
          ? fmt::format("TUNECTL_VECTOR_ROOT({}, {}, {})", own, call->name, operand)
          : fmt::format("TUNECTL_AVX_ROOT({}, {}, \"vsqrtp{}\", {})", own, call->name,
                        call->type == Scalar::Float ? 's' : 'd', operand);
  const std::string noted = identifier("negative_" + own + "#");
  domainErrors_[noted] = type(maskFor(call->type), call->lanes);
  return fmt::format("TUNECTL_NOTE_DOMAIN({}, {}, {}, {})", own, noted, operand, value);
}

/// The compact form is a loop. It works on copies, so that the operands can stay in registers.
std::string CPrinter::laneByLane(const Expr& call, bool isCompact) {
  const std::vector<Expr> arguments = argumentsOf(call);
  if (!isCompact) {
    return expression(compose(mapped(indices(call->lanes), [&](int lane) {
      return ir::call(call->name, call->type,
                      mapped(arguments, [&](const Expr& one) { return laneOf(one, lane); }));
    })));
  }
  std::string copies;
  Names lanes;
  for (const Expr& operand : call->operands) {
    const std::string copy = fmt::format("tunectl_{}th", lanes.size());
    lanes.push_back(operand->lanes == 1 ? expression(operand) : copy + "[tunectl_lane]");
    if (operand->lanes > 1)
      copies += fmt::format("const {} {} = {}; ", type(operand->type, operand->lanes), copy,
                            expression(operand));
  }
  const std::string test = call->value == kMasked ? lanes.back() : "1";
  lanes.resize(arguments.size());
  return fmt::format("__extension__({{ {}TUNECTL_EACH_LANE({}, {}, {}({})); }})", copies,
                     type(call->type, call->lanes), test, call->name, fmt::join(lanes, ", "));
}

std::optional<std::string> CPrinter::fromVectorLibrary(const Expr& call) {
  const std::string registers = registersFor(dialect_.target, call->type, call->lanes);
  const std::string macro = vectorFunctionFor(functionOf(*call), registers);
  if (!dialect_.isRelaxed || !hasFusedMultiplyAdd(dialect_.target) || macro.empty())
    return std::nullopt;
  const std::string own = type(call->type, call->lanes);
  const Names arguments = mapped(argumentsOf(call), [&](const Expr& one) {
    // All of these functions take 1 quickly, and without a word.
    return call->value != kMasked
               ? asVector(one, call->lanes)
               : fmt::format("TUNECTL_BLEND({}, {}, {}, {})", own,
                             expression(call->operands.back()), asVector(one, call->lanes),
                             asVector(ir::number(1, call->type), call->lanes));
  });
  return fmt::format("{}({}, {})", macro, own, fmt::join(arguments, ", "));
}

std::string CPrinter::vectorExtreme(const Expr& extreme) {
  const Scalar element = extreme->type;
  const int size = sizeOf(element);
  const bool isMinimum = extreme->op == Op::Min;
  const std::string arguments = fmt::format("{}, {}, {}, {}", type(element, extreme->lanes),
                                            type(maskFor(element), extreme->lanes),
                                            isMinimum ? '<' : '>', list(extreme->operands));
  const auto needed =
      isInteger(element) && size == 8 ? model::InstructionSet::Avx512 : model::InstructionSet::Avx2;
  // The sign of a plain char is the build's to choose.
  if (dialect_.target < needed || element == Scalar::Char ||
      registersFor(dialect_.target, element, extreme->lanes).empty())
    return fmt::format("TUNECTL_PICK({})", arguments);
  const char* which = isMinimum ? "min" : "max";
  const std::string name = isInteger(element)
                               ? fmt::format("vp{}{}{}", which, isUnsigned(element) ? 'u' : 's',
                                             "bwdq"[std::countr_zero(static_cast<unsigned>(size))])
                               : fmt::format("v{}p{}", which, element == Scalar::Float ? 's' : 'd');
  return fmt::format("TUNECTL_AVX_PICK(\"{}\", {})", name, arguments);
}

std::string CPrinter::libraryExtreme(const Expr& call) {
  const std::string function = functionOf(*call);
  const bool isMaximum = function == "fmax" || function.ends_with("MAX");
  const bool isFloat = call->type == Scalar::Float;
  const char* which = isMaximum ? "max" : "min";
  const char wins = isMaximum ? '>' : '<';
  const std::string own = type(call->type, call->lanes);
  const std::string mask = type(maskFor(call->type), call->lanes);
  const std::string any = anyLane(maskFor(call->type), call->lanes, "tunectl_odd");
  const std::string arguments = fmt::format("{}, {}, {}, {}, {}, {}, {}, {}", own, mask, which,
                                            wins, asVector(call->operands[0], call->lanes),
                                            asVector(call->operands[1], call->lanes), any,
                                            laneByLane(call, /*isCompact=*/true));
  if (dialect_.target < model::InstructionSet::Avx2 ||
      registersFor(dialect_.target, call->type, call->lanes).empty())
    return fmt::format("TUNECTL_VECTOR_EXTREME({})", arguments);

  const auto ofZeros = [&](int negative) {
    std::vector<Expr> zeros = argumentsOf(call);
    for (const int i : {0, 1})
      zeros[i] = ir::literal(fmt::format("{}0.0{}", i == negative ? "-" : "", isFloat ? "f" : ""),
                             call->type);
    return expression(ir::call(call->name, call->type, zeros));
  };
  const std::string asked =
      fmt::format("{}, {}, {}", spelling(maskFor(call->type)), ofZeros(0), ofZeros(1));
  const std::string& ties = ties_[asked] = identifier("ties#" + asked);
  // The mode of `vrange`: 1 for the greater, and 4 to keep its sign.
  const std::string usual = dialect_.target == model::InstructionSet::Avx512
                                ? fmt::format("TUNECTL_BY_RANGE(\"vrangep{}\", {}, {})",
                                              isFloat ? 's' : 'd', own, isMaximum ? 5 : 4)
                                : fmt::format("TUNECTL_BY_PICK(\"v{}p{}\", {}, {}, {}, {}, {})",
                                              which, isFloat ? 's' : 'd', own, mask, wins,
                                              isFloat ? "(1 << 22)" : "(1L << 51)", any);
  return fmt::format("TUNECTL_AVX_EXTREME({}, {}, {})", ties, usual, arguments);
}

std::string CPrinter::maskedAccess(const Expr& call) {
  const Expr& place = call->operands[0];
  const std::string form = maskedFormFor(dialect_.target, place->type, place->lanes);
  return fmt::format("{}_{}({}, {}, {})", call->name, form.empty() ? "LANES" : form,
                     type(place->type, place->lanes), spelling(place->type), list(call->operands));
}

std::string CPrinter::vectorCall(const Expr& call) {
  const std::string own = type(call->type, call->lanes);
  const std::string function = functionOf(*call);
  const CallKind kind = kindOf(*call);
  if (kind == CallKind::Root) return root(call);
  if (kind == CallKind::Rounding &&
      !registersFor(dialect_.target, call->type, call->lanes).empty()) {
    // The last operand of the instruction: its direction, or 4 for the present one, and 8 not to
    // raise inexact.
    static const std::map<std::string, int> modes = {
        {"floor", 9}, {"ceil", 10}, {"trunc", 11}, {"rint", 4}, {"nearbyint", 12}};
    const int mode = modes.at(function);
    return fmt::format(
        "TUNECTL_AVX_{}({}, {}, \"{}p{}\", {}, {})",
        function.ends_with("int") ? "NEAREST" : "ROUND", own, function,
        call->lanes * sizeOf(call->type) == model::kWidestVectorBytes ? "vrndscale" : "vround",
        call->type == Scalar::Float ? 's' : 'd', mode, list(call->operands));
  }
  if (kind == CallKind::Extreme) return libraryExtreme(call);
  const std::optional<std::string> whole = fromVectorLibrary(call);
  if (call->value != kMasked) return whole ? *whole : laneByLane(call, /*isCompact=*/false);
  const Expr& mask = call->operands.back();
  const std::string any = anyLane(mask->type, mask->lanes, expression(mask));
  return fmt::format("({} ? {} : {})",
                     kind == CallKind::Rare ? fmt::format("__builtin_expect({}, 0)", any) : any,
                     whole ? *whole : laneByLane(call, /*isCompact=*/true),
                     asVector(ir::number(0, call->type), call->lanes));
}

}  // namespace tunectl::codegen
