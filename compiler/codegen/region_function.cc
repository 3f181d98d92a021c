#include "compiler/codegen/region_function.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/dead_code.h"
#include "compiler/codegen/guard.h"
#include "compiler/codegen/outline.h"
#include "compiler/codegen/prelude.h"
#include "compiler/codegen/scan.h"
#include "compiler/codegen/xfor_notation.h"
#include "compiler/model/inspector.h"
#include "compiler/model/program.h"

namespace tunectl::codegen {
namespace {

using ir::Block;
using ir::Op;

constexpr int kBufferAlignment = 64;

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

int mostThreads(const model::Schedule& node) {
  int most = node.mark == Mark::Parallel ? node.count : 0;
  for (const model::Schedule& child : node.children) most = std::max(most, mostThreads(child));
  return most;
}

struct Parameter {
  std::string type;
  std::string name;
  std::string argument;
};

template <typename Format>
std::string listed(const std::vector<Parameter>& parameters, Format format) {
  std::vector<std::string> items;
  std::ranges::transform(parameters, std::back_inserter(items), format);
  return fmt::format("{}", fmt::join(items, ", "));
}

std::string declared(const std::vector<Parameter>& parameters) {
  if (parameters.empty()) return "void";
  return listed(parameters, [](const Parameter& one) {
    return one.type + (one.type.ends_with('*') ? "" : " ") + one.name;
  });
}

class Generator {
 public:
  Generator(const ir::Kernel& kernel, size_t region, const model::Plan& plan)
      : region_(kernel.regions[region]),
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
    const XforLoops xfors =
        plan_.isWrittenAsXfor ? xforsOf(plan_, storage_, printer_) : XforLoops();
    Block loops = plan_.isWrittenAsXfor ? xfors.lines : loopsOf(plan_, firstNest, storage_);
    const std::vector<Outlined> tiles = outline(loops, storage_, name_ + "_tile");
    if (!plan_.isWrittenAsXfor)
      loops = removeDeadCode(withStackBuffers(std::move(loops), storage_, false));
    const Block guard = guardOf(plan_, region_, storage_, printer_, name_ + "_overlap");

    const std::set<std::string> inLoops =
        withStrides(namesIn(plan_.isWrittenAsXfor ? xfors.mentions : loops));
    std::vector<Parameter> inner = parameters(inLoops, " *__restrict");
    std::set<std::string> inGuard = withStrides(namesIn(guard));
    inGuard.insert(inLoops.begin(), inLoops.end());
    std::string allocation = allocate(inLoops, inner, inGuard);
    std::string release =
        allocation.empty() ? ""
                           : fmt::format("  __builtin_free({});\n", printer_.identifier("heap#"));
    if (plan_.offload) allocateLocal(inLoops, inner, allocation, release);
    const std::vector<Parameter> outer = parameters(inGuard, " *");

    const std::string body = printer_.block(loops, 2);
    const std::string tests = printer_.block(guard, 2);
    std::string text =
        storage_.arrays.contains("spans#") ? overlapFunction(name_ + "_overlap") : "";
    for (const Outlined& tile : tiles)
      text += function(tile.name, parametersOf(tile), printer_.block(tile.body, 2));
    text += function(name_ + "_loops", inner, body);
    text += fmt::format(
        "/* Runs the loops, or returns the reason why not. */\n"
        "__attribute__((__unused__))\nstatic const char *{0}({1}) {{\n{2}{3}  TUNECTL_RAN({4});\n"
        "  {0}_loops({5});\n{6}  return 0;\n}}\n",
        name_, declared(outer), tests, allocation, number_,
        listed(inner, [](const Parameter& one) { return one.name; }), release);
    return {text, callSite(outer)};
  }

 private:
  std::string function(const std::string& name, const std::vector<Parameter>& parameters,
                       const std::string& body) {
    const int bits = printer_.widestVectorBits();
    return fmt::format("__attribute__((__noinline__)){}\nstatic void {}({}) {{\n{}{}}}\n\n",
                       bits > 256 ? fmt::format(" TUNECTL_WIDE({})", bits) : "", name,
                       declared(parameters), printer_.vectorTypes(2), body);
  }

  std::vector<Parameter> parametersOf(const Outlined& tile) {
    std::vector<Parameter> result;
    for (const ir::Expr& variable : tile.parameters) {
      const char* pointer = storage_.arrays.contains(variable->name) ? " *__restrict" : "";
      result.push_back({std::string(ir::spelling(variable->type)) + pointer,
                        printer_.identifier(variable->name)});
    }
    return result;
  }

  void allocateLocal(const std::set<std::string>& used, std::vector<Parameter>& parameters,
                     std::string& allocation, std::string& release) {
    const std::string memory = printer_.identifier("local#");
    allocation += fmt::format(
        "  char *{0} = TUNECTL_LOCAL_ALLOC({1});\n  if (!{0}) {{\n{2}    return \"there is no "
        "local "
        "memory for its tiles\";\n  }}\n",
        memory, std::max<int64_t>(storage_.localBytes, 1), release.empty() ? "" : "  " + release);
    release += fmt::format("  TUNECTL_LOCAL_FREE({});\n", memory);
    for (const auto& [buffer, offset] : storage_.localOffsets) {
      if (!used.contains(buffer)) continue;
      const std::string type(ir::spelling(storage_.arrays.at(buffer).element));
      parameters.push_back({type + " *", printer_.identifier(buffer)});
      allocation += fmt::format("  {} *{} = (void *)({} + {});\n", type, parameters.back().name,
                                memory, offset);
    }
  }

