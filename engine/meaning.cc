#include "engine/meaning.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/Builtins.h>
#include <clang/Lex/Preprocessor.h>
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/hash.h"
#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/program.h"
#include "compiler/frontend/facts/reach.h"
#include "compiler/frontend/facts/uses.h"
#include "compiler/frontend/source/compiler_macros.h"
#include "compiler/frontend/source/invocation.h"
#include "compiler/frontend/source/preprocessing.h"
#include "compiler/splice/tokens.h"
#include "engine/dialect.h"
#include "engine/parsed_source.h"

namespace tunectl::engine {
namespace {

using frontend::Uses;
using frontend::usesOf;
using splice::Token;

/// Writes out what a function means, as words that cannot run into each other.
class Transcript {
 public:
  explicit Transcript(const frontend::Unit& unit)
      : context_(unit.program().context),
        sources_(unit.program().sources),
        preprocessor_(unit.program().preprocessor),
        record_(unit.program().preprocessing) {}

  std::string of(const clang::FunctionDecl& function) {
    writeDialect();
    reached_ = {&function};
    std::set<const clang::NamedDecl*> seen = {&function};
    if (context_.getLangOpts().CPlusPlus) {
      // The library's templates call the user's functions too, and types are deduced.
      const clang::Stmt* body = function.getBody();
      const frontend::Reach reach = frontend::reachOf(function, {&body, 1});
      std::vector<const clang::NamedDecl*> named = reach.declarations;
      named.insert(named.end(), reach.helpers.begin(), reach.helpers.end());
      for (const clang::NamedDecl* used : named) {
        if (!used->isImplicit() && !used->getParentFunctionOrMethod() &&
            !isSystem(used->getLocation()) && seen.insert(used).second)
          reached_.push_back(used);
      }
    }
    for (size_t next = 0; next < reached_.size(); ++next) {
      const Uses uses = usesOf(*reached_[next]);
      writeDeclaration(*reached_[next], uses);
      noteSensitivity(uses);
      for (const clang::NamedDecl* used : uses.declarations) {
        if (used->isImplicit() || isSystem(used->getLocation())) {
          // Libraries differ in what their own names are.
          if (!context_.getLangOpts().CPlusPlus || !frontend::nameOf(*used).starts_with('_'))
            systemNames_.insert(used->getNameAsString());
        } else if (seen.insert(used).second) {
          reached_.push_back(used);
        }
      }
    }
    // A system macro such as assert shows what it became by what it calls.
    for (const std::string& name : systemNames_) write("system " + name);
    return std::move(text_);
  }

  const std::vector<const clang::NamedDecl*>& reached() const { return reached_; }
  const Sensitivity& sensitivity() const { return sensitivity_; }
  bool hasOpenMpDirective() const { return hasOpenMpDirective_; }

 private:
  void noteSensitivity(const Uses& uses) {
    sensitivity_.toFloatingPoint |= uses.hasFloatingPoint;
    sensitivity_.toDoubleConstants |= uses.hasDoubleConstant;
    sensitivity_.toHalfPrecision |= uses.hasHalfPrecision;
    for (const clang::NamedDecl* used : uses.declarations) {
      const std::string name = used->getNameAsString();
      if (llvm::isa<clang::FunctionDecl>(used) && clang::Builtin::Context::isBuiltinFunc(name))
        sensitivity_.toLibraryCalls.insert(name);
    }
  }

  void write(std::string_view word) { text_ += fmt::format("{}:{}", word.size(), word); }

  bool isSystem(clang::SourceLocation place) const {
    place = sources_.getExpansionLoc(place);
    if (place.isInvalid() || sources_.isWrittenInBuiltinFile(place)) return true;
    const std::filesystem::path path = sources_.getFilename(place).str();
    return !sources_.isWrittenInMainFile(place) &&
           frontend::isSystemPath(path.lexically_normal().string());
  }

  void writeDialect() {
    const clang::LangOptions& language = context_.getLangOpts();
    if (!language.CharIsSigned) write("unsigned char");
    if (language.isSignedOverflowDefined()) write("wrapping overflow");
  }

  void writeDeclaration(const clang::NamedDecl& declaration, const Uses& uses) {
    write("declaration " + (context_.getLangOpts().CPlusPlus ? frontend::writtenNameOf(declaration)
                                                             : declaration.getNameAsString()));
    const clang::CharSourceRange range = sources_.getExpansionRange(declaration.getSourceRange());
    const auto [file, begin] = sources_.getDecomposedLoc(range.getBegin());
    const auto [lastFile, end] = sources_.getDecomposedLoc(
        clang::Lexer::getLocForEndOfToken(range.getEnd(), 0, sources_, context_.getLangOpts()));
    writeText(file, begin, lastFile == file ? end : sources_.getFileIDSize(file));
    for (const clang::FileID included : uses.files) {
      writeText(included, 0, sources_.getFileIDSize(included));
    }
    // Attributes, `#pragma pack` and flags shape a type from outside its own tokens.
    if (const auto* type = llvm::dyn_cast<clang::TypeDecl>(&declaration)) {
      writeLayout(context_.getTypeDeclType(type));
    }
    for (const clang::NamedDecl* member : uses.members) {
      if (const auto* field = llvm::dyn_cast<clang::FieldDecl>(member);
          field && !field->isTemplated()) {
        write(fmt::format("offset {}", context_.getFieldOffset(field)));
      }
    }
  }

