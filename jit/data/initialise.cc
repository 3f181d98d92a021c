#include "jit/data/initialise.h"

#include <algorithm>
#include <cstring>

#include "jit/data/layout.h"
#include "jit/runtime/allocator.h"

namespace tunectl::jit {
namespace {

using harness::Buffer;

void copyInitialValues(const Program& program, const harness::Inputs& inputs,
                       const std::vector<void*>& origins) {
  for (size_t i = 0; i < origins.size(); ++i) {
    const Buffer& buffer = inputs.buffers[i];
    const auto bytes = buffer.symbol.empty() ? std::nullopt : declaredBytes(buffer, {});
    const void* value = bytes ? program.find(std::string(kInitialPrefix) + buffer.symbol) : nullptr;
    if (value != nullptr) std::memcpy(origins[i], value, static_cast<size_t>(*bytes));
  }
}

}  // namespace

Program link(const Object& object, const harness::Inputs& inputs,
             const std::vector<void*>& origins) {
  std::map<std::string, void*> globals;
  for (size_t i = 0; i < origins.size(); ++i) {
    if (!inputs.buffers[i].symbol.empty()) globals[inputs.buffers[i].symbol] = origins[i];
  }
  return {object, globals};
}

void initialise(const Filler& filler, const std::vector<void*>& origins,
                const EveryInstance& everyInstance) {
  const Subject& subject = filler.subject();
  if (std::ranges::any_of(subject.inputs.buffers, &Buffer::initialised)) {
    copyInitialValues(link(subject.original, subject.inputs, origins), subject.inputs, origins);
  }
  std::optional<Program> initialiser;
  if (subject.initialiser) {
    initialiser = link(*subject.initialiser, subject.inputs, origins);
    copyInitialValues(*initialiser, subject.inputs, origins);
  }
  everyInstance([&](const Instance& instance) {
    filler.assignSizes(instance, instance.window);
    filler.assignSettings(instance, instance.window);
  });
  if (!initialiser) return;

  allocator::allocateFrom(static_cast<char*>(origins.back()));
  initialiser->entry()(origins.data());
  allocator::allocateFrom(nullptr);
  everyInstance(
      [&](const Instance& instance) { filler.assignSettings(instance, instance.window); });
}

}  // namespace tunectl::jit
