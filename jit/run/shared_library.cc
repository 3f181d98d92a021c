#include "jit/run/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <deque>

#include "base/files.h"
#include "base/language.h"
#include "base/process.h"
#include "compiler/harness/harness.h"
#include "jit/code/builder.h"
#include "jit/code/source_tree.h"
#include "jit/runtime/hooks.h"
#include "jit/runtime/libraries.h"
#include "proto/build_command.h"

namespace tunectl::jit {
namespace {

using harness::Buffer;

// Everything else in the library is hidden, so it is compiled as in a program, and the linker drops
// what the entry does not reach.
constexpr const char* kExported = R"(__attribute__((visibility("default"))))";

/// A function that the library leaves to the runner's hook of that name.
struct Forwarded {
  const char* name;
  const char* result;
  const char* parameters;
  const char* arguments;
};

constexpr auto kForwarded = std::to_array<Forwarded>({
    {"tunectl_hook_ran", "void", "int a", "a"},
    {"tunectl_hook_fell_back", "void", "int a, const char *b", "a, b"},
    {harness::kNoteHook, "void", "void *a, __SIZE_TYPE__ b", "a, b"},
    {harness::kNoteBlocksHook, "void", "void *a, __SIZE_TYPE__ b", "a, b"},
    {harness::kClearHook, "void", "void *a, __SIZE_TYPE__ b", "a, b"},
    {"malloc", "void *", "__SIZE_TYPE__ a", "a"},
    {"calloc", "void *", "__SIZE_TYPE__ a, __SIZE_TYPE__ b", "a, b"},
    {"realloc", "void *", "void *a, __SIZE_TYPE__ b", "a, b"},
    {"aligned_alloc", "void *", "__SIZE_TYPE__ a, __SIZE_TYPE__ b", "a, b"},
    {"memalign", "void *", "__SIZE_TYPE__ a, __SIZE_TYPE__ b", "a, b"},
    {"posix_memalign", "int", "void **a, __SIZE_TYPE__ b, __SIZE_TYPE__ c", "a, b, c"},
    {"free", "void", "void *a", "a"},
    {"exit", "void", "int a", "a"},
    {"fopen", "void *", "const char *a, const char *b", "a, b"},
    {"_Znwm", "void *", "__SIZE_TYPE__ a", "a"},
    {"_Znam", "void *", "__SIZE_TYPE__ a", "a"},
    {"_ZnwmSt11align_val_t", "void *", "__SIZE_TYPE__ a, __SIZE_TYPE__ b", "a, b"},
    {"_ZnamSt11align_val_t", "void *", "__SIZE_TYPE__ a, __SIZE_TYPE__ b", "a, b"},
    {"_ZdlPv", "void", "void *a", "a"},
    {"_ZdaPv", "void", "void *a", "a"},
    {"_ZdlPvm", "void", "void *a", "a"},
    {"_ZdaPvm", "void", "void *a", "a"},
    {"_ZdlPvSt11align_val_t", "void", "void *a", "a"},
    {"_ZdaPvSt11align_val_t", "void", "void *a", "a"},
    {"_ZdlPvmSt11align_val_t", "void", "void *a", "a"},
    {"_ZdaPvmSt11align_val_t", "void", "void *a", "a"},
});

/// The start-up of a C++ file belongs to the program, and may call what only that defines.
constexpr const char* kWithoutStartUp =
    "SECTIONS { /DISCARD/ : { *(.init_array*) *(.ctors*) } } INSERT AFTER .text;\n";

/// A static local cannot be named from outside, so it keeps its own value.
bool isMirrored(const Buffer& buffer) {
  return !buffer.symbol.empty() && buffer.symbol.find('.') == std::string::npos;
}

std::string addressName(size_t buffer) { return fmt::format("tunectl_global_{}", buffer); }

/// To follow the user's file, and to be a file of its own.
struct Glue {
  std::string appended;
  std::string separate;
};

Glue glueFor(const Workload& workload) {
  Glue glue;
  glue.separate = fmt::format(
      "void {1}(void *const *);\n"
      "{0} void (*tunectl_entry)(void *const *) = {1};\n"
      "{0} int tunectl_thresholds;\n"
      "{0} void tunectl_start(void) {{\n#ifdef __x86_64__\n  __builtin_cpu_init();\n#endif\n}}\n",
      kExported, harness::kKernelEntry);
  // By its assembler's name, which no header that is forced on this file can disagree with.
  for (const auto& [name, result, parameters, arguments] : kForwarded) {
    glue.separate += fmt::format(
        "{0} {2} (*tunectl_on_{1})({3});\n"
        "__attribute__((weak)) {2} tunectl_own_{1}({3}) __asm__(\"{1}\");\n"
        "{2} tunectl_own_{1}({3}) {{ {5} tunectl_on_{1}({4}); }}\n",
        kExported, name, result, parameters, arguments,
        result == std::string_view("void") ? "" : "return");
  }
  const std::vector<Buffer>& buffers = workload.subject().inputs.buffers;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!isMirrored(buffers[i])) continue;
    std::string& file = buffers[i].definedElsewhere ? glue.separate : glue.appended;
    file += fmt::format("#undef {}\n", buffers[i].symbol);
    if (buffers[i].definedElsewhere) {
      file += fmt::format("__attribute__((aligned(64))) char {}[{}];\n", buffers[i].symbol,
                          std::max<int64_t>(workload.layout().variables[i].size(), 1));
    }
    file += fmt::format("{} void *{} = (void *)&{};\n", kExported, addressName(i),
                        buffers[i].definedElsewhere ? buffers[i].symbol : buffers[i].spelling);
  }
  return glue;
}

