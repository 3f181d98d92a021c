#pragma once

#include <clang/Basic/Diagnostic.h>
#include <clang/Basic/SourceManager.h>

#include <optional>

#include "base/error.h"

namespace tunectl::frontend {

/// Where the user wrote it: for a token of a macro's body, the place where the macro is used.
Location locate(const clang::SourceManager& sources, clang::SourceLocation place);

/// Keeps Clang's first error, and prints nothing.
class FirstError : public clang::DiagnosticConsumer {
 public:
  FirstError();
  clang::DiagnosticsEngine& engine() const { return *engine_; }
  /// Throws InputError if there was an error.
  void raise() const;

 private:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override;

  llvm::IntrusiveRefCntPtr<clang::DiagnosticsEngine> engine_;
  std::optional<Diagnostic> error_;
};

}  // namespace tunectl::frontend
