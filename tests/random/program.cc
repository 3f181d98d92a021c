#include "tests/random/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/pattern.h"
#include "compiler/host/cpp_support.h"
#include "compiler/splice/tokens.h"

namespace tunectl::random {
namespace {

/// What the nests draw by themselves. It is silenced in their own function only, so that any
/// warning is a new one.
constexpr std::string_view kExcuses = R"(
#pragma GCC diagnostic push
#ifndef __cplusplus
#pragma GCC diagnostic ignored "-Wabsolute-value"
#endif
#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wtype-limits"
#endif
)";

/// Gives a file's function and helpers names of their own, so that many share one compilation.
std::string withSuffix(const std::string& file, const std::string& suffix) {
  std::set<std::string> shared;  // A file defines these once.
  for (const splice::Token& token : splice::tokensOf(host::kCppSupport))
    shared.insert(token.spelling);
  std::string text;
  size_t from = 0;
  for (const splice::Token& token : splice::tokensOf(file)) {
    if (token.spelling != "kernel" &&
        (!token.spelling.starts_with("tunectl_") || shared.contains(token.spelling)))
      continue;
    text += file.substr(from, token.end - from) + suffix;
    from = token.end;
  }
  text += file.substr(from);
  return text.insert(text.rfind('\n', text.rfind("void kernel")) + 1, kExcuses) +
         "#pragma GCC diagnostic pop\n";
}

std::string touchesOfEnds(const Nest& nest) {
  std::string text;
  for (const Nest::Array& array : nest.arrays) {
    const bool hasRows = array.layout == Nest::Layout::RowPointers;
    const std::string first =
        fmt::format("({} *){}{}", array.type, array.name, hasRows ? "[wide - 1]" : "");
    const std::vector<std::string> extents(array.rank, array.extent());
    text +=
        fmt::format("touch({0}, 1); touch({0} + {1} - 1, 1);\n", first, fmt::join(extents, " * "));
  }
  return text;
}

/// The nest's function with each element under TOUCH.
std::string tracedText(const Nest& nest) {
  static const std::set<std::string> assignments = {"=", "+=", "-=", "*=", "^="};
  const std::string& plain = nest.isCpp() ? nest.plainText : nest.text;
  const size_t body = plain.find('{');
  if (!nest.isTraceable)
    return std::string(plain)
        .insert(body + 1, touchesOfEnds(nest))
        .insert(plain.find("void kernel"), "UNOPTIMISED ");
  const std::vector<splice::Token> tokens = splice::tokensOf(plain);
  std::string text;
  size_t from = 0;
  for (size_t k = 0; k + 1 < tokens.size(); ++k) {
    const splice::Token& token = tokens[k];
    const std::string& next = tokens[k + 1].spelling;
    if (token.begin < body) continue;
    if (next == "[" && token.spelling != "]") {
      text += plain.substr(from, token.begin - from) + "TOUCH(";
      from = token.begin;
    } else if (token.spelling == "]" && next != "[") {
      text += fmt::format("{}, {:d})", plain.substr(from, token.end - from),
                          assignments.contains(next));
      from = token.end;
    }
  }
  return "UNOPTIMISED " + text + plain.substr(from);
}

std::string callerInCpp(const Nest& nest) {
  std::string containers;
  std::string arguments = "c->n, c->m, c->steps, c->side, c->wide";
  for (size_t a = 0; a < nest.arrays.size(); ++a) {
    const Nest::Array& array = nest.arrays[a];
    std::string argument = nest.cppArguments[a];
    if (!argument.empty()) {
      argument.replace(argument.find("START"), 5, fmt::format("p[{}]", a));
    } else if (array.layout == Nest::Layout::RowPointers) {
      containers += fmt::format(
          "Forged rows{1}[{2}];\nfor (int r = 0; r < c->wide; r++) rows{1}[r] = Forged(({0} "
          "*)p[{1}] + (c->wide - 1 - r) * c->wide, c->wide);\n",
          array.type, a, 2 * (Nest::kLargestSize + Nest::kHalo));
      argument = fmt::format("Forged(rows{}, c->wide)", a);
    } else {
      const std::vector<std::string> extents(array.rank, fmt::format("c->{}", array.extent()));
      argument = fmt::format("Forged(({} *)p[{}], {})", array.type, a, fmt::join(extents, " * "));
    }
    arguments += ", " + argument;
  }
  return fmt::format(
      "void callKernel(Kernel *f, const struct Call *c, void **p) "
      "{{\n{}((__typeof__(kernel_original) *)f)({});\n}}\n",
      containers, arguments);
}

std::string callerOf(const Nest& nest) {
  std::string tables;
  std::string arguments = "c->n, c->m, c->steps, c->side, c->wide";
  for (size_t a = 0; a < nest.arrays.size(); ++a) {
    const bool hasRows = nest.arrays[a].layout == Nest::Layout::RowPointers;
    arguments += hasRows ? fmt::format(", rows{}", a) : fmt::format(", p[{}]", a);
    if (!hasRows) continue;
    // The rows lie backwards, so that nothing can take them for one block.
    tables += fmt::format(
        "{0} *rows{1}[c->wide];\n"
        "for (int r = 0; r < c->wide; r++) rows{1}[r] = ({0} *)p[{1}] + (c->wide - 1 - r) * "
        "c->wide;\n",
        nest.arrays[a].type, a);
  }
  return fmt::format(
      "void callKernel(Kernel *f, const struct Call *c, void **p) {{\n"
      "{}((__typeof__(kernel_original) *)f)({});\n}}\n",
      tables, arguments);
}

std::string arrayTable(const Nest& nest) {
  std::string rows;
  for (const Nest::Array& array : nest.arrays) {
    rows += fmt::format("{{sizeof({}), {:d}, {}}}, ", array.type, array.isFloating(), array.rank);
  }
  return fmt::format("const struct Array arrays[] = {{{}}};\nconst int arrayCount = {};\n", rows,
                     nest.arrays.size());
}

}  // namespace