  void writeLayout(clang::QualType type) {
    if (type->isDependentType() || type->isUndeducedType() || type->isIncompleteType() ||
        type->isFunctionType() || !type->isConstantSizeType())
      return;
    write(
        fmt::format("size {} aligned {}", context_.getTypeSize(type), context_.getTypeAlign(type)));
  }

  void writeText(clang::FileID file, unsigned begin, unsigned end) {
    const clang::SourceLocation start = sources_.getLocForStartOfFile(file).getLocWithOffset(begin);
    const clang::SourceLocation stop = start.getLocWithOffset(end - begin);
    std::vector<clang::SourceRange> skipped;
    std::ranges::copy_if(record_.skipped, std::back_inserter(skipped), [&](const auto& range) {
      return range.getBegin() < stop && start < range.getEnd();
    });

    int directive = 0;
    std::string previous;
    for (const Token& token :
         splice::codeTokensOf(sources_.getBufferData(file).slice(begin, end))) {
      if (std::exchange(directive, token.directive) != token.directive) write("new line");
      const clang::SourceLocation place = start.getLocWithOffset(static_cast<int>(token.begin));
      if (std::ranges::any_of(skipped,
                              [&](const auto& range) { return range.fullyContains(place); })) {
        write("skipped token");
      } else if (directive != 0 && previous == "pragma" && token.spelling == "omp") {
        hasOpenMpDirective_ = true;
      }
      previous = token.spelling;
      write(token.spelling);
      // Nothing expands the macros of a pragma that this parse ignores.
      if (directive != 0) writeMacroNamed(token.spelling, place);
    }
    for (const frontend::PragmaOperator& pragma : record_.pragmaOperators) {
      if (pragma.outermost < start || stop <= pragma.outermost) continue;
      hasOpenMpDirective_ |= pragma.text.starts_with("omp ");
    }
    for (const frontend::MacroUse& use : record_.macroUses) {
      if (use.outermost < start || stop <= use.outermost) continue;
      const bool isSystemDetail = isSystem(sources_.getSpellingLoc(use.token)) &&
                                  isSystem(use.definition->getDefinitionLoc());
      if (!isSystemDetail) writeMacro(use.name, use.definition);
    }
  }

  void writeMacroNamed(const std::string& name, clang::SourceLocation place) {
    const clang::IdentifierInfo* identifier = preprocessor_.getIdentifierInfo(name);
    const clang::MacroInfo* macro =
        preprocessor_.getMacroDefinitionAtLoc(identifier, place).getMacroInfo();
    // A compiler's macros count by the lines that they skip, so builds that agree share results.
    // _OPENMP counts as a flag's does.
    if (name != "_OPENMP")
      macro = frontend::withoutCompilerMacros(preprocessor_, *identifier, macro);
    if (macro == nullptr || macros_.contains(macro)) return;
    writeMacro(name, macro);
    if (isSystem(macro->getDefinitionLoc())) return;
    for (const clang::Token& token : macro->tokens()) {
      writeMacroNamed(preprocessor_.getSpelling(token), place);
    }
  }

  /// A definition in full the first time, and by its number after that.
  void writeMacro(const std::string& name, const clang::MacroInfo* macro) {
    const auto [known, isNew] = macros_.emplace(macro, macros_.size());
    write(fmt::format("macro {} {}", name, known->second));
    if (!isNew || isSystem(macro->getDefinitionLoc())) return;
    write(fmt::format("parameters {} {}", macro->isFunctionLike(), macro->isVariadic()));
    for (const clang::IdentifierInfo* parameter : macro->params()) write(parameter->getName());
    write("macro body");
    for (const clang::Token& token : macro->tokens()) write(preprocessor_.getSpelling(token));
  }

  const clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  clang::Preprocessor& preprocessor_;
  const frontend::Preprocessing& record_;
  std::map<const clang::MacroInfo*, size_t> macros_;
  std::vector<const clang::NamedDecl*> reached_;
  std::set<std::string> systemNames_;
  Sensitivity sensitivity_;
  bool hasOpenMpDirective_ = false;
  std::string text_;
};

}  // namespace

std::string meaningOf(const ParsedSource& source, const std::string& function, int threads) {
  Transcript transcript(source.unit());
  std::string text = transcript.of(source.unit().definition(function));
  const auto& flags = source.source().flags();
  for (const std::string& flag :
       flagsBearingOn(transcript.sensitivity(), {flags.begin(), flags.end()})) {
    text += "flag " + flag + ' ';
  }
  // Several threads imply OpenMP, and are part of a result's key already.
  if (threads <= 1 && transcript.hasOpenMpDirective() &&
      frontend::isBuiltWithOpenMp(source.source()))
    text += "flag -fopenmp ";
  if (source.isFortran()) text += source.passage(function).reference();
  if (source.xfors() == nullptr) return sha256(text);
  // The translation does not show which values were left open.
  for (const xfor::Xfor& one : source.xfors()->xfors()) {
    if (one.function == function) text += one.spelling;
  }
  return sha256(text);
}

std::set<std::string> namesReachedFrom(const ParsedSource& source, const std::string& function) {
  Transcript transcript(source.unit());
  transcript.of(source.unit().definition(function));
  std::set<std::string> names;
  for (const clang::NamedDecl* one : transcript.reached()) names.insert(one->getNameAsString());
  return names;
}

}  // namespace tunectl::engine
