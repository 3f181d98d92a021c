#include "compiler/harness/size_sources.h"

#include <clang/AST/ASTContext.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

#include "compiler/frontend/source/diagnostics.h"

namespace tunectl::harness {
namespace {

void parseComment(llvm::StringRef text, clang::SourceLocation start, bool isOwn,
                  const clang::SourceManager& sources, std::vector<CommentedSize>& sizes) {
  static const llvm::Regex clause("size[[:space:]]*\\(([^)]*)(\\)?)");
  const auto placeOf = [&](llvm::StringRef part) {
    const auto offset = static_cast<int>(part.data() - text.data());
    return frontend::locate(sources, start.getLocWithOffset(offset));
  };
  llvm::StringRef rest = text.ltrim("/*!< \t\r\n");
  if (!rest.consume_front("tune:")) return;
  llvm::SmallVector<llvm::StringRef> groups;
  for (; clause.match(rest, &groups); rest = rest.drop_front(groups[0].end() - rest.begin())) {
    llvm::SmallVector<llvm::StringRef> items;
    groups[1].split(items, ',');
    for (const llvm::StringRef item : items) {
      const auto [name, number] = item.split('=');
      int64_t value = 0;
      if (groups[2].empty() || name.trim().empty() || number.trim().getAsInteger(10, value)) {
        throw InputError({placeOf(item.ltrim()), "expected NAME=INTEGER in this comment",
                          "write it as // tune: size(n=2000, steps=50)"});
      }
      sizes.push_back({name.trim().str(), value, placeOf(name.trim()), isOwn});
    }
  }
}

}  // namespace

std::vector<CommentedSize> commentedSizes(const clang::FunctionDecl& function) {
  const clang::ASTContext& context = function.getASTContext();
  const clang::SourceManager& sources = context.getSourceManager();
  const clang::FileID file = sources.getMainFileID();
  const auto offsetOf = [&](clang::SourceLocation place) {
    return sources.getFileOffset(sources.getExpansionLoc(place));
  };
  const unsigned ownEnd = offsetOf(function.getEndLoc());
  unsigned ownBegin = 0;
  unsigned preambleEnd = ownEnd;
  for (const clang::Decl* decl : context.getTranslationUnitDecl()->decls()) {
    if (decl == &function) break;
    const auto* other = llvm::dyn_cast<clang::FunctionDecl>(decl);
    if (other && other->doesThisDeclarationHaveABody() &&
        sources.isWrittenInMainFile(sources.getExpansionLoc(other->getLocation()))) {
      ownBegin = offsetOf(other->getEndLoc());
      preambleEnd = std::min(preambleEnd, offsetOf(other->getBeginLoc()));
    }
  }

  std::vector<CommentedSize> own;
  std::vector<CommentedSize> preamble;
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, context.getLangOpts());
  lexer.SetCommentRetentionState(true);
  clang::Token token;
  while (!lexer.LexFromRawLexer(token) && offsetOf(token.getLocation()) < ownEnd) {
    const unsigned offset = offsetOf(token.getLocation());
    if (!token.is(clang::tok::comment) || (offset < ownBegin && offset >= preambleEnd)) continue;
    parseComment(sources.getBufferData(file).substr(offset, token.getLength()), token.getLocation(),
                 offset >= ownBegin, sources, offset >= ownBegin ? own : preamble);
  }
  llvm::append_range(own, preamble);
  return own;
}

}  // namespace tunectl::harness
