#include "jit/runtime/hooks.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <span>

#include "base/deadline.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/harness/harness.h"
#include "jit/child/child.h"
#include "jit/child/mapping.h"
#include "jit/runtime/allocator.h"

namespace tunectl::jit {
namespace {

struct Hook {
  const char* macro;
  const char* declaration;
  const char* use;
};

/// The last two time the nests.
constexpr auto kHooks = std::to_array<Hook>({
    {"TUNECTL_RAN(n)", "void tunectl_hook_ran(int)", "tunectl_hook_ran(n)"},
    {"TUNECTL_FELL_BACK(n,why)", "void tunectl_hook_fell_back(int, const char *)",
     "tunectl_hook_fell_back(n, why)"},
    {"TUNECTL_DEVICE_FAILED(why)", "void tunectl_hook_device_failed(const char *)",
     "tunectl_hook_device_failed(why)"},
    {"TUNECTL_CHOICE(n)", "const char tunectl_hook_choices[]", "tunectl_hook_choices[n]"},
    {"TUNECTL_CHOOSER", "int (*tunectl_hook_chooser)(long, int, double, double, double, double)",
     "tunectl_hook_chooser"},
    {"TUNECTL_COUNT(n)", "long tunectl_hook_counts[]", "++tunectl_hook_counts[n]"},
    {"TUNECTL_NEST_BEGIN(n)", "void tunectl_hook_begin_nest(int)", "tunectl_hook_begin_nest(n)"},
    {"TUNECTL_NEST_END(n)", "void tunectl_hook_end_nest(int)", "tunectl_hook_end_nest(n)"},
});

void* allocateObject(size_t bytes, size_t alignment) {
  return allocator::allocateAligned(alignment, bytes);
}

Trace::Region& regionOf(size_t region) { return trace().regions[region % Trace::kMostRegions]; }

void ran(int region) { regionOf(region).ran = true; }

void fellBack(int number, const char* reason) {
  Trace::Region& region = regionOf(number);
  if (!region.fellBack) std::strncpy(region.reason.data(), reason, region.reason.size() - 1);
  region.fellBack = true;
}

/// In whichever call, since the time of the loops that it falls back on must not count.
void deviceFailed(const char* reason) {
  failChild(v1::OUTCOME_CRASH, fmt::format("stops, since {}", reason));
}

// Inside a parallel region every thread passes these hooks, and the first thread's time counts.
thread_local const bool isFirstThread = gettid() == getpid();
std::array<Clock::time_point, Trace::kMostNests> nestStarts;

void beginNest(int nest) {
  if (isFirstThread) nestStarts[nest] = Clock::now();
}

void endNest(int nest) {
  if (isFirstThread) trace().nestSeconds[nest] += secondsSince(nestStarts[nest]);
}

void overflowed() { trace().overflowed = true; }

void undefined(const char* name) {
  failChild(v1::OUTCOME_CRASH, fmt::format("calls '{}', which its file does not define", name));
}

void exited(int status) { failChild(v1::OUTCOME_CRASH, fmt::format("calls exit({})", status)); }

/// Confinement denies the file in any case. These only give that a name.
void failIfDenied(bool isOpen, const char* path) {
  if (isOpen || errno != EACCES) return;
  failChild(v1::OUTCOME_CRASH, fmt::format("opens the file {:?}, which is forbidden", path));
}

FILE* openStream(const char* path, const char* mode) {
  FILE* stream = std::fopen(path, mode);
  failIfDenied(stream != nullptr, path);
  return stream;
}

int openFile(const char* path, int flags, mode_t mode) {
  const int file = open(path, flags, mode);
  failIfDenied(file >= 0, path);
  return file;
}

template <typename Function>
void* addressOf(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

Trace& trace() {
  static const Mapping memory = Mapping::shared(sizeof(Trace));
  return memory.as<Trace>().front();
}

std::array<int8_t, kMostFusingChoices>& fusingChoices() {
  static std::array<int8_t, kMostFusingChoices> choices;
  return choices;
}

FusingChooser& fusingChooser() {
  static FusingChooser chooser = nullptr;
  return chooser;
}

std::string hookDeclarations() {
  std::string text = R"(extern "C" { )";
  for (const auto& [macro, declaration, use] : kHooks)
    text += fmt::format("extern {}; ", declaration);
  for (const char* hook : {harness::kNoteHook, harness::kNoteBlocksHook, harness::kClearHook})
    text += fmt::format("void {}(void *, __SIZE_TYPE__); ", hook);
  for (const char* entry : {harness::kKernelEntry, harness::kInitEntry})
    text += fmt::format("void {}(void *const *); ", entry);
  for (int region = 0; region < frontend::kMaxFunctionRegions; ++region)
    text += fmt::format("extern void *{}{}; ", kBridgePrefix, region);
  return text + "}\n#line 1\n";
}

std::vector<std::string> hookDefinitions(bool timesNests, bool isCpp) {
  std::vector<std::string> flags;
  for (const auto& [macro, declaration, use] :
       std::span(kHooks).first(kHooks.size() - (timesNests ? 0 : 2))) {
    flags.push_back(isCpp ? fmt::format("-D{}=({})", macro, use)
                          : fmt::format("-D{}=({{ extern {}; {}; }})", macro, declaration, use));
  }
  return flags;
}

const std::map<std::string, void*>& hookSymbols() {
  static const std::map<std::string, void*> symbols = {
      {"tunectl_hook_ran", addressOf(ran)},
      {"tunectl_hook_fell_back", addressOf(fellBack)},
      {"tunectl_hook_device_failed", addressOf(deviceFailed)},
      {"tunectl_hook_begin_nest", addressOf(beginNest)},
      {"tunectl_hook_end_nest", addressOf(endNest)},
      {"tunectl_hook_counts", trace().counts.data()},
      {"tunectl_hook_choices", fusingChoices().data()},
      {"tunectl_hook_chooser", static_cast<void*>(&fusingChooser())},
      {kUndefinedHook, addressOf(undefined)},
      {"__ubsan_handle_add_overflow_minimal", addressOf(overflowed)},
      {"__ubsan_handle_sub_overflow_minimal", addressOf(overflowed)},
      {"__ubsan_handle_mul_overflow_minimal", addressOf(overflowed)},
      {"__ubsan_handle_negate_overflow_minimal", addressOf(overflowed)},
      {"__ubsan_handle_divrem_overflow_minimal", addressOf(overflowed)},
      {harness::kNoteHook, addressOf(allocator::note)},
      {harness::kNoteBlocksHook, addressOf(allocator::noteBlocks)},
      {harness::kClearHook, addressOf(allocator::clear)},
      {"exit", addressOf(exited)},
      {"fopen", addressOf(openStream)},
      {"fopen64", addressOf(openStream)},
      {"open", addressOf(openFile)},
      {"open64", addressOf(openFile)},
      {"malloc", addressOf(allocator::allocate)},
      {"calloc", addressOf(allocator::allocateZeros)},
      {"realloc", addressOf(allocator::reallocate)},
      {"aligned_alloc", addressOf(allocator::allocateAligned)},
      {"memalign", addressOf(allocator::allocateAligned)},
      {"posix_memalign", addressOf(allocator::allocateAlignedInto)},
      {"free", addressOf(allocator::release)},
      // `new` and `delete`, for objects and arrays, with and without a size and an alignment.
      {"_Znwm", addressOf(allocator::allocate)},
      {"_Znam", addressOf(allocator::allocate)},
      {"_ZnwmSt11align_val_t", addressOf(allocateObject)},
      {"_ZnamSt11align_val_t", addressOf(allocateObject)},
      {"_ZdlPv", addressOf(allocator::release)},
      {"_ZdaPv", addressOf(allocator::release)},
      {"_ZdlPvm", addressOf(allocator::release)},
      {"_ZdaPvm", addressOf(allocator::release)},
      {"_ZdlPvSt11align_val_t", addressOf(allocator::release)},
      {"_ZdaPvSt11align_val_t", addressOf(allocator::release)},
      {"_ZdlPvmSt11align_val_t", addressOf(allocator::release)},
      {"_ZdaPvmSt11align_val_t", addressOf(allocator::release)},
  };
  return symbols;
}

void missingCallback() {
  failChild(v1::OUTCOME_CRASH, "calls a function pointer, for which tunectl has no function");
}

}  // namespace tunectl::jit