/// In a child, since starting a program takes a thread. The compiler's own children outlast its
/// death, until their processor time is up.
std::string runCompiler(const Command& words, const std::string& output, const Limits& limits,
                        Deadline deadline) try {
  constexpr size_t kKeptBytes = 2000;
  const ProgramResult built = runProgram(
      {.arguments = words, .cpuSeconds = 2 * static_cast<int64_t>(limits.seconds)}, deadline);
  if (built.status.succeeded()) return readFile(output);
  std::string said = built.errors.substr(0, kKeptBytes);
  said.erase(said.find_last_not_of('\n') + 1);
  throw RunFailure(v1::OUTCOME_COMPILE_ERROR, fmt::format("does not compile: the compiler {}\n{}",
                                                          built.status.describe(), said));
} catch (const TimedOut&) {
  throw RunFailure(v1::OUTCOME_CUT_OFF, "was still compiling when the budget ran out");
} catch (const SystemError& error) {
  throw RunFailure(v1::OUTCOME_COMPILE_ERROR, fmt::format("does not compile: {}", error.what()));
}

Command commandFor(Command words, const v1::Source& source, const Glue& glue,
                   const TemporaryFolder& folder) {
  words.insert(words.end(),
               {"-w", "-shared", "-fPIC", "-fvisibility=hidden", "-ffunction-sections",
                "-fdata-sections", "-Wl,--gc-sections", "-Wl,-Bsymbolic", "-Wl,-z,lazy",
                "-DTUNECTL_THRESHOLDS=({ extern int tunectl_thresholds; tunectl_thresholds; })"});
  // These belong to the program, not the kernel. Compilers ignore an attribute that they lack.
  for (const char* name : {"constructor", "__constructor__", "destructor", "__destructor__"}) {
    words.push_back(fmt::format("-D{0}=tunectl_{0}", name));
  }
  const bool isCpp = areFlagsOfCpp(source.flags());
  const SourceTree tree(source, folder);
  std::ranges::copy(tree.flags(), std::back_inserter(words));
  std::ranges::copy(hookDefinitions(false, isCpp), std::back_inserter(words));
  const std::string ending = isCpp ? ".cc" : ".c";
  const std::string separate = isCpp ? "extern \"C\" {\n" + glue.separate + "}\n" : glue.separate;
  words.insert(words.end(),
               {folder.write("kernel" + ending, source.main().text() + glue.appended),
                folder.write("glue" + ending, separate), "-o", folder.path("kernel.so"), "-lm"});
  if (source.has_fortran()) {
    std::ranges::copy_if(
        source.fortran().flags(), std::back_inserter(words),
        [](const std::string& flag) { return flag.starts_with("-f") && isPlainFlag(flag); });
    std::erase(words, "-fpreprocessed");
    words.insert(words.end(),
                 {folder.write("reference.f90", source.fortran().text()), "-std=gnu", "-nocpp",
                  "-ffree-form", "-ffree-line-length-none", "-J" + folder.path()});
  }
  if (!isCpp) return words;
  words.insert(words.end(),
               {"-fno-access-control", "-Wl,-T," + folder.write("script", kWithoutStartUp),
                usesLibcxx(source.flags()) ? "-lc++" : "-lstdc++"});
  return words;
}

}  // namespace

