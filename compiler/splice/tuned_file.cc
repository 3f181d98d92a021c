#include "compiler/splice/tuned_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/byte_order_mark.h"
#include "compiler/splice/marks.h"
#include "compiler/splice/tokens.h"

namespace tunectl::splice {
namespace {

std::string without(const std::string& text, const std::vector<MarkedSpan>& spans) {
  std::string rest;
  size_t from = 0;
  for (const MarkedSpan& span : spans) {
    rest.append(text, from, span.begin - from);
    from = span.end;
  }
  return rest.append(text, from);
}

std::string commentsOf(const Provenance& provenance) {
  std::string lines;
  if (!provenance.recipe.empty()) lines += commentOf("recipe: " + provenance.recipe) + '\n';
  if (!provenance.command.empty()) lines += commentOf("command: " + provenance.command) + '\n';
  if (!provenance.basis.empty()) lines += commentOf("basis: " + provenance.basis) + '\n';
  return lines +
         "/* Generated from the loops below. An edit of them here has no effect on it. */\n";
}

/// With a `#line` wherever one may stand, so that all of the code counts as that line.
std::string pinnedTo(int line, const std::string& code) {
  std::string text;
  size_t from = 0;
  int parentheses = 0;  // A macro's arguments may hold no directive.
  int directive = 0;
  for (const Token& token : tokensOf(code)) {
    const std::string_view gap = std::string_view(code).substr(from, token.begin - from);
    const size_t lineBreak = gap.find_last_of("\r\n");
    const bool continues = token.directive != 0 && token.directive == directive;
    const bool isPinned = lineBreak != std::string::npos && !continues && parentheses == 0;
    const size_t indent = isPinned ? lineBreak + 1 : 0;
    text += gap.substr(0, indent);
    if (isPinned) text += fmt::format("#line {}\n", line);
    text.append(code, from + indent, token.end - from - indent);
    from = token.end;
    directive = token.directive;
    if (directive == 0) parentheses += int{token.spelling == "("} - int{token.spelling == ")"};
  }
  return text.append(code, from);
}

}  // namespace

TunedFile::AsRead::AsRead(std::string filePath, std::string fileText, bool isC)
    : path(std::move(filePath)),
      text(std::move(fileText)),
      spans(isC ? markedSpans(path, text) : std::vector<MarkedSpan>()),
      original(without(text, spans)),
      textLines(text),
      originalLines(original) {}

TunedFile::TunedFile(std::string path, std::string text)
    : asRead_(std::make_shared<const AsRead>(std::move(path), std::move(text))) {
  size_t added = 0;
  for (const auto& [label, begin, end] : asRead_->spans) {
    additions_.emplace(begin - added, Addition{label, textAsRead().substr(begin, end - begin)});
    added += end - begin;
  }
}

std::string TunedFile::text() const {
  std::string text;
  size_t from = 0;
  for (const auto& [offset, addition] : additions_) {
    text.append(original(), from, offset - from).append(addition.text);
    from = offset;
  }
  return text.append(original(), from);
}

std::string TunedFile::textKeepingLines(const std::string& quotedPath) const {
  std::string text;
  size_t from = byteOrderMarkLength(original());
  const auto lineAt = [&](size_t offset) {
    return placeAsRead(asRead_->originalLines.locate(path(), offset)).line;
  };
  const auto copyUpTo = [&](size_t end) {
    text += "\n#line " + std::to_string(lineAt(from)) + ' ' + quotedPath + '\n';
    text.append(original(), from, end - from);
    from = end;
  };
  for (const auto& [offset, addition] : additions_) {
    copyUpTo(offset);
    // Else coverage and profiles would name lines that the user's file does not have.
    text += pinnedTo(lineAt(offset), addition.text);
  }
  copyUpTo(original().size());
  return text;
}

std::set<std::string> TunedFile::tunedFunctions() const {
  std::set<std::string> functions;
  for (const auto& [offset, addition] : additions_) {
    if (addition.label.part != Label::Part::Origin) functions.insert(addition.label.function);
  }
  return functions;
}

bool TunedFile::restsOn(const std::string& function, const std::string& basis) const {
  const auto agrees = [&](const auto& entry) {
    const auto& [label, text] = entry.second;
    return label.function != function || label.part != Label::Part::Guard ||
           text.find(basis) != std::string::npos;
  };
  return std::ranges::all_of(additions_, agrees);
}

void TunedFile::untune(const std::string& function) {
  std::erase_if(additions_,
                [&](const auto& entry) { return entry.second.label.function == function; });
  if (tunedFunctions().empty()) additions_.clear();
}

void TunedFile::addHead() {
  const auto isHead = [](const auto& entry) {
    return entry.second.label.part == Label::Part::Origin;
  };
  std::erase_if(additions_, isHead);
  if (additions_.empty()) return;

  const Label label = {"", Label::Part::Origin};
  const auto old = std::ranges::find(asRead_->spans, label, &MarkedSpan::label);
  std::string head;
  if (old != asRead_->spans.end() && standingOf(textAsRead()) == Standing::Intact) {
    head = textAsRead().substr(old->begin, old->end - old->begin);
  } else {
    // With no folder, so that every checkout and build system gives the same bytes.
    const std::string name = std::filesystem::path(path()).filename();
    head = laidOut(fmt::format("{}\n{}\n/* checksum: {} */\n{}\n", beginMarker(label),
                               commentOf("Generated by tunectl from " + name +
                                         ". Do not edit: change that, and generate this again."),
                               checksumOf(text()), endMarker(label)),
                   {}, lineEnding(original(), 0));
  }
  additions_.emplace_hint(additions_.begin(), byteOrderMarkLength(original()),
                          Addition{label, head});
}

void TunedFile::tune(const host::Binding& binding, const host::TunedCode& code,
                     const Provenance& provenance) {
  if (code.wrappers.size() != binding.sites.size()) {
    throw InternalError(fmt::format("code for {} regions cannot go into the {} of '{}'",
                                    code.wrappers.size(), binding.sites.size(), binding.function));
  }
  untune(binding.function);
  for (const host::CallSite& site : binding.sites) dropWrappersAround(site, binding.function);

  if (!code.helpers.empty()) {
    const host::CallSite& first = binding.sites.front();
    insert({binding.function, Label::Part::Helpers}, binding.helpersAt, code.helpers,
           {"", indentationOf(original(), first.begin, first.end).unit});
  }
  for (size_t k = 0; k < binding.sites.size(); ++k) {
    const host::CallSite& site = binding.sites[k];
    const auto& [before, after] = code.wrappers[k];
    if (before.empty() && after.empty()) continue;
    const Indentation indentation = indentationOf(original(), site.begin, site.end);
    const int number = static_cast<int>(k) + 1;
    insert({binding.function, Label::Part::Guard, number}, site.begin,
           commentsOf(provenance) + before, indentation);
    insert({binding.function, Label::Part::Close, number},
           noCodeUpToNextLine(original(), site.end).value_or(site.end), after, indentation);
  }
}

void TunedFile::insert(Label label, size_t offset, const std::string& code,
                       const Indentation& indentation) {
  const std::optional<size_t> start = blankBackToLineStart(original(), offset);
  offset = start.value_or(offset);
  const std::string ending(lineEnding(original(), offset));
  std::string text = beginMarker(label) + ending + laidOut(code, indentation, ending) +
                     indentation.margin + endMarker(label);
  if (start) text = indentation.margin + text + ending;
  // A guard goes inside those that are there, and so does its close.
  const auto place = label.part == Label::Part::Close ? additions_.lower_bound(offset)
                                                      : additions_.upper_bound(offset);
  additions_.emplace_hint(place, offset, Addition{std::move(label), std::move(text)});
}

// A function that was renamed or copied since it was tuned has markers with its old name. Another
// instance of its template keeps them, where they go around the very same loops.
void TunedFile::dropWrappersAround(const host::CallSite& site, const std::string& function) {
  const size_t begin = blankBackToLineStart(original(), site.begin).value_or(site.begin);
  const size_t end = noCodeUpToNextLine(original(), site.end).value_or(site.end);
  std::set<std::string> oldNames;
  for (auto guard = additions_.begin(); guard != additions_.end() && guard->first < site.end;) {
    const Label label = guard->second.label;
    const auto close = std::find_if(guard, additions_.end(), [&](const auto& entry) {
      return entry.second.label == Label{label.function, Label::Part::Close, label.region};
    });
    if (label.part != Label::Part::Guard || close->first <= begin ||
        (areInstances(function, label.function) && guard->first == begin && close->first == end)) {
      ++guard;
      continue;
    }
    oldNames.insert(label.function);
    additions_.erase(close);
    guard = additions_.erase(guard);
  }
  for (const std::string& name : oldNames) {
    const auto isWrapper = [&](const auto& entry) {
      return entry.second.label.function == name && entry.second.label.part != Label::Part::Helpers;
    };
    if (std::ranges::none_of(additions_, isWrapper)) untune(name);
  }
}

Location TunedFile::placeAsRead(const Location& location) const {
  if (location.line == 0 || location.file != path()) return location;
  if (written_) {
    const size_t start = written_->textLines.offsetOf(location.line, 1);
    return written_->textLines.locate(
        path(), std::min(written_->text.find_first_not_of(" \t", start), written_->text.size()));
  }
  if (asRead_->spans.empty()) return location;
  size_t offset = asRead_->originalLines.offsetOf(location.line, location.column);
  for (const MarkedSpan& span : asRead_->spans) {
    if (span.begin <= offset) offset += span.end - span.begin;
  }
  return asRead_->textLines.locate(path(), offset);
}

std::string spliced(std::string original, const host::Binding& binding, const host::TunedCode& code,
                    const Provenance& provenance) {
  TunedFile file(/*path=*/"", std::move(original));
  file.tune(binding, code, provenance);
  return file.text();
}

}  // namespace tunectl::splice
