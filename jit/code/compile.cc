#include "jit/code/compile.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/BackendUtil.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <cstring>

#include <fmt/format.h>
#include <algorithm>
#include "base/deadline.h"
#include "base/language.h"
#include "compiler/frontend/source/compiler_macros.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/source/invocation.h"
#include "jit/code/isolate.h"
#include "jit/runtime/hooks.h"

namespace tunectl::jit {
namespace {

bool hostFuses() {
#ifdef __x86_64__
  return __builtin_cpu_supports("fma");
#else
  return true;
#endif
}

std::vector<std::string> flagsFor(const CompileOptions& options, bool isCpp) {
  std::vector<std::string> flags = hookDefinitions(options.timesNests, isCpp);
  if (isCpp) flags.emplace_back("-fno-access-control");  // For the entry.
  if (options.leavesOutLoops)
    flags.push_back(fmt::format("-DTUNECTL_ENTRY(n,f)=((decltype(&f))::{}##n)", kBridgePrefix));
  if (options.entry == kBridgePrefix) {
    flags.insert(
        flags.end(),
        {"-Dinline=static", fmt::format("-DTUNECTL_EXPORT(n,f)=void *{}##n = f;", kBridgePrefix)});
  }
  flags.insert(flags.end(), {options.counting ? "-O1" : "-O3", "-march=native", "-fPIE",
                             "-femulated-tls", "-fno-asynchronous-unwind-tables"});
  flags.emplace_back(options.openMp ? "-fopenmp=libomp" : "-fno-openmp");
  if (options.locals == Locals::Zeros) flags.emplace_back("-ftrivial-auto-var-init=zero");
  if (options.locals == Locals::Pattern) flags.emplace_back("-ftrivial-auto-var-init=pattern");
  flags.emplace_back("-DTUNECTL_THRESHOLDS=0");  // Small sizes are to test the rewritten loops.
  if (!options.contraction) flags.emplace_back("-ffp-contract=off");
  // Only the version of the loops that will run is compiled.
  flags.emplace_back(options.contraction && hostFuses() ? "-DTUNECTL_FUSING=1"
                                                        : "-DTUNECTL_FUSING=0");
  if (options.counting) {
    flags.insert(flags.end(), {"-fsanitize=signed-integer-overflow", "-fsanitize-minimal-runtime"});
  }
  return flags;
}

/// The traits, then the object.
std::string compileHere(const v1::Source& source, const CompileOptions& options) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::InitializeNativeTargetAsmParser();
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) {
    failChild(v1::OUTCOME_OUT_OF_MEMORY, "runs out of memory in the compiler");
  });

  const Clock::time_point start = Clock::now();
  frontend::FirstError errors;
  const frontend::FileSystem files = frontend::fileSystemOf(source);
  const auto invocation = frontend::invocationOf(
      source, flagsFor(options, areFlagsOfCpp(source.flags())), files, errors.engine());
  errors.raise();
  // Old C that gcc only warns about is an error to Clang, until it has read its options.
  clang::ProcessWarningOptions(errors.engine(), invocation->getDiagnosticOpts(), false);
  clang::CompilerInstance compiler;
  compiler.setInvocation(invocation);
  compiler.setDiagnostics(&errors.engine());
  compiler.createFileManager(files);
  frontend::showCompilerMacros(compiler, source);

  // Clang's own pipeline, with a pause between generating the module and optimising it.
  compiler.getCodeGenOpts().DisableLLVMPasses = true;
  clang::EmitLLVMOnlyAction action;
  compiler.ExecuteAction(action);
  errors.raise();
  const std::unique_ptr<llvm::Module> module = action.takeModule();
  Traits traits = isolate(*module, options);
  compiler.getCodeGenOpts().DisableLLVMPasses = false;
  // With a test after each sum, the time to allocate registers grows by the square of the code.
  constexpr size_t kMostOptimisedBlocks = 500;
  if (options.counting && std::ranges::any_of(*module, [](const llvm::Function& function) {
        return function.size() > kMostOptimisedBlocks;
      }))
    compiler.getCodeGenOpts().OptimizationLevel = 0;
  llvm::SmallString<0> code;
  clang::EmitBackendOutput(errors.engine(), compiler.getHeaderSearchOpts(),
                           compiler.getCodeGenOpts(), compiler.getTargetOpts(),
                           compiler.getLangOpts(), compiler.getTarget().getDataLayoutString(),
                           module.get(), clang::Backend_EmitObj, files,
                           std::make_unique<llvm::raw_svector_ostream>(code));
  errors.raise();
  traits.compileSeconds = secondsSince(start);
  return std::string(reinterpret_cast<const char*>(&traits), sizeof traits) + code.str().str();
}

Compiled compiledFrom(const ChildResult& result, const CompileJob& job) {
  if (job.host && std::holds_alternative<RunFailure>(*job.host)) return *job.host;
  if (const auto* failure = std::get_if<RunFailure>(&result)) {
    const bool isError = failure->outcome() == v1::OUTCOME_CRASH;
    return RunFailure(
        isError ? v1::OUTCOME_COMPILE_ERROR : failure->outcome(),
        std::string(isError ? "does not compile: " : "does not compile: Clang ") + failure->what());
  }
  const auto& bytes = std::get<std::string>(result);
  Object object{bytes.substr(sizeof(Traits)), job.options.entry};
  std::memcpy(&object.traits, bytes.data(), sizeof(Traits));
  if (!job.host) return object;
  const auto& host = std::get<Object>(*job.host);
  object.host = host.code;
  object.entry = host.entry;
  for (bool Traits::* trait :
       {&Traits::parallel, &Traits::unordered, &Traits::contracts, &Traits::needsAlignment})
    object.traits.*trait |= host.traits.*trait;
  return object;
}

}  // namespace

std::vector<Compiled> compileAll(const std::vector<CompileJob>& jobs, const Limits& limits) {
  std::vector<std::function<std::string()>> works;
  for (const CompileJob& job : jobs) {
    works.emplace_back([&] { return compileHere(job.source, job.options); });
  }
  std::vector<Compiled> all;
  for (const ChildResult& result : runInChildren(limits, works)) {
    all.push_back(compiledFrom(result, jobs[all.size()]));
  }
  return all;
}

Object objectOf(const Compiled& compiled) {
  if (const auto* failure = std::get_if<RunFailure>(&compiled)) throw RunFailure(*failure);
  return std::get<Object>(compiled);
}

Object compile(const v1::Source& source, const CompileOptions& options, const Limits& limits) {
  return objectOf(compileAll({{source, options}}, limits).front());
}

}  // namespace tunectl::jit
