// Finds the files that a source needs, by preprocessing it.

#include "compiler/frontend/source/gather.h"

#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <filesystem>
#include <map>

#include "compiler/frontend/source/compiler_macros.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/frontend/source/invocation.h"

namespace tunectl::frontend {
namespace {

std::string normalPath(const std::string& path) {
  return std::filesystem::absolute(path).lexically_normal().string();
}

void requireKnownLanguage(const std::string& path) {
  if (!llvm::StringRef(path).ends_with_insensitive(".cu")) return;
  throw InputError({{path},
                    "CUDA is not supported: tunectl reads C, C++ and Fortran",
                    "move the loop nest into a function in a C or C++ file, and call that"});
}

/// The real files, with a copy kept of each one read that is not the system's.
class Recorder : public llvm::vfs::ProxyFileSystem {
 public:
  Recorder() : ProxyFileSystem(llvm::vfs::getRealFileSystem()) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    llvm::ErrorOr<llvm::vfs::Status> found = ProxyFileSystem::status(path);
    if (!found && !isSystemPath(normalPath(path.str()))) absent.insert(path.str());
    return found;
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>> openFileForRead(
      const llvm::Twine& path) override {
    const std::string normal = normalPath(path.str());
    const llvm::ErrorOr<llvm::vfs::Status> found = status(path);
    if (!found) return found.getError();
    if (found->isDirectory()) return std::make_error_code(std::errc::is_a_directory);
    if (!found->isRegularFile()) return std::make_error_code(std::errc::not_supported);
    if (isSystemPath(normal)) {
      ofTheSystem.insert(normal);
    } else if (!headers.contains(normal)) {
      bytes_ += found->getSize();
      if (bytes_ > kMaxSourceBytes) return std::make_error_code(std::errc::file_too_large);
      const auto buffer = getUnderlyingFS().getBufferForFile(path);
      if (!buffer) return buffer.getError();
      headers[normal] = (*buffer)->getBuffer().str();
    }
    return ProxyFileSystem::openFileForRead(path);
  }

  bool overflowed() const { return bytes_ > kMaxSourceBytes; }

  std::map<std::string, std::string> headers;
  std::set<std::string> absent;
  std::set<std::string> ofTheSystem;

 private:
  size_t bytes_ = 0;
};

/// How deep statements nest, judged from tokens. Clang's time grows with the square of that.
class NestingGauge {
 public:
  size_t depthAfter(const clang::Token& token) {
    namespace tok = clang::tok;
    if (std::exchange(statementEnded_, false) && token.isNot(tok::kw_else))
      depth_ = blocks_.empty() ? 0 : blocks_.back() + 1;
    if (token.isOneOf(tok::kw_if, tok::kw_for, tok::kw_while, tok::kw_do, tok::kw_switch)) ++depth_;
    if (token.is(tok::l_brace)) blocks_.push_back(depth_++);
    if (token.is(tok::r_brace) && !blocks_.empty()) {
      depth_ = blocks_.back();
      blocks_.pop_back();
    }
    parentheses_ += (token.is(tok::l_paren) ? 1 : 0) - (token.is(tok::r_paren) ? 1 : 0);
    statementEnded_ = token.is(tok::r_brace) || (token.is(tok::semi) && parentheses_ <= 0);
    return depth_;
  }

 private:
  std::vector<size_t> blocks_;  ///< The depth before each open brace.
  size_t depth_ = 0;
  int parentheses_ = 0;
  bool statementEnded_ = false;
};

/// Stops at input that would exhaust the parser's time or stack.
void preprocessWithinLimits(const v1::Source& source, const std::vector<std::string>& flags,
                            const FileSystem& files, FirstError& errors) {
  std::optional<Diagnostic> excess;
  preprocess(source, flags, files, errors.engine(), [&](clang::Preprocessor& preprocessor) {
    showCompilerMacros(preprocessor, source);
    preprocessor.IgnorePragmas();
    preprocessor.EnterMainSourceFile();
    clang::Token token;
    const auto limit = [&](size_t count, size_t most, fmt::format_string<size_t&> cause) {
      if (count <= most) return;
      excess = {locate(preprocessor.getSourceManager(), token.getLocation()),
                fmt::format(cause, most), "split it"};
    };
    NestingGauge nesting;
    size_t total = 0;
    size_t run = 0;
    do {
      preprocessor.Lex(token);
      run = token.isOneOf(clang::tok::semi, clang::tok::comma, clang::tok::l_brace) ? 0 : run + 1;
      limit(++total, kMaxTokens, "the file expands to more than the limit of {} tokens");
      limit(run, kMaxStatementTokens, "this expression is longer than the limit of {} tokens");
      limit(nesting.depthAfter(token), kMaxParsedDepth,
            "statements nest deeper here than the limit of {}");
    } while (!excess && token.isNot(clang::tok::eof));
  });
  if (excess) throw InputError(*excess);
}

}  // namespace

Gathered gather(const std::string& path, const std::string& text,
                const std::vector<std::string>& flags, const std::vector<std::string>& predefined) {
  requireKnownLanguage(path);
  const auto refuseSize = [&](const std::string& cause) {
    throw InputError({{path}, cause, "move the function to tune into a file of its own"});
  };
  if (text.size() > kMaxFileBytes) {
    refuseSize(fmt::format("the file has {} bytes, more than the limit of {} MiB", text.size(),
                           kMaxFileBytes >> 20));
  }
  v1::Source source;
  source.mutable_main()->set_path(path);
  source.mutable_main()->set_text(text);
  source.set_directory(std::filesystem::current_path().string());
  for (const std::string& flag : flags) source.add_flags(flag);
  for (const std::string& macro : predefined) source.add_predefined(macro);

  const auto recorder = llvm::makeIntrusiveRefCnt<Recorder>();
  const auto mainFile = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(recorder);
  files->pushOverlay(mainFile);
  mainFile->addFile(path, 0, llvm::MemoryBuffer::getMemBufferCopy(text, path));

  FirstError errors;
  preprocessWithinLimits(source, {}, files, errors);
  if (recorder->overflowed()) {
    refuseSize(
        fmt::format("its headers come to more than the limit of {} MiB", kMaxSourceBytes >> 20));
  }
  errors.raise();

  // A comparison may be built with OpenMP or without, whatever the flags say.
  const auto testsOpenMp = [](llvm::StringRef code) { return code.contains("_OPENMP"); };
  if (testsOpenMp(text) || llvm::any_of(llvm::make_second_range(recorder->headers), testsOpenMp)) {
    for (const char* flag : {"-D_OPENMP=201511", "-U_OPENMP"}) {
      FirstError ignored;
      preprocessWithinLimits(source, {flag}, files, ignored);
    }
  }

  for (auto& [name, content] : recorder->headers) {
    v1::SourceFile& header = *source.add_headers();
    header.set_path(name);
    header.set_text(std::move(content));
  }
  return {std::move(source), std::move(recorder->absent), std::move(recorder->ofTheSystem)};
}

}  // namespace tunectl::frontend
