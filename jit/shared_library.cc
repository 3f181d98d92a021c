#include "jit/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/files.h"
#include "base/process.h"
#include "compiler/harness/harness.h"
#include "jit/builder.h"
#include "jit/hooks.h"
#include "jit/libraries.h"
#include "jit/source_tree.h"

namespace tunectl::jit {
namespace {

using harness::Buffer;

// Everything else in the library is hidden, so it is compiled as in a program, and the linker drops
// what the entry does not reach.
constexpr const char* kExported = R"(__attribute__((visibility("default"))))";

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
      "{0} void (*const tunectl_entry)(void *const *) = {1};\n"
      "{0} void (*tunectl_on_ran)(int);\n"
      "{0} void (*tunectl_on_fell_back)(int, const char *);\n"
      "void tunectl_hook_ran(int n) {{ tunectl_on_ran(n); }}\n"
      "void tunectl_hook_fell_back(int n, const char *why) {{ tunectl_on_fell_back(n, why); }}\n",
      kExported, harness::kKernelEntry);
  const std::vector<Buffer>& buffers = workload.subject().inputs.buffers;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!isMirrored(buffers[i])) continue;
    std::string& file = buffers[i].definedElsewhere ? glue.separate : glue.appended;
    file += fmt::format("#undef {}\n", buffers[i].symbol);
    if (buffers[i].definedElsewhere) {
      file += fmt::format("__attribute__((aligned(64))) char {}[{}];\n", buffers[i].symbol,
                          std::max<int64_t>(workload.layout().blocks[i].window.high, 1));
    }
    file += fmt::format("{} void *const {} = (void *)&{};\n", kExported, addressName(i),
                        buffers[i].symbol);
  }
  return glue;
}

Command commandFor(Command words, const SourceTree& tree, const Subject& subject) {
  words.insert(words.end(), {"-w", "-shared", "-fPIC", "-fvisibility=hidden", "-ffunction-sections",
                             "-Wl,--gc-sections", "-Wl,-Bsymbolic", "-Wl,-z,lazy"});
  if (subject.original.traits.parallel || subject.threads > 1) words.emplace_back("-fopenmp");
  std::ranges::copy(tree.flags(), std::back_inserter(words));
  std::ranges::copy(hookDefinitions(false), std::back_inserter(words));
  return words;
}

/// In a child, since starting a program takes a thread. The compiler's own children outlast its
/// death, until their processor time is up.
std::string runCompiler(const Command& words, const std::string& output, const Limits& limits) {
  constexpr size_t kKeptBytes = 2000;
  const ProgramResult built =
      runProgram({.arguments = words, .cpuSeconds = 2 * static_cast<int64_t>(limits.seconds)});
  if (built.status.succeeded()) return readFile(output);
  std::string said = built.errors.substr(0, kKeptBytes);
  said.erase(said.find_last_not_of('\n') + 1);
  throw RunFailure(v1::OUTCOME_COMPILE_ERROR, fmt::format("does not compile: the compiler {}\n{}",
                                                          built.status.describe(), said));
}

}  // namespace

Object buildLibrary(const Command& compiler, const v1::Source& source, const Workload& workload,
                    bool strict) {
  const TemporaryFolder folder;
  const SourceTree tree(source, folder);
  const Glue glue = glueFor(workload);
  Command words = commandFor(compiler, tree, workload.subject());
  if (strict) words.insert(words.end(), {"-fno-fast-math", "-ffp-contract=off"});
  const std::string output = folder.path("kernel.so");
  words.insert(words.end(), {folder.write("kernel.c", source.main().text() + glue.appended),
                             folder.write("glue.c", glue.separate), "-o", output, "-lm"});
  const Limits limits = compileLimits(workload.subject().limits);
  return {.code = runToolInChild(limits, [&] { return runCompiler(words, output, limits); }),
          .isLibrary = true};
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
  pointer("tunectl_on_ran") = hookSymbols().at("tunectl_hook_ran");
  pointer("tunectl_on_fell_back") = hookSymbols().at("tunectl_hook_fell_back");

  Callable callable = {reinterpret_cast<Entry>(pointer("tunectl_entry")),
                       dlsym(library, kParallelRegion)};
  const std::vector<Buffer>& buffers = workload.subject().inputs.buffers;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!isMirrored(buffers[i])) continue;
    callable.mirrors.push_back({workload.origins()[i], pointer(addressName(i)),
                                static_cast<size_t>(workload.layout().blocks[i].window.high)});
  }
  return callable;
}

}  // namespace tunectl::jit
