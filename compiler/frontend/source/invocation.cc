#include "compiler/frontend/source/invocation.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <filesystem>

#include "base/bundle.h"
#include "base/language.h"
#include "proto/kernel.pb.h"

namespace tunectl::frontend {
namespace {

constexpr const char* kLibcxxHeaders = TUNECTL_LIBCXX_HEADERS;

struct SystemHeaders {
  std::string clangResources = TUNECTL_CLANG_RESOURCE_DIR;
  std::string spareLibc;  ///< Empty where the system has its own, which the user's builds will see.
};

const SystemHeaders& systemHeaders() {
  static const SystemHeaders headers = []() -> SystemHeaders {
    const auto& bundle = bundleFolder();
    if (!bundle) return {};
    const bool hasLibc = std::filesystem::exists("/usr/include/stdio.h");
    return {*bundle / "clang", hasLibc ? "" : *bundle / "include"};
  }();
  return headers;
}

class SystemHeadersOnly : public llvm::vfs::ProxyFileSystem {
 public:
  SystemHeadersOnly() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    if (!isVisible(path)) return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::status(resolved(path));
  }

  bool exists(const llvm::Twine& path) override { return static_cast<bool>(status(path)); }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    if (!isVisible(path)) return std::make_error_code(std::errc::no_such_file_or_directory);
    return ProxyFileSystem::openFileForRead(resolved(path));
  }

  // The source's folder need not exist here, and the process's own must not change.
  std::error_code setCurrentWorkingDirectory(const llvm::Twine& path) override {
    directory_ = path.str();
    return {};
  }

  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override { return directory_; }

 private:
  /// The system's own paths stay as they are, since a `..` in them may follow a symbolic link.
  std::string resolved(const llvm::Twine& path) const {
    const std::filesystem::path given = path.str();
    return given.is_absolute() ? given : (directory_ / given).lexically_normal();
  }

  bool isVisible(const llvm::Twine& path) const {
    const std::string place = std::filesystem::path(resolved(path)).lexically_normal();
    // The driver passes through these on its way to GCC's C++ library.
    return isSystemPath(place) || place == "/usr" || place == "/usr/lib";
  }

  std::string directory_ = "/";
};

/// Trials compute as C says, on this machine, whatever liberties the user's compiler has.
bool isForUsersCompiler(llvm::StringRef flag) {
  return flag.starts_with("-m") || flag.starts_with("-fexcess-precision=") ||
         (flag.starts_with("-f") && !flag.starts_with("-fno-builtin") &&
          (flag.contains("math") || flag.ends_with("signed-zeros")));
}

}  // namespace

bool isSystemPath(std::string_view path) {
  const auto isIn = [&](std::string_view folder) {
    return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
  };
  const SystemHeaders& headers = systemHeaders();
  return isIn("/usr/include") || isIn("/usr/lib/gcc") || isIn(kLibcxxHeaders) ||
         isIn(headers.clangResources) || (!headers.spareLibc.empty() && isIn(headers.spareLibc));
}

FileSystem fileSystemOf(const v1::Source& source) {
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(new SystemHeadersOnly());
  files->pushOverlay(memory);
  files->setCurrentWorkingDirectory(source.directory().empty() ? "/" : source.directory());
  const auto add = [&](const v1::SourceFile& file) {
    memory->addFile(file.path(), 0, llvm::MemoryBuffer::getMemBufferCopy(file.text(), file.path()));
  };
  add(source.main());
  std::ranges::for_each(source.headers(), add);
  return files;
}

std::shared_ptr<clang::CompilerInvocation> invocationOf(const v1::Source& source,
                                                        const std::vector<std::string>& moreFlags,
                                                        const FileSystem& files,
                                                        clang::DiagnosticsEngine& diagnostics) {
  const SystemHeaders& headers = systemHeaders();
  // Unlike -w, -Wno-everything also admits the old C that gcc only warns about.
  std::vector<std::string> arguments = {
      "clang", "-resource-dir", headers.clangResources, "-Wno-everything",
      areFlagsOfCpp(source.flags()) || areFlagsOfCpp(moreFlags) ? "-xc++" : "-xc"};
  if (arguments.back() == "-xc++") arguments.emplace_back("--gcc-toolchain=/usr");
  // The driver would look for these beside its own program.
  if (usesLibcxx(source.flags()))
    arguments.insert(arguments.end(), {"-stdlib++-isystem", kLibcxxHeaders});
  if (!headers.spareLibc.empty()) arguments.push_back("-idirafter" + headers.spareLibc);
  for (const std::string& flag : source.flags()) {
    if (flag == "-fsingle-precision-constant") {
      arguments.insert(arguments.end(), {"-Xclang", "-cl-single-precision-constant"});
    } else if (!isForUsersCompiler(flag)) {
      arguments.push_back(flag);
    }
  }
  llvm::append_range(arguments, moreFlags);
  const std::string& path = source.main().path();
  arguments.push_back(path.starts_with('-') || path.starts_with('@') ? "./" + path : path);
  const auto words = llvm::to_vector(llvm::map_range(arguments, std::mem_fn(&std::string::c_str)));

  clang::CreateInvocationOptions options;
  options.Diags = &diagnostics;
  options.VFS = files;
  std::shared_ptr<clang::CompilerInvocation> invocation = clang::createInvocation(words, options);
  if (!invocation || diagnostics.hasErrorOccurred()) return nullptr;
  // The driver reads C_INCLUDE_PATH. The flags have those folders, as part of the source.
  std::erase_if(invocation->getHeaderSearchOpts().UserEntries, [](const auto& folder) {
    return folder.Group == clang::frontend::CSystem || folder.Group == clang::frontend::CXXSystem;
  });
  invocation->getFrontendOpts().DisableFree = false;
  invocation->getCodeGenOpts().DisableFree = false;
  invocation->getDiagnosticOpts().ShowCarets = false;  // Or Clang prints a count of errors.
  return invocation;
}

void preprocess(const v1::Source& source, std::vector<std::string> moreFlags,
                const FileSystem& files, clang::DiagnosticsEngine& diagnostics,
                llvm::function_ref<void(clang::Preprocessor&)> work) {
  struct Action : clang::PreprocessorFrontendAction {
    void ExecuteAction() override { work(getCompilerInstance().getPreprocessor()); }
    llvm::function_ref<void(clang::Preprocessor&)> work;
  };
  moreFlags.emplace_back("-fsyntax-only");
  // The driver reads files of its own, which are no part of the source.
  const auto invocation = invocationOf(source, moreFlags, fileSystemOf(source), diagnostics);
  if (!invocation) return;
  clang::CompilerInstance compiler;
  compiler.setInvocation(invocation);
  compiler.setDiagnostics(&diagnostics);
  compiler.createFileManager(files);
  Action action;
  action.work = work;
  compiler.ExecuteAction(action);
}

}  // namespace tunectl::frontend
