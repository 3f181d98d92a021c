#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace clang {
class CompilerInvocation;
class DiagnosticsEngine;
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

/// A command line for Clang's driver, from the program's name to the main file. Warnings are off.
std::vector<std::string> argumentsOf(const v1::Source& source);

/// What the driver makes of `argumentsOf(source)` and `moreFlags`, which win. Null after an error,
/// which goes to `diagnostics`. The compiler that runs it must be given `files` too.
std::shared_ptr<clang::CompilerInvocation> invocationOf(const v1::Source& source,
                                                        const std::vector<std::string>& moreFlags,
                                                        const FileSystem& files,
                                                        clang::DiagnosticsEngine& diagnostics);

}  // namespace tunectl::frontend
