#include "compiler/harness/insertions.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <algorithm>
#include <map>

namespace tunectl::harness {

size_t Inserter::offsetOf(clang::SourceLocation place) const {
  return function_.getASTContext().getSourceManager().getDecomposedExpansionLoc(place).second;
}

bool Inserter::isInRegion(clang::SourceLocation place) const {
  return std::ranges::any_of(
      sites(), [&](const host::CallSite& site) { return site.holds(offsetOf(place)); });
}

bool Inserter::holdsRegion(const clang::Stmt* stmt) const {
  return stmt != nullptr && std::ranges::any_of(sites(), [&](const host::CallSite& site) {
           return offsetOf(stmt->getBeginLoc()) < site.end &&
                  site.begin <= offsetOf(stmt->getEndLoc());
         });
}

void Inserter::wrap(clang::SourceRange tokens, const std::string& before,
                    const std::string& after) {
  const clang::ASTContext& context = function_.getASTContext();
  const clang::SourceManager& sources = context.getSourceManager();
  const clang::CharSourceRange range = clang::Lexer::makeFileCharRange(
      clang::CharSourceRange::getTokenRange(tokens), sources, context.getLangOpts());
  if (range.isInvalid() || !sources.isWrittenInMainFile(range.getBegin()) ||
      isInRegion(range.getBegin())) {
    return;
  }
  const size_t begin = offsetOf(range.getBegin());
  const size_t end = offsetOf(range.getEnd());
  if (!wrapped_.emplace(begin, end, before + after).second) return;
  if (!before.empty()) openings_.push_back({begin, before});
  if (!after.empty()) closings_.push_back({end, after});
}

void Inserter::insertBefore(clang::SourceLocation token, const std::string& text) {
  wrap(function_.getASTContext().getSourceManager().getExpansionRange(token).getAsRange(), text,
       "");
}

/// Outer expressions are wrapped first, so they open first and close last.
std::vector<Insertion> Inserter::insertions() const {
  std::map<size_t, std::string> texts;
  for (const auto& [offset, text] : closings_) texts[offset].insert(0, text);
  for (const auto& [offset, text] : openings_) texts[offset] += text;
  std::vector<Insertion> all;
  for (const auto& [offset, text] : texts) all.push_back({offset, text});
  return all;
}

}  // namespace tunectl::harness