std::vector<Compiled> buildLibraries(const Command& compiler, const std::vector<LibraryJob>& jobs,
                                     const Workload& workload) {
  const Glue glue = glueFor(workload);
  const Limits limits = compileLimits(workload.subject().limits);
  std::deque<TemporaryFolder> folders;
  std::vector<std::function<std::string()>> works;
  for (const LibraryJob& job : jobs) {
    works.emplace_back([&, &folder = folders.emplace_back()] {
      return runCompiler(commandFor(compiler, job.source, glue, folder), folder.path("kernel.so"),
                         limits, job.deadline);
    });
  }
  std::vector<Compiled> all;
  for (const ChildResult& result : runToolsInChildren(limits, works)) {
    if (const auto* code = std::get_if<std::string>(&result)) {
      all.emplace_back(Object{.code = *code, .isLibrary = true, .keepsThresholds = true});
    } else {
      all.emplace_back(std::get<RunFailure>(result));
    }
  }
  return all;
}

std::string glueOf(const Workload& workload) {
  const Glue glue = glueFor(workload);
  return glue.appended + glue.separate;
}

bool hidesMemory(const harness::Inputs& inputs) {
  return std::ranges::any_of(inputs.buffers, [](const Buffer& buffer) {
    return !buffer.symbol.empty() && !isMirrored(buffer);
  });
}

Callable loadLibrary(const Object& object, const Workload& workload) {
  const int file = memfd_create("kernel", 0);
  if (file < 0) throwErrno("making a file in memory");
  writeAll(file, object.code);
  void* library = dlopen(fmt::format("/proc/self/fd/{}", file).c_str(), RTLD_LAZY | RTLD_LOCAL);
  const auto require = [](void* found) {
    if (!found) failChild(v1::OUTCOME_COMPILE_ERROR, fmt::format("does not load: {}", dlerror()));
    return found;
  };
  require(library);
  const auto pointer = [&](const std::string& name) -> void*& {
    return *static_cast<void**>(require(dlsym(library, name.c_str())));
  };
  for (const Forwarded& function : kForwarded) {
    pointer(fmt::format("tunectl_on_{}", function.name)) = hookSymbols().at(function.name);
  }
  // A library of C++ runs no constructors, and one of them would find out what the processor has.
  reinterpret_cast<void (*)()>(require(dlsym(library, "tunectl_start")))();
  *static_cast<int*>(require(dlsym(library, "tunectl_thresholds"))) =
      object.keepsThresholds ? 1 : 0;

  Callable callable = {reinterpret_cast<Entry>(pointer("tunectl_entry")),
                       dlsym(library, kParallelRegion)};
  const std::vector<Buffer>& buffers = workload.subject().inputs.buffers;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!isMirrored(buffers[i])) continue;
    callable.mirrors.push_back({workload.origins()[i], pointer(addressName(i)),
                                static_cast<size_t>(workload.layout().variables[i].size())});
  }
  return callable;
}

}  // namespace tunectl::jit
