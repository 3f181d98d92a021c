#include "compiler/frontend/source/parse.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/thread.h>

#include <algorithm>
#include <exception>

#include "compiler/frontend/source/compiler_macros.h"
#include "compiler/frontend/source/invocation.h"
#include "proto/kernel.pb.h"

namespace tunectl::frontend {
namespace {

class RecordingParse : public clang::SyntaxOnlyAction {
 public:
  RecordingParse(const v1::Source& source, Preprocessing& record)
      : source_(source), record_(record) {}

 private:
  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    showCompilerMacros(compiler.getPreprocessor(), source_);
    recordPreprocessing(compiler.getPreprocessor(), record_);
    return true;
  }

  const v1::Source& source_;
  Preprocessing& record_;
};

}  // namespace

Parse::Parse(const v1::Source& source) {
  std::vector<std::string> flags = {"-fno-openmp", "-fno-openmp-simd", "-fno-spell-checking"};
  // Nothing is then folded that would round.
  if (std::ranges::count(source.flags(), "-frounding-math") > 0)
    flags.emplace_back("-frounding-math");
  if (source.predefined().empty() && isBuiltWithOpenMp(source)) {
    flags.emplace_back("-D_OPENMP=201511");  // From 5.0 on, omp.h needs its directives obeyed.
  }
  const FileSystem files = fileSystemOf(source);
  const auto invocation = invocationOf(source, flags, files, errors.engine());
  errors.raise();
  if (!invocation) throw InputError("the compiler's flags do not describe one C file");

  ast = clang::ASTUnit::create(invocation, &errors.engine(), clang::CaptureDiagsKind::None,
                               /*UserFilesAreVolatile=*/false);
  ast->getFileManager().setVirtualFileSystem(files);
  RecordingParse action(source, preprocessing);
  bool parsed = false;
  runOnDeepStack([&] {
    parsed = clang::ASTUnit::LoadFromCompilerInvocationAction(
                 invocation, std::make_shared<clang::PCHContainerOperations>(), &errors.engine(),
                 &action, ast.get()) != nullptr;
  });
  errors.raise();
  if (!parsed) throw InternalError("Clang failed without a diagnostic");
}

void runOnDeepStack(const std::function<void()>& work) {
  constexpr unsigned kStackBytes = 256U << 20;
  std::exception_ptr thrown;
  llvm::thread(std::optional(kStackBytes), [&] {
    try {
      work();
    } catch (...) {
      thrown = std::current_exception();
    }
  }).join();
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace tunectl::frontend