  std::set<std::string> withStrides(std::set<std::string> names) const {
    for (const auto& [name, array] : storage_.arrays) {
      if (!names.contains(name)) continue;
      for (const ir::Expr& stride : array.strides) {
        if (stride) names.merge(namesIn({ir::ifThen(stride, {})}));
      }
    }
    return names;
  }

  std::vector<Parameter> parameters(const std::set<std::string>& used, const std::string& pointer) {
    std::vector<Parameter> result;
    const auto add = [&](const std::string& name, std::string type, std::string argument) {
      if (!used.contains(name)) return;
      // A stride is not printed where its subscript is 0.
      if (strides().contains(name)) type = "__attribute__((__unused__)) " + type;
      result.push_back({std::move(type), printer_.identifier(name), std::move(argument)});
    };
    for (const ir::Symbol& symbol : region_.symbols) {
      const std::string type(ir::spelling(symbol.type));
      add(symbol.name, type, fmt::format("({})({})", type, symbol.argument));
    }
    for (const ir::Array& array : region_.arrays) {
      if (array.base.empty()) continue;
      std::string type = model::isWritten(*plan_.scop, array.name) ? "" : "const ";
      type += ir::spelling(array.element);
      for (int level = 0; level < model::pointerLevels(array); ++level) type += " *const";
      add(array.name, type + pointer, "(void *)(" + array.base + ")");
    }
    for (size_t i = 0; i < region_.watched.size(); ++i) {
      const auto [address, size] = watchedParameters(i);
      add(address, "long", "(long)(" + region_.watched[i].address + ")");
      add(size, "long", "(long)(" + region_.watched[i].size + ")");
    }
    return result;
  }

  std::set<std::string> strides() const {
    std::set<std::string> arrays;
    for (const auto& [name, array] : storage_.arrays) arrays.insert(name);
    std::set<std::string> names = withStrides(arrays);
    std::erase_if(names, [&](const std::string& name) { return arrays.contains(name); });
    return names;
  }

  /// Takes all buffers from one zeroed block, so that the padding of packs holds no denormals.
  std::string allocate(const std::set<std::string>& used, std::vector<Parameter>& parameters,
                       std::set<std::string>& needed) {
    const std::string threads =
        fmt::format("TUNECTL_MAX(TUNECTL_THREADS, {})", mostThreads(plan_.schedule));
    const std::string heap = printer_.identifier("heap#");
    std::string sizes;
    std::string pointers;
    std::string total = std::to_string(kBufferAlignment);
    std::string next = fmt::format("({0} + (-(long){0} & {1}))", heap, kBufferAlignment - 1);
    for (const Buffer& buffer : storage_.buffers) {
      if (buffer.onStack || !used.contains(buffer.name)) continue;
      needed.merge(namesIn({ir::ifThen(buffer.size, {})}));
      const std::string type(ir::spelling(storage_.arrays.at(buffer.name).element));
      const std::string name = printer_.identifier(buffer.name);
      const std::string size = printer_.identifier(buffer.name.substr(0, buffer.name.find('#')) +
                                                   "_size#" + buffer.name);
      sizes += fmt::format("  const long {} = {}{};\n", size, printer_.expression(buffer.size),
                           buffer.perThread ? " * " + threads : "");
      for (const auto& [stride, value] : buffer.strides) {
        sizes += fmt::format("  const long {} = {};\n", printer_.identifier(stride),
                             printer_.expression(value));
        parameters.push_back({"__attribute__((__unused__)) long", printer_.identifier(stride), ""});
      }
      total += fmt::format(" + {} * sizeof({})", size, type);
      pointers += fmt::format("  {} *{} = (void *){};\n", type, name, next);
      next = fmt::format("({} + {})", name, size);
      parameters.push_back({type + " *__restrict", name, ""});
    }
    if (sizes.empty()) return "";
    return fmt::format(
        "{0}  char *{1} = __builtin_calloc({2}, 1);\n"
        "  if (!{1}) return \"there is no memory for its buffers\";\n{3}",
        sizes, heap, total, pointers);
  }

  ir::TunedCode::Wrapper callSite(const std::vector<Parameter>& parameters) const {
    const std::string reason = name_ + "_reason";
    std::string text = fmt::format(
        "{{\n#if !TUNECTL_AVAILABLE\nconst char *{} = \"it needs gcc 9 or clang, C99 and 64 "
        "bits\";\n",
        reason);
    for (const ir::Check& check : region_.preprocessorChecks) {
      text += fmt::format("#elif !({})\nconst char *{} = {};\n", check.condition, reason,
                          quoted(check.reason));
    }
    text += fmt::format("#else\nconst char *{} =\n", reason);
    for (const ir::Check& check : region_.checks) {
      text += fmt::format("    !({}) ? {} :\n", check.condition, quoted(check.reason));
    }
    text += fmt::format("    {}({});\n", name_,
                        listed(parameters, [](const Parameter& one) { return one.argument; }));
    if (!region_.epilogue.empty())
      text += fmt::format("if (!{}) {{\n{}\n}}\n", reason, region_.epilogue);
    text += fmt::format("#endif\nif ({0}) {{\nTUNECTL_FELL_BACK({1}, {0});\n", reason, number_);
    return {text, "}}\n"};
  }

  const ir::Region& region_;
  size_t number_;
  const model::Plan& plan_;
  std::string name_;
  std::set<std::string> reserved_;
  Storage storage_;
  CPrinter printer_;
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
