#include "compiler/codegen/region_function.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/allocation.h"
#include "compiler/codegen/dead_code.h"
#include "compiler/codegen/demands.h"
#include "compiler/codegen/guard.h"
#include "compiler/codegen/outline.h"
#include "compiler/codegen/prelude.h"
#include "compiler/codegen/scan.h"
#include "compiler/codegen/xfor_notation.h"
#include "compiler/ir/register_variables.h"
#include "compiler/model/inspector.h"
#include "compiler/model/privatize.h"
#include "compiler/model/program.h"

namespace tunectl::codegen {
namespace {

using ir::Block;
using ir::Op;

/// No identifier of the user's starts with the result.
std::string prefixFor(const ir::Kernel& kernel, size_t region) {
  std::string prefix = fmt::format("tunectl_{}_{}", kernel.function, region);
  while (std::ranges::any_of(kernel.reservedNames,
                             [&](const std::string& name) { return name.starts_with(prefix); })) {
    prefix += "x";
  }
  return prefix;
}

Block loopsOf(const model::Plan& plan, int firstNest, Storage& storage) {
  const Nest root = buildNest(plan, storage);
  const std::vector<size_t> timed = timedNests(plan);
  Block code;
  Block pending;
  size_t place = 0;
  int number = firstNest;
  for (const Nest& nest : root.children) {
    ir::append(pending, scan(nest, plan.scop->sizes, storage));
    if (nest.isCopy) continue;
    const bool isTimed = std::ranges::count(timed, place++) > 0;
    if (isTimed) code.push_back(ir::textLine(fmt::format("TUNECTL_NEST_BEGIN({});", number)));
    ir::append(code, std::exchange(pending, {}));
    if (isTimed) code.push_back(ir::textLine(fmt::format("TUNECTL_NEST_END({});", number++)));
  }
  ir::append(code, plan.scop->exitValues);
  return code;
}

XforLoops xforsOf(const model::Plan& plan, Storage& storage, CPrinter& printer) {
  XforLoops xfors = asXfors(buildNest(plan, storage), plan.scop->sizes, storage, printer);
  ir::append(xfors.lines, plan.scop->exitValues);
  ir::append(xfors.mentions, plan.scop->exitValues);
  const Block declared = withStackBuffers(xfors.mentions, storage, false);
  xfors.lines.insert(xfors.lines.begin(), declared.begin(),
                     declared.end() - std::ssize(xfors.mentions));
  return xfors;
}

class Generator {
 public:
  Generator(const ir::Kernel& kernel, size_t region, const model::Plan& plan)
      : kernel_(kernel),
        region_(kernel.regions[region]),
        number_(region),
        plan_(plan),
        name_(prefixFor(kernel, region)),
        reserved_(kernel.reservedNames),
        printer_(storage_, reserved_) {
    for (const model::Statement& statement : plan.scop->statements) {
      ir::visitExpressions(statement.code, [&](const ir::Expr& node) {
        if (node->op == Op::Call) reserved_.insert(node->name);
      });
    }
    // The user's names go first, so that they keep their spelling.
    for (const ir::Symbol& symbol : region_.symbols) printer_.identifier(symbol.name);
    for (const ir::Array& array : region_.arrays) printer_.identifier(array.name);
  }

