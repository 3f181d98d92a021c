#pragma once

// The macros that a compiler defines by itself. The user's code must see those of the user's
// compiler, to take the branches that their build takes. The system's headers and tunectl's helpers
// must see Clang's, since they choose extensions by them, and it is Clang that reads them here.

#include <string>
#include <string_view>
#include <vector>

namespace clang {
class CompilerInstance;
class IdentifierInfo;
class MacroInfo;
class Preprocessor;
}  // namespace clang

namespace tunectl::v1 {
class Source;
}

namespace tunectl::frontend {

/// The `#define` lines of a text, each as `Source.predefined` has it.
std::vector<std::string> definitionsIn(std::string_view text);

/// What this Clang defines under these flags; nothing if it refuses them.
std::vector<std::string> macrosOfClang(const std::vector<std::string>& flags);

/// Whether the build obeys the source's OpenMP directives.
bool isBuiltWithOpenMp(const v1::Source& source);

/// Shows `source.predefined()` to the user's code, unless there are none. The preprocessor must not
/// have started, and the source must outlive the compiler's action.
void showCompilerMacros(clang::Preprocessor& preprocessor, const v1::Source& source);
void showCompilerMacros(clang::CompilerInstance& compiler, const v1::Source& source);

/// What `name` would stand for without `showCompilerMacros`, where it stands for `shown` with it.
/// Either may be null.
const clang::MacroInfo* withoutCompilerMacros(const clang::Preprocessor& preprocessor,
                                              const clang::IdentifierInfo& name,
                                              const clang::MacroInfo* shown);

}  // namespace tunectl::frontend
