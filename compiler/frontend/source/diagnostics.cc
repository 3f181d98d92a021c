#include "compiler/frontend/source/diagnostics.h"

#include <clang/Basic/DiagnosticLex.h>

#include "base/byte_order_mark.h"

namespace tunectl::frontend {

Location locate(const clang::SourceManager& sources, clang::SourceLocation place) {
  constexpr size_t kLongestLineShown = 400;
  if (place.isInvalid()) return {};
  place = sources.getFileLoc(place);
  const auto [file, offset] = sources.getDecomposedLoc(place);
  const llvm::StringRef text = sources.getBufferData(file);
  size_t start = offset - (sources.getColumnNumber(file, offset) - 1);
  if (start == 0) start = byteOrderMarkLength(text.substr(0, offset));
  const llvm::StringRef line = text.slice(start, text.find_first_of("\r\n", start));
  // A translated xfor says with #line where in the same file its parts were written.
  const clang::PresumedLoc presumed = sources.getPresumedLoc(place);
  const bool isRenumbered =
      presumed.isValid() && sources.getBufferName(place) == presumed.getFilename();
  return {.file = sources.getBufferName(place).str(),
          .line = static_cast<int>(isRenumbered ? presumed.getLine()
                                                : sources.getLineNumber(file, offset)),
          .column = static_cast<int>(offset - start + 1),
          .sourceLine = line.size() <= kLongestLineShown ? line.str() : ""};
}

FirstError::FirstError()
    : engine_(new clang::DiagnosticsEngine(new clang::DiagnosticIDs, new clang::DiagnosticOptions,
                                           this, /*ShouldOwnClient=*/false)) {}

void FirstError::raise() const {
  if (error_) throw InputError(*error_);
}

void FirstError::HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                                  const clang::Diagnostic& diagnostic) {
  DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
  if (level < clang::DiagnosticsEngine::Error || error_) return;
  llvm::SmallString<128> cause;
  diagnostic.FormatDiagnostic(cause);
  error_ = Diagnostic{.cause = cause.str().str()};
  if (diagnostic.hasSourceManager()) {
    error_->location = locate(diagnostic.getSourceManager(), diagnostic.getLocation());
  }
  if (diagnostic.getID() == clang::diag::err_pp_file_not_found) {
    error_->remedy = "name its folder with -I, or the build folder with -p";
  }
}

}  // namespace tunectl::frontend
