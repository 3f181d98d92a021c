#include "compiler/codegen/cuda/host_loops.h"

#include <fmt/format.h>

#include "compiler/codegen/loops/build_nest.h"
#include "compiler/codegen/loops/dead_code.h"
#include "compiler/ir/syntax.h"

namespace tunectl::codegen {
namespace {

Expr onRun(const char* macro, std::vector<Expr> arguments = {}) {
  arguments.insert(arguments.begin(), ir::variable(kRun, Scalar::Long));
  return ir::call(macro, Scalar::Int, std::move(arguments));
}

Stmt evaluated(const Expr& call) { return {.kind = Stmt::Kind::Evaluate, .value = call}; }

Stmt requiring(const Expr& call) { return ifThen(unary(Op::Not, call), {ir::textLine("return;")}); }

bool holdsAny(const Nest& nest, const std::function<bool(const Nest&)>& isWanted) {
  return isWanted(nest) || std::ranges::any_of(nest.children, [&](const Nest& child) {
           return holdsAny(child, isWanted);
         });
}

bool isKernel(const Nest& nest) { return nest.grid.has_value(); }

/// All that the nest does outside its kernels.
Block hostCodeIn(const Nest& nest) {
  if (nest.piece) return nest.piece->code;
  Block code;
  for (const Nest& child : nest.children) {
    if (!isKernel(child)) append(code, hostCodeIn(child));
  }
  return code;
}

class HostWriter {
 public:
  HostWriter(const Plan& plan, Storage& storage) : plan_(plan), storage_(storage) {}

  DeviceLoops run(int firstNest) {
    Nest root = buildNest(plan_, storage_);
    const NameSet onHost = namesIn(hostCodeIn(root));
    std::ranges::stable_partition(storage_.onDevice, [&](const DeviceBuffer& buffer) {
      return onHost.contains(buffer.name);
    });
    for (Nest& nest : root.children) nest = hosted(nest, {});
    if (!isFinished_) root.children.push_back(finishing());
    Loops host = loopsOf(plan_, root, firstNest, storage_);
    host.body.insert(host.body.begin(),
                     requiring(onRun("TUNECTL_CUDA_LOAD", {ir::variable(kPtx, Scalar::Int)})));
    return {std::move(host), std::move(kernels_)};
  }

 private:
  /// Null for an array that is not on the device.
  Expr numberOf(const std::string& array) const {
    const int place = indexOf(storage_.onDevice, array, &DeviceBuffer::name);
    return place < std::ssize(storage_.onDevice) ? integer(place + 1) : nullptr;
  }

  /// In a scope, code is opaque to the passes that would reorder it.
  static Nest pieceOf(const Names& counters, const isl::set& points, Block code) {
    return nestOver(counters, {}, points, {ir::scope(std::move(code))});
  }

  /// No result is stored before all have come back.
  Nest finishing() {
    isFinished_ = true;
    Block code;
    for (const DeviceBuffer& buffer : storage_.onDevice) {
      const int size = sizeOf(storage_.arrays.at(buffer.name).element);
      if (isConstant(buffer.out.end, 0)) continue;
      code.push_back(evaluated(onRun(
          "TUNECTL_CUDA_FETCH",
          {numberOf(buffer.name), times(buffer.out.first, size), times(buffer.out.end, size)})));
    }
    code.push_back(requiring(onRun("TUNECTL_CUDA_FINISH")));
    return pieceOf({}, poly::universe(0), std::move(code));
  }

  Nest launching(const Nest& nest, const Names& counters) {
    const int depth = std::ssize(counters);
    const isl::set points = shadowOf(nest, depth);
    const isl::set known =
        poly::simpleHull(points.intersect(poly::addDimensions(plan_.scop->sizes, depth)));
    const Kernel& kernel = kernels_.emplace_back(kernelOf(
        nest, fmt::format("tunectl_kernel{}", kernels_.size()), counters, known, storage_));
    std::vector<Expr> arguments = {ir::literal(ir::stringLiteral(kernel.name), Scalar::Long),
                                   kernel.blocks, integer(kernel.threads),
                                   onRun("TUNECTL_CUDA_SEND", {integer(0), integer(1)})};
    for (const Expr& parameter : kernel.parameters) {
      const Expr number = numberOf(parameter->name);
      const Expr isWritten = integer(kernel.written.contains(parameter->name) ? 1 : 0);
      arguments.push_back(number ? onRun("TUNECTL_CUDA_SEND", {number, isWritten})
                                 : addressOf(parameter));
    }
    Block code = kernel.preparation;
    code.push_back(ifThen(lessThan(integer(0), kernel.blocks),
                          {requiring(onRun("TUNECTL_CUDA_LAUNCH", arguments))}));
    return pieceOf(counters, points, std::move(code));
  }

  Nest onTwins(const Nest& nest, const Names& counters) const {
    const Block work = hostCodeIn(nest);
    const NameSet written = arraysWrittenBy(work);
    Block code;
    for (const std::string& name : namesIn(work)) {
      if (const Expr number = numberOf(name))
        code.push_back(evaluated(
            onRun("TUNECTL_CUDA_TAKE", {number, integer(written.contains(name) ? 1 : 0)})));
    }
    code.push_back(requiring(onRun("TUNECTL_CUDA_WAIT")));
    return {.children = {pieceOf(counters, shadowOf(nest, std::ssize(counters)), std::move(code)),
                         nest}};
  }

  Nest hosted(const Nest& nest, Names counters) {
    if (nest.duty == Nest::Duty::FillMirror) return nest;
    if (nest.duty == Nest::Duty::DrainMirror)
      return isFinished_ ? nest : Nest{.children = {finishing(), nest}};
    const bool isSequence = nest.counter.empty() && !nest.piece && !isKernel(nest);
    if (!isSequence && !holdsAny(nest, isKernel)) return onTwins(nest, counters);
    const bool isOutermost = counters.empty();
    Nest made = nest;
    if (isKernel(nest)) {
      made = launching(nest, counters);
    } else {
      if (!isSequence) counters.push_back(nest.counter);
      made.children.clear();
      for (const Nest& child : nest.children) {
        // Only a loop's own children are scanned as its body.
        const Nest own = hosted(child, counters);
        extend(made.children, own.counter.empty() && !own.piece ? own.children : std::vector{own});
      }
      // Nothing is gained by a steady state here.
      if (!isSequence) made.directive = "TUNECTL_COMPACT";
    }
    if (isSequence || !isOutermost) return made;
    // Each outermost nest is timed apart.
    return {.children = {made,
                         pieceOf({}, poly::universe(0), {requiring(onRun("TUNECTL_CUDA_WAIT"))})}};
  }

  const Plan& plan_;
  Storage& storage_;
  std::vector<Kernel> kernels_;
  bool isFinished_ = false;
};

}  // namespace

DeviceLoops deviceLoopsOf(const Plan& plan, int firstNest, Storage& storage) {
  return HostWriter(plan, storage).run(firstNest);
}

std::string toString(const DeviceLoops& loops, const Storage& storage) {
  std::string text;
  for (const DeviceBuffer& buffer : storage.onDevice) {
    text +=
        fmt::format("buffer {}[{}]: {}, on the device\n", buffer.name, ir::toString(buffer.size),
                    spelling(storage.arrays.at(buffer.name).element));
  }
  for (const Kernel& kernel : loops.kernels) {
    text += fmt::format("kernel {}({})\n{}", kernel.name,
                        fmt::join(mapped(kernel.parameters, &ir::Node::name), ", "),
                        ir::toString(kernel.body, 2));
  }
  return text + toString(loops.host, storage);
}

}  // namespace tunectl::codegen