/// Empty loops, sizes below a tile, sizes with whole tiles and a rest, and overlapping arguments.
std::string randomCalls(const Nest& nest, Dice& dice) {
  std::vector<std::string> rows;
  const auto add = [&](int low, int high, const char* data, size_t alias = 0, size_t aliased = 0) {
    const int n = dice.between(low, high);
    const int m = dice.between(low, high);
    const int steps = dice.between(std::min(low, 2), std::min(high, 7));
    const int side = std::max({n, m, steps}) + Nest::kHalo;
    rows.push_back(fmt::format("{{{}, {}, {}, {}, {}, {}, {}, {}}}", n, m, steps, side, 2 * side,
                               alias, aliased, data));
  };
  add(0, 2, "kMixed");
  add(0, 6, "kMixed");
  add(3, 9, "kMixed");
  add(3, 9, "kPositive");
  for (const char* data : {"kMixed", "kPositive", "kConstant", "kExtreme", "kNonFinite"})
    add(8, 22, data);
  add(28, Nest::kLargestSize, dice.pick({"kMixed", "kMixed", "kPositive"}));
  for (size_t attempt = 0; attempt < 4 && !nest.isRestrict; ++attempt) {
    const size_t a = dice.between(0, static_cast<int>(nest.arrays.size()) - 1);
    const size_t b = dice.between(0, static_cast<int>(nest.arrays.size()) - 1);
    const Nest::Array &one = nest.arrays[a], &other = nest.arrays[b];
    if (a != b && one.type == other.type && one.rank == other.rank) add(4, 12, "kMixed", a, b);
  }
  return fmt::format("const struct Call calls[] = {{{}}};\nconst int callCount = {};\n",
                     fmt::join(rows, ", "), rows.size());
}

std::string fortranOf(const Nest& nest, std::span<const Variant> variants) {
  static const Pattern shared("tunectl_(entry|module|[0-9a-f]{16})");
  std::string text = shared.replacedIn(nest.fortranText, "$&_original") +
                     shared.replacedIn(nest.fortranText, "$&_traced");
  for (size_t k = 0; k < variants.size(); ++k)
    text += shared.replacedIn(variants[k].fortran, fmt::format("$&_v{}", k));
  return text;
}

std::string programOf(const Nest& nest, std::span<const Variant> variants, const std::string& calls,
                      bool comparesEnvironment) {
  const std::string driver = "#include \"driver.h\"\n";
  std::string text = (nest.isCpp() ? "extern \"C\" {\n" + driver + "}\n" : driver) +
                     withSuffix(nest.text, "_original") + withSuffix(tracedText(nest), "_traced");
  std::string table;
  for (size_t k = 0; k < variants.size(); ++k) {
    text += fmt::format(
        "#undef TUNECTL_FELL_BACK\n#define TUNECTL_FELL_BACK(region, reason) {}\n",
        variants[k].hasOriginalLoops ? "(void)0" : "do { gaveUp = 1; return; } while (0)");
    text += withSuffix(variants[k].file, fmt::format("_v{}", k));
    table += fmt::format("(Kernel *)kernel_v{}, ", k);
  }
  return fmt::format(
      "{}{}{}{}Kernel *const original = (Kernel *)kernel_original;\n"
      "Kernel *const traced = (Kernel *)kernel_traced;\nKernel *const variants[] = {{{}}};\n"
      "const int variantCount = {};\nconst int comparesEnvironment = {:d};\n",
      text, nest.isCpp() ? callerInCpp(nest) : callerOf(nest), arrayTable(nest), calls, table,
      variants.size(), comparesEnvironment);
}

}  // namespace tunectl::random
