#include "compiler/frontend/source/preprocessing.h"

#include <clang/Lex/PPCallbacks.h>
#include <clang/Lex/Preprocessor.h>

#include <functional>
#include <utility>

namespace tunectl::frontend {
namespace {

class Listener : public clang::PPCallbacks {
 public:
  Listener(clang::Preprocessor& preprocessor, Preprocessing& record)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), record_(record) {}

  void FileChanged(clang::SourceLocation place, FileChangeReason reason,
                   clang::SrcMgr::CharacteristicKind kind, clang::FileID /*previous*/) override {
    const clang::FileID file = sources_.getFileID(place);
    if (reason == EnterFile && kind == clang::SrcMgr::C_User &&
        sources_.getFileEntryRefForID(file)) {
      record_.files.push_back(file);
    }
  }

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

  /// One that the parser gets.
  void read(const clang::Token& token) {
    if (token.isAnnotation()) return;
    readAttribute(token);
    const clang::SourceLocation place = token.getLocation();
    if (place.isMacroID()) record_.productive.insert(sources_.getExpansionLoc(place));
  }

 private:
  void readAttribute(const clang::Token& token) {
    namespace tok = clang::tok;
    constexpr int kDepthOfNames = 2;  // Both `__attribute__((` and `[[` open two brackets.
    const tok::TokenKind previous = std::exchange(previous_, token.getKind());
    if (depth_ == 0) {
      if (previous == tok::kw___attribute && token.is(tok::l_paren)) depth_ = 1;
      if (previous == tok::l_square && token.is(tok::l_square)) depth_ = kDepthOfNames;
    } else if (token.isOneOf(tok::l_paren, tok::l_square)) {
      ++depth_;
    } else if (token.isOneOf(tok::r_paren, tok::r_square)) {
      --depth_;
    } else if (depth_ > kDepthOfNames) {
      if (current_) current_->arguments += preprocessor_.getSpelling(token) + ' ';
    } else {
      current_ = token.is(tok::identifier) ? add(token) : nullptr;
    }
  }

  WrittenAttribute* add(const clang::Token& name) {
    const clang::SourceLocation place = sources_.getExpansionLoc(name.getLocation());
    if (sources_.isInSystemHeader(place)) return nullptr;
    WrittenAttribute attribute{plainAttributeName(name.getIdentifierInfo()->getName()).str(), "",
                               place};
    return &record_.attributes.emplace(place, std::move(attribute))->second;
  }

  const clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  Preprocessing& record_;
  clang::tok::TokenKind previous_ = clang::tok::unknown;
  int depth_ = 0;
  WrittenAttribute* current_ = nullptr;
};

}  // namespace

llvm::StringRef plainAttributeName(llvm::StringRef name) {
  const bool isWrapped = name.size() > 4 && name.starts_with("__") && name.ends_with("__");
  return isWrapped ? name.drop_front(2).drop_back(2) : name;
}

void recordPreprocessing(clang::Preprocessor& preprocessor, Preprocessing& record) {
  auto listener = std::make_unique<Listener>(preprocessor, record);
  preprocessor.setTokenWatcher(std::bind_front(&Listener::read, listener.get()));
  preprocessor.addPPCallbacks(std::move(listener));
}

}  // namespace tunectl::frontend
