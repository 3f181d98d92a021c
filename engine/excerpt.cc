#include "engine/excerpt.h"

#include <clang/AST/Decl.h>
#include <clang/Lex/Lexer.h>

#include "compiler/frontend/facts/program.h"

namespace tunectl::engine {

std::string excerptOf(const ParsedSource& source, const std::string& text,
                      const std::string& function) {
  const frontend::Program& program = source.unit().program();
  const clang::SourceManager& sources = program.sources;
  const clang::CharSourceRange range = clang::Lexer::getAsCharRange(
      sources.getExpansionRange(source.unit().definition(function).getSourceRange()), sources,
      program.context.getLangOpts());
  size_t begin = sources.getFileOffset(range.getBegin());
  size_t end = sources.getFileOffset(range.getEnd());

  std::string helpers;
  for (const splice::MarkedSpan& span : splice::markedSpans(source.file().path(), text)) {
    const size_t length = span.end - span.begin;
    if (span.begin <= begin) begin += length;
    if (span.begin < end) end += length;
    if (span.label == splice::Label{function, splice::Label::Part::Helpers})
      helpers = text.substr(span.begin, length);
  }
  return helpers + text.substr(begin, end - begin) + std::string(splice::lineEnding(text, end));
}

}  // namespace tunectl::engine
