#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace clang {
class CompilerInvocation;
class DiagnosticsEngine;
class Preprocessor;
}  // namespace clang

namespace llvm::vfs {
class FileSystem;
}

namespace tunectl::v1 {
class Source;
}

namespace tunectl::frontend {

using FileSystem = llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem>;

/// Whether an absolute, normalised path belongs to the C library or the compiler, which every
/// machine has of its own.
bool isSystemPath(std::string_view path);

/// The source's own files, in memory, over the system's headers. No other file can be seen.
FileSystem fileSystemOf(const v1::Source& source);

/// What Clang's driver makes of the source's flags and `moreFlags`, which win. Warnings are off.
/// Null after an error, which goes to `diagnostics`. The compiler must be given `files` too.
std::shared_ptr<clang::CompilerInvocation> invocationOf(const v1::Source& source,
                                                        const std::vector<std::string>& moreFlags,
                                                        const FileSystem& files,
                                                        clang::DiagnosticsEngine& diagnostics);

/// Hands `work` a preprocessor that reads from `files` and has not started, unless the driver
/// refuses the flags. `work` must not throw.
void preprocess(const v1::Source& source, std::vector<std::string> moreFlags,
                const FileSystem& files, clang::DiagnosticsEngine& diagnostics,
                llvm::function_ref<void(clang::Preprocessor&)> work);

}  // namespace tunectl::frontend
