#include "compiler/frontend/preprocessing.h"

#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

namespace tunectl::frontend {
namespace {

class Listener : public clang::PPCallbacks {
 public:
  Listener(clang::Preprocessor& preprocessor, Preprocessing& record)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), record_(record) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    const clang::SourceLocation outermost = sources_.getExpansionLoc(name.getLocation());
    if (preprocessor_.isParsingIfOrElifDirective() || sources_.isInSystemHeader(outermost)) return;
    record_.macroUses.push_back({name.getIdentifierInfo()->getName().str(),
                                 definition.getMacroInfo(), name.getLocation(), outermost});
  }

  void PragmaDirective(clang::SourceLocation place, clang::PragmaIntroducerKind kind) override {
    if (kind != clang::PIK__Pragma) return;
    // The operator's string has just become the current lexer's buffer.
    const auto* lexer = static_cast<const clang::Lexer*>(preprocessor_.getCurrentLexer());
    const llvm::StringRef rest = lexer->getBufferLocation();
    record_.pragmaOperators.push_back(
        {rest.split('\n').first.trim().str(), sources_.getExpansionLoc(place)});
  }

  void SourceRangeSkipped(clang::SourceRange range, clang::SourceLocation /*endif*/) override {
    if (!sources_.isInSystemHeader(range.getBegin())) record_.skipped.push_back(range);
  }

  void If(clang::SourceLocation place, clang::SourceRange /*condition*/,
          ConditionValueKind value) override {
    if (value != CVK_NotEvaluated) record_.outcomes[place] = value == CVK_True;
  }

  void Elif(clang::SourceLocation place, clang::SourceRange condition, ConditionValueKind value,
            clang::SourceLocation /*opening*/) override {
    If(place, condition, value);
  }

  void Ifdef(clang::SourceLocation place, const clang::Token& /*name*/,
             const clang::MacroDefinition& definition) override {
    record_.outcomes[place] = static_cast<bool>(definition);
  }

  void Ifndef(clang::SourceLocation place, const clang::Token& /*name*/,
              const clang::MacroDefinition& definition) override {
    record_.outcomes[place] = !definition;
  }

 private:
  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Preprocessing& record_;
};

}  // namespace

void recordPreprocessing(clang::Preprocessor& preprocessor, Preprocessing& record) {
  preprocessor.addPPCallbacks(std::make_unique<Listener>(preprocessor, record));
  preprocessor.setTokenWatcher([&](const clang::Token& token) {
    if (token.isAnnotation() || token.getLocation().isFileID()) return;
    record.productive.insert(preprocessor.getSourceManager().getExpansionLoc(token.getLocation()));
  });
}

}  // namespace tunectl::frontend
