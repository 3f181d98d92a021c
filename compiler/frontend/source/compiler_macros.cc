#include "compiler/frontend/source/compiler_macros.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/source/invocation.h"
#include "proto/kernel.pb.h"

namespace tunectl::frontend {
namespace {

using llvm::StringRef;

/// Clang's own definitions come before this line of its predefines, and -D and -U after it.
constexpr StringRef kCommandLine = "# 1 \"<command line>\" 1\n";
constexpr StringRef kCompilerFile = "<compiler>";

bool isInCompilerFile(const clang::SourceManager& sources, clang::SourceLocation place) {
  const clang::PresumedLoc presumed = sources.getPresumedLoc(place);
  return presumed.isValid() && presumed.getFilename() == kCompilerFile;
}

std::map<std::string, std::string> byName(const auto& definitions) {
  std::map<std::string, std::string> named;
  for (const std::string& one : definitions) named[one.substr(0, one.find_first_of(" ("))] = one;
  return named;
}

std::vector<std::string> ownDefinitionsOf(const clang::Preprocessor& preprocessor) {
  return definitionsIn(StringRef(preprocessor.getPredefines()).split(kCommandLine).first);
}

/// Compilers agree on types and differ in how they spell them. Clang's headers define DBL_MAX and
/// its like in terms of these, so they are needed in the user's code too.
bool describesType(StringRef name) {
  constexpr std::array kEndings = {"_MAX__",  "_MIN__", "_EPSILON__", "_TYPE__",
                                   "WIDTH__", "_DIG__", "_SUFFIX__",  "_LOCK_FREE"};
  return std::ranges::any_of(kEndings, [&](StringRef ending) { return name.ends_with(ending); }) ||
         name.contains("_FMT") || name.starts_with("__seg_");
}

/// Keeps two definitions of some macros, and exchanges them wherever the user's code starts or
/// ends.
class Exchange : public clang::PPCallbacks, public clang::CommentHandler {
 public:
  Exchange(clang::Preprocessor& preprocessor, std::vector<clang::IdentifierInfo*> names)
      : preprocessor_(preprocessor), names_(std::move(names)) {}

  void FileChanged(clang::SourceLocation place, FileChangeReason /*reason*/,
                   clang::SrcMgr::CharacteristicKind /*kind*/,
                   clang::FileID /*previous*/) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    if (hidden_.empty()) {
      if (!isInCompilerFile(sources, place)) return;
      for (clang::IdentifierInfo* name : names_)
        hidden_.push_back(preprocessor_.getMacroInfo(name));
    }
    const std::filesystem::path path = sources.getFilename(place).str();
    show(!isInHelpers_ && (sources.isWrittenInMainFile(place) ||
                           !isSystemPath(path.lexically_normal().string())),
         place);
  }

  bool HandleComment(clang::Preprocessor& /*preprocessor*/, clang::SourceRange range) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    if (!sources.isWrittenInMainFile(range.getBegin())) return false;
    const StringRef comment = clang::Lexer::getSourceText(
        clang::CharSourceRange::getCharRange(range), sources, preprocessor_.getLangOpts());
    if (comment.starts_with("/* tunectl ") && comment.ends_with(" helpers */")) {
      isInHelpers_ = comment.starts_with("/* tunectl begin: ");
      show(!isInHelpers_, range.getBegin());
    }
    return false;
  }

 private:
  void show(bool usersMacros, clang::SourceLocation place) {
    if (std::exchange(showsUsers_, usersMacros) == usersMacros) return;
    for (size_t k = 0; k < hidden_.size(); ++k) {
      clang::MacroInfo* next = std::exchange(hidden_[k], preprocessor_.getMacroInfo(names_[k]));
      if (next != nullptr) {
        preprocessor_.appendDefMacroDirective(names_[k], next, place);
      } else if (hidden_[k] != nullptr) {
        preprocessor_.appendMacroDirective(names_[k], new (preprocessor_.getPreprocessorAllocator())
                                                          clang::UndefMacroDirective(place));
      }
    }
  }

