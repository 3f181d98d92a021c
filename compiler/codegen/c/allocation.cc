#include "compiler/codegen/c/allocation.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/loops/dead_code.h"

namespace tunectl::codegen {
namespace {

constexpr int kBufferAlignment = 64;

int mostThreads(const model::Schedule& node) {
  int most = node.isThreaded ? node.count : 0;
  for (const model::Schedule& child : node.children) most = std::max(most, mostThreads(child));
  return most;
}

/// Takes all buffers from one zeroed block, so that the padding of packs is never indeterminate.
Allocation fromHeap(const model::Plan& plan, const Storage& storage,
                    const std::set<std::string>& used, CPrinter& printer) {
  const std::string threads =
      fmt::format("TUNECTL_MAX(TUNECTL_THREADS, {})", mostThreads(plan.schedule));
  const std::string heap = printer.identifier("heap#");
  Allocation made;
  std::string sizes;
  std::string pointers;
  std::string total = std::to_string(kBufferAlignment);
  std::string next = fmt::format("({0} + (-(long){0} & {1}))", heap, kBufferAlignment - 1);
  for (const Buffer& buffer : storage.buffers) {
    if (buffer.onStack || !used.contains(buffer.name)) continue;
    made.needs.merge(namesIn({ir::ifThen(buffer.size, {})}));
    const std::string type(ir::spelling(storage.arrays.at(buffer.name).element));
    const std::string name = printer.identifier(buffer.name);
    const std::string size = printer.identifier(buffer.sizeVariable);
    sizes += fmt::format("  const long {} = {}{};\n", size, printer.expression(buffer.size),
                         buffer.perThread ? " * " + threads : "");
    for (const auto& [stride, value] : buffer.strides) {
      sizes += fmt::format("  const long {} = {};\n", printer.identifier(stride),
                           printer.expression(value));
      made.buffers.push_back({"long", printer.identifier(stride)});
    }
    total += fmt::format(" + {} * sizeof({})", size, type);
    pointers += fmt::format("  {} *{} = (void *){};\n", type, name, next);
    next = fmt::format("({} + {})", name, size);
    made.buffers.push_back({type + " *__restrict", name});
  }
  if (sizes.empty()) return made;
  made.acquire = fmt::format(
      "{0}  char *{1} = __builtin_calloc({2}, 1);\n"
      "  if (!{1}) return \"there is no memory for its buffers\";\n{3}",
      sizes, heap, total, pointers);
  made.release = fmt::format("  __builtin_free({});\n", heap);
  return made;
}

void addLocalMemory(const Storage& storage, const std::set<std::string>& used, CPrinter& printer,
                    Allocation& made) {
  const std::string memory = printer.identifier("local#");
  made.acquire += fmt::format(
      "  char *{0} = TUNECTL_LOCAL_ALLOC({1});\n  if (!{0}) {{\n{2}"
      "    return \"there is no local memory for its tiles\";\n  }}\n",
      memory, std::max<int64_t>(storage.localBytes, 1),
      made.release.empty() ? "" : "  " + made.release);
  made.release += fmt::format("  TUNECTL_LOCAL_FREE({});\n", memory);
  for (const auto& [buffer, offset] : storage.localOffsets) {
    if (!used.contains(buffer)) continue;
    const std::string type(ir::spelling(storage.arrays.at(buffer).element));
    made.buffers.push_back({type + " *", printer.identifier(buffer)});
    made.acquire += fmt::format("  {} *{} = (void *)({} + {});\n", type, made.buffers.back().name,
                                memory, offset);
  }
}

}  // namespace

Allocation allocationOf(Context& context, const std::set<std::string>& used) {
  Allocation made = fromHeap(context.plan, context.storage, used, context.printer);
  if (!context.plan.launches.empty()) addLocalMemory(context.storage, used, context.printer, made);
  return made;
}

}  // namespace tunectl::codegen