  RegionCode run(int firstNest) {
    std::set<std::string> inLoops = withStrides(buildLoops(firstNest), storage_);
    Block everything = loops_;
    for (const Outlined& part : parts_) ir::append(everything, part.body);
    const Demands demands(kernel_, plan_, storage_, everything);
    const Block guard = guardOf(plan_, region_, storage_, printer_, name_ + "_overlap");
    Allocation allocation = allocationOf(plan_, storage_, inLoops, printer_);
    Parameters inner = parameters(inLoops, " *__restrict");
    inner.insert(inner.end(), allocation.buffers.begin(), allocation.buffers.end());

    std::set<std::string> inEntry = withStrides(namesIn(guard), storage_);
    inEntry.merge(inLoops);
    inEntry.merge(allocation.needs);
    const Parameters outer = parameters(inEntry, " *");

    std::string text = versions(demands, inner);
    printer_.printFor({});
    if (storage_.arrays.contains("spans#")) text += overlapFunction(name_ + "_overlap");
    std::string call = fmt::format("{}({})", name_, argumentsOf(outer));
    if (const Block shortcut = shortcutOf(plan_); !shortcut.empty()) {
      const Parameters sizes = parameters(namesIn(shortcut), " *");
      text += fmt::format(
          "/* Keeps short calls as cheap as they were, and folds away where sizes are known. */\n"
          "__attribute__((__unused__))\nstatic __inline const char *{}_shortcut({}) {{\n{}"
          "  return 0;\n}}\n\n",
          name_, declarationsOf(sizes), printer_.block(shortcut, 2));
      call = fmt::format("({}_shortcut({}) ?:\n     {})", name_, argumentsOf(sizes), call);
    }
    text += fmt::format(
        "/* Runs the loops, or returns the reason why not. */\n"
        "__attribute__((__unused__, __noinline__))\nstatic const char *{}({}) {{\n{}{}{}"
        "  TUNECTL_RAN({});\n{}{}  return 0;\n}}\n",
        name_, declarationsOf(outer), demands.ofTheProcessor(), printer_.block(guard, 2),
        allocation.acquire, number_, callOfLoops(demands, inner), allocation.release);
    const std::vector<ir::Check> needs = demands.ofTheBuild();
    for (const ir::Check& need : needs)
      text = fmt::format("#if {}\n{}#endif\n", need.condition, text);
    return {text, callSite(needs, call)};
  }

 private:
  /// Returns the names that the outermost function uses.
  std::set<std::string> buildLoops(int firstNest) {
    if (plan_.isWrittenAsXfor) {
      const XforLoops xfors = xforsOf(plan_, storage_, printer_);
      loops_ = xfors.lines;
      return namesIn(xfors.mentions);
    }
    loops_ = loopsOf(plan_, firstNest, storage_);
    parts_ = outline(loops_, storage_);
    loops_ = removeDeadCode(withStackBuffers(std::move(loops_), storage_, false));
    return namesIn(loops_);
  }

  std::string versions(const Demands& demands, const Parameters& parameters) {
    const std::string plain = version(demands, parameters, /*isFused=*/false);
    if (!demands.hasFusedVersion()) return plain;
    return fmt::format(
        "#if TUNECTL_FUSING != 1\n{}#endif\n#if TUNECTL_FUSING != 0\n"
        "/* The same, for a build that fuses multiply-adds. */\n{}#endif\n",
        plain, version(demands, parameters, /*isFused=*/true));
  }

  std::string callOfLoops(const Demands& demands, const Parameters& parameters) const {
    const std::string plain = fmt::format("  {}_loops({});\n", name_, namesOf(parameters));
    if (!demands.hasFusedVersion()) return plain;
    return fmt::format(
        "#if TUNECTL_FUSING == 0\n{1}#elif TUNECTL_FUSING == 1\n  {0}_fused_loops({2});\n#else\n"
        "  (TUNECTL_FUSES() ? {0}_fused_loops : {0}_loops)({2});\n#endif\n",
        name_, plain, namesOf(parameters));
  }

  std::string version(const Demands& demands, const Parameters& parameters, bool isFused) {
    const std::string prefix = name_ + (isFused ? "_fused_" : "_");
    const auto function = [&](const std::string& name, const Parameters& own, const Block& body) {
      printer_.printFor({demands.target(), isFused});
      const std::string code = printer_.functionBody(body);
      const int bits = printer_.widestVectorBits();
      return fmt::format("{}{}\nstatic void {}({}) {{\n{}{}}}\n\n", demands.attributes(isFused),
                         bits > 256 ? fmt::format(" TUNECTL_WIDE({})", bits) : "", name,
                         declarationsOf(own), demands.opening(isFused), code);
    };
    std::string text;
    for (const Outlined& part : parts_) {
      const std::string name = prefix + model::sourceName(part.name);
      printer_.spell(part.name, name);
      text += function(name, parametersOf(part), part.body);
    }
    return text + function(prefix + "loops", parameters, loops_);
  }

