#include "compiler/codegen/cuda/cuda_text.h"

#include <fmt/format.h>

#include <ranges>

#include "compiler/codegen/c/c_printer.h"
#include "compiler/codegen/loops/dead_code.h"
#include "compiler/model/device.h"

namespace tunectl::codegen {
namespace {

struct Helper {
  std::string name;
  std::string definition;  ///< It may use the helpers that stand before it.
};

std::vector<Helper> helpersFor(bool isRelaxed) {
  std::vector<Helper> helpers = {
      {"tunectl_cast",
       "template <class To, class From> __device__ To tunectl_cast(From from, int *reports) {\n"
       "  To to;\n  if (from != from) reports[0] = 1;\n  memcpy(&to, &from, sizeof to);\n"
       "  return to;\n}\n"},
      {"tunectl_whole",
       "template <class To, class From> __device__ To tunectl_whole(From x, int *reports) {\n"
       "  const From half = 1UL << (8 * sizeof(To) - 1), low = (To)-1 < 0 ? -half : 0;\n"
       "  if (!(trunc(x) >= low && x < low + 2 * half)) reports[0] = 1;\n  return (To)x;\n}\n"},
      {"tunectl_signed",
       "template <class T> __device__ T tunectl_signed(T x, T sign, int *reports) {\n"
       "  if (sign != sign) reports[0] = 1;\n  return copysign(x, sign);\n}\n"},
      {"tunectl_floor",
       "__device__ long tunectl_floor(long a, long b) { return (a < 0 ? a - (b - 1) : a) / b; }\n"},
      {"tunectl_root",
       "template <class T> __device__ T tunectl_root(T x, int *reports) {\n"
       "  if (x < 0) reports[1] = 1;\n  return sqrt(x);\n}\n"}};
  for (const char* function : {"fmax", "fmin"}) {
    helpers.push_back(
        {fmt::format("tunectl_{}", function),
         fmt::format(
             "template <class T> __device__ T tunectl_{0}(T a, T b, int *reports) {{\n{1}"
             "  return {0}(a, b);\n}}\n",
             function,
             isRelaxed ? "" : "  if (a == b && signbit(a) != signbit(b)) reports[0] = 1;\n")});
  }
  const auto define = [&](const std::string& head, const std::string& body) {
    const std::string name = head.substr(0, head.find('('));
    const bool isKnown =
        std::ranges::any_of(helpers, [&](const Helper& one) { return one.name == name + "("; });
    if (!isKnown) helpers.push_back({name + "(", fmt::format("#define {} {}\n", head, body)});
  };
  helpers.push_back({"_Bool", "#define _Bool bool\n"});
  helpers.push_back({"TUNECTL_REARRANGES", "#define TUNECTL_REARRANGES 0\n"});
  define("TUNECTL_MIN(a, b)", "min((long)(a), (long)(b))");
  define("TUNECTL_MAX(a, b)", "max((long)(a), (long)(b))");
  define("TUNECTL_FLOOR(a, b)", "tunectl_floor(a, b)");
  define("TUNECTL_MOD(a, b)", "(((a) % (b) + (b)) % (b))");
  define("TUNECTL_BITS(to, from, value)", "tunectl_cast<to, from>(value, tunectl_reports)");
  define("TUNECTL_WHOLE(to, value)", "tunectl_whole<to>(value, tunectl_reports)");
  define("__builtin_isinf_sign(x)", "(!isinf(x) ? 0 : (x) < 0 ? -1 : 1)");
  for (const auto& [type, tag, suffix] :
       {std::tuple("double", "DOUBLE", ""), {"float", "FLOAT", "f"}}) {
    define(fmt::format("TUNECTL_{}_MAX(a, b, swaps)", tag),
           fmt::format("tunectl_fmax<{}>(a, b, tunectl_reports)", type));
    define(fmt::format("TUNECTL_{}_MIN(a, b, swaps)", tag),
           fmt::format("tunectl_fmin<{}>(a, b, tunectl_reports)", type));
    define(fmt::format("__builtin_sqrt{}(x)", suffix),
           fmt::format("tunectl_root<{}>(x, tunectl_reports)", type));
    define(fmt::format("__builtin_copysign{}(x, sign)", suffix),
           fmt::format("tunectl_signed<{}>(x, sign, tunectl_reports)", type));
    for (const auto& [name, bits] :
         {std::pair("inf", "0x7f800000"), {"huge_val", "0x7f800000"}, {"nan", "0x7fc00000"}})
      define(fmt::format("__builtin_{}{}(...)", name, suffix),
             fmt::format("(({})__int_as_float({}))", type, bits));
    for (const NameSet* functions : {&model::kExactOnDevice, &model::kCloseOnDevice}) {
      for (const std::string& name : *functions)
        define(fmt::format("__builtin_{}{}(...)", name, suffix),
               fmt::format("{}{}(__VA_ARGS__)", name, suffix));
    }
  }
  return helpers;
}

/// A build may have signed integers wrap around, which CUDA has no flag for.
Expr wrapping(const Expr& node) {
  const bool mayOverflow = node->op == Op::Add || node->op == Op::Subtract ||
                           node->op == Op::Multiply || node->op == Op::Negate ||
                           node->op == Op::ShiftLeft;
  const bool isSigned =
      node->type == Scalar::Int || node->type == Scalar::Long || node->type == Scalar::LongLong;
  if (!mayOverflow || !isSigned) return node;
  ir::Node modular = *node;
  modular.type = node->type == Scalar::Int ? Scalar::UnsignedInt : Scalar::UnsignedLong;
  for (Expr& operand : modular.operands) operand = cast(modular.type, operand);
  return cast(node->type, ir::make(std::move(modular)));
}

/// Out of an integer's range a GPU saturates, and what the host does is its compiler's affair.
Expr reportingRange(const Expr& node) {
  if (node->op != Op::Cast || !isInteger(node->type) || node->type == Scalar::Bool ||
      isInteger(node->operands[0]->type))
    return node;
  const Expr type = ir::literal(std::string(spelling(node->type)), Scalar::Int);
  return ir::call("TUNECTL_WHOLE", node->type, {type, node->operands[0]});
}

std::string textOf(const Kernel& kernel, const Storage& storage, bool isFused) {
  CPrinter printer(storage, {});
  printer.printFor({.fuses = isFused});
  // With this ending, none is a word of C++ or CUDA.
  NameSet names = namesIn(kernel.body);
  for (const Expr& parameter : kernel.parameters) names.insert(parameter->name);
  for (const std::string& name : names) printer.spell(name, printer.identifier(name) + "_");

  Names parameters = {"int *tunectl_reports"};
  for (const Expr& parameter : kernel.parameters) {
    const auto array = storage.arrays.find(parameter->name);
    const bool isWritten = kernel.written.contains(parameter->name);
    // `restrict` would let the compiler carry another thread's element over a barrier.
    const std::string type =
        array == storage.arrays.end()
            ? fmt::format("{} ", spelling(parameter->type))
            : fmt::format("{}{} *{}", isWritten ? "" : "const ", spelling(array->second.element),
                          isWritten && kernel.hasBarriers ? "" : "__restrict__ ");
    parameters.push_back(type + printer.identifier(parameter->name));
  }
  std::string shared;
  for (const auto& [name, size] : storage.shared) {
    if (!names.contains(name)) continue;
    shared +=
        fmt::format("  __shared__ __align__(16) {} {}[{}];\n",
                    spelling(storage.arrays.at(name).element), printer.identifier(name), size);
  }
  return fmt::format(
      "\nextern \"C\" __global__ void __launch_bounds__({}) {}(\n    {}) {{\n{}{}}}\n",
      kernel.threads, kernel.name, fmt::join(parameters, ", "), shared,
      printer.block(rewrite(rewrite(kernel.body, wrapping), reportingRange), 2));
}

}  // namespace

std::string cudaTextOf(const std::vector<Kernel>& kernels, const Storage& storage, bool isFused,
                       bool isRelaxed) {
  std::string text;
  for (const Kernel& kernel : kernels) text += textOf(kernel, storage, isFused);
  const std::vector<Helper> helpers = helpersFor(isRelaxed);
  for (const auto& [name, definition] : std::views::reverse(helpers)) {
    if (text.find(name) != std::string::npos) text.insert(0, definition);
  }
  return text;
}

}  // namespace tunectl::codegen