  clang::Preprocessor& preprocessor_;
  std::vector<clang::IdentifierInfo*> names_;
  std::vector<clang::MacroInfo*> hidden_;  ///< By name, once Clang's own have been read.
  bool showsUsers_ = true;
  bool isInHelpers_ = false;
};

/// A compiler hands its preprocessor to each of these as soon as it has made one.
class Attachment : public clang::DependencyCollector {
 public:
  explicit Attachment(const v1::Source& source) : source_(source) {}

  void attachToPreprocessor(clang::Preprocessor& preprocessor) override {
    showCompilerMacros(preprocessor, source_);
  }

 private:
  const v1::Source& source_;
};

}  // namespace

std::vector<std::string> definitionsIn(std::string_view text) {
  std::vector<std::string> definitions;
  for (StringRef line : llvm::split(text, '\n')) {
    if (line.consume_front("#define ")) definitions.push_back(line.rtrim().str());
  }
  return definitions;
}

std::vector<std::string> macrosOfClang(const std::vector<std::string>& flags) {
  v1::Source empty;
  empty.mutable_main()->set_path("empty.c");
  FirstError errors;
  std::vector<std::string> definitions;
  preprocess(empty, flags, fileSystemOf(empty), errors.engine(),
             [&](clang::Preprocessor& own) { definitions = ownDefinitionsOf(own); });
  return definitions;
}

bool isBuiltWithOpenMp(const v1::Source& source) {
  return std::ranges::any_of(source.predefined(),
                             [](StringRef macro) { return macro.starts_with("_OPENMP "); }) ||
         std::ranges::any_of(source.flags(), [](StringRef flag) {
           return flag == "-fopenmp" || flag.starts_with("-fopenmp=");
         });
}

void showCompilerMacros(clang::Preprocessor& preprocessor, const v1::Source& source) {
  if (source.predefined().empty()) return;
  std::map<std::string, std::string> own = byName(ownDefinitionsOf(preprocessor));
  std::map<std::string, std::string> users = byName(source.predefined());
  for (const auto& [name, definition] : own) users.try_emplace(name);

  std::vector<clang::IdentifierInfo*> names;
  std::string text = fmt::format("# 1 \"{}\" 1\n", kCompilerFile.str());
  for (const auto& [name, definition] : users) {
    clang::IdentifierInfo* identifier = preprocessor.getIdentifierInfo(name);
    const bool isComputed = identifier->hasMacroDefinition();  // As __FLT_EVAL_METHOD__ is.
    if (isComputed || definition == own[name] || (!own[name].empty() && describesType(name)))
      continue;
    names.push_back(identifier);
    text += fmt::format("#undef {}\n", name);
    if (!definition.empty()) text += fmt::format("#define {}\n", definition);
  }
  text += "# 1 \"<built-in>\" 2\n";
  std::string predefines = preprocessor.getPredefines();
  preprocessor.setPredefines(predefines.insert(predefines.find(kCommandLine), text));

  auto exchange = std::make_unique<Exchange>(preprocessor, std::move(names));
  preprocessor.addCommentHandler(exchange.get());
  preprocessor.addPPCallbacks(std::move(exchange));
}

void showCompilerMacros(clang::CompilerInstance& compiler, const v1::Source& source) {
  compiler.addDependencyCollector(std::make_shared<Attachment>(source));
}

const clang::MacroInfo* withoutCompilerMacros(const clang::Preprocessor& preprocessor,
                                              const clang::IdentifierInfo& name,
                                              const clang::MacroInfo* shown) {
  const clang::SourceManager& sources = preprocessor.getSourceManager();
  if (shown != nullptr && !isInCompilerFile(sources, shown->getDefinitionLoc())) return shown;
  const clang::MacroDirective* directive = preprocessor.getLocalMacroDirectiveHistory(&name);
  const auto isShowing = [&] { return isInCompilerFile(sources, directive->getLocation()); };
  while (directive != nullptr && !isShowing()) directive = directive->getPrevious();
  while (directive != nullptr && isShowing()) directive = directive->getPrevious();
  return directive != nullptr ? directive->getMacroInfo() : nullptr;
}

}  // namespace tunectl::frontend