  std::string typeOf(const ir::Array& array, const std::string& pointer) const {
    const bool isReadOnly = !array.base.empty() && !model::isWritten(*plan_.scop, array.name);
    std::string type = fmt::format("{}{}", isReadOnly ? "const " : "", ir::spelling(array.element));
    // The rows of a field are really pointers to its struct.
    const char* row = array.group.empty() ? " *const" : " *__attribute__((__may_alias__)) const";
    for (int level = 0; level < model::pointerLevels(array); ++level) type += row;
    return type + pointer;
  }

  Parameters parametersOf(const Outlined& part) {
    Parameters result;
    for (const ir::Expr& variable : part.parameters) {
      const auto array = storage_.arrays.find(variable->name);
      result.push_back({array == storage_.arrays.end() ? std::string(ir::spelling(variable->type))
                                                       : typeOf(array->second, " *__restrict"),
                        printer_.identifier(variable->name)});
    }
    return result;
  }

  /// Those that the user's function passes.
  Parameters parameters(const std::set<std::string>& used, const std::string& pointer) {
    Parameters result;
    const auto add = [&](const std::string& name, std::string type, std::string argument) {
      if (used.contains(name))
        result.push_back({std::move(type), printer_.identifier(name), std::move(argument)});
    };
    for (const ir::Symbol& symbol : region_.symbols) {
      const std::string type(ir::spelling(symbol.type));
      add(symbol.name, type, fmt::format("({})({})", type, symbol.argument));
    }
    for (const ir::Array& array : region_.arrays) {
      const std::string base = array.group == ir::kRegisters ? "&" + ir::copyOf(array) : array.base;
      if (!base.empty()) add(array.name, typeOf(array, pointer), "(void *)(" + base + ")");
    }
    for (size_t i = 0; i < region_.watched.size(); ++i) {
      const auto [address, size] = watchedParameters(i);
      add(address, "long", "(long)(" + region_.watched[i].address + ")");
      add(size, "long", "(long)(" + region_.watched[i].size + ")");
    }
    return result;
  }

  ir::TunedCode::Wrapper callSite(std::vector<ir::Check> conditions,
                                  const std::string& call) const {
    const std::string reason = name_ + "_reason";
    std::string text = fmt::format(
        "{{\nTUNECTL_QUIET\n#if !TUNECTL_AVAILABLE\nconst char *{} = \"it needs gcc 9 or clang, "
        "optimisation, C99 and 64 bits\";\n",
        reason);
    conditions.insert(conditions.end(), region_.preprocessorChecks.begin(),
                      region_.preprocessorChecks.end());
    for (const ir::Check& check : conditions) {
      text += fmt::format("#elif !({})\nconst char *{} = {};\n", check.condition, reason,
                          quoted(check.reason));
    }
    text += "#else\n";
    for (const ir::Array& array : region_.arrays) {
      if (array.group != ir::kRegisters) continue;
      text += fmt::format("__attribute__((__unused__)) {} {} = {};\n", ir::spelling(array.element),
                          ir::copyOf(array), array.base);
    }
    text += fmt::format("const char *{} =\n", reason);
    for (const ir::Check& check : region_.checks) {
      text += fmt::format("    !({}) ? {} :\n", check.condition, quoted(check.reason));
    }
    text += fmt::format("    {};\n", call);
    if (!region_.epilogue.empty())
      text += fmt::format("if (!{}) {{\n{}\n}}\n", reason, region_.epilogue);
    text += fmt::format("#endif\nif ({0}) {{\nTUNECTL_FELL_BACK({1}, {0});\nTUNECTL_LOUD\n", reason,
                        number_);
    return {text, "}}\n"};
  }

  const ir::Kernel& kernel_;
  const ir::Region& region_;
  size_t number_;
  const model::Plan& plan_;
  std::string name_;
  std::set<std::string> reserved_;
  Storage storage_;
  CPrinter printer_;
  Block loops_;
  std::vector<Outlined> parts_;
};

}  // namespace

std::vector<size_t> timedNests(const model::Plan& plan) {
  std::vector<size_t> places;
  for (size_t i = 0; i < plan.schedule.children.size(); ++i) {
    if (plan.schedule.children[i].isLoop()) places.push_back(i);
  }
  return places;
}

RegionCode generateRegion(const ir::Kernel& kernel, size_t region, const model::Plan& plan,
                          int firstNest) {
  return Generator(kernel, region, plan).run(firstNest);
}

}  // namespace tunectl::codegen
