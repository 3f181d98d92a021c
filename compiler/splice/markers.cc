#include "compiler/splice/markers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <sstream>

#include "compiler/splice/layout.h"
#include "compiler/splice/marks.h"
#include "compiler/splice/tokens.h"

namespace tunectl::splice {
namespace {

constexpr std::array<std::string_view, 3> kPartNames = {"helpers", "guard", "close"};
constexpr std::string_view kOrigin = "origin";

std::string wordsOf(const Label& label) {
  if (label.part == Label::Part::Origin) return std::string(kOrigin);
  const std::string words =
      fmt::format("{} {}", asWord(label.function), kPartNames[static_cast<size_t>(label.part)]);
  return label.part == Label::Part::Helpers ? words : fmt::format("{} {}", words, label.region);
}

std::optional<Label> labelOf(std::istream& words) {
  Label label;
  std::string word;
  words >> label.function >> word;
  if (label.function == kOrigin && word.empty()) return Label{"", Label::Part::Origin};
  label.function = fromWord(label.function);
  const auto* part = std::ranges::find(kPartNames, word);
  if (part == kPartNames.end()) return std::nullopt;
  label.part = static_cast<Label::Part>(part - kPartNames.begin());
  if (label.part != Label::Part::Helpers) words >> label.region;
  if (words.fail() || words >> word) return std::nullopt;
  return label;
}

struct Marker {
  bool begins;
  Label label;
  size_t begin;
  size_t end;
};

struct Scanner {
  const std::string& path;
  std::string_view text;

  std::vector<MarkedSpan> spans() const {
    std::vector<MarkedSpan> spans;
    std::vector<Marker> all;
    for (const Token& token : tokensOf(text)) {
      if (std::optional<Marker> marker = markerOf(token)) all.push_back(std::move(*marker));
    }
    std::vector<const Marker*> unclosed;  // Several, around the loops of a template.
    for (size_t k = 0; k < all.size(); k += 2) {
      const Marker& first = all[k];
      if (!first.begins) lacks(first, beginMarker(first.label), "before");
      if (k + 1 == all.size() || all[k + 1].begins || all[k + 1].label != first.label) {
        lacks(first, endMarker(first.label), "after");
      }
      const bool isGuard = first.label.part == Label::Part::Guard;
      if (unclosed.empty()) {
        if (first.label.part == Label::Part::Close) {
          lacks(first, beginMarker({first.label.function, Label::Part::Guard, first.label.region}),
                "before");
        }
      } else if (first.label == closeOf(*unclosed.back())) {
        unclosed.pop_back();
      } else if (!isGuard || !areInstances(first.label.function, unclosed.back()->label.function)) {
        break;
      }
      if (isGuard) unclosed.push_back(&first);
      spans.push_back(spanOf(first, all[k + 1]));
    }
    if (!unclosed.empty()) lacks(*unclosed.back(), beginMarker(closeOf(*unclosed.back())), "after");
    return spans;
  }

  static Label closeOf(const Marker& guard) {
    return {guard.label.function, Label::Part::Close, guard.label.region};
  }

  [[noreturn]] void refuse(size_t offset, std::string cause) const {
    throw InputError({LineTable(text).locate(path, offset), std::move(cause),
                      "restore the marker, or delete tunectl's code and its markers by hand"});
  }

  [[noreturn]] void lacks(const Marker& marker, const std::string& partner,
                          const char* side) const {
    refuse(marker.begin, fmt::format("this marker needs '{}' {} it", partner, side));
  }

  /// Reads words, not columns, since formatters rewrap comments.
  std::optional<Marker> markerOf(const Token& token) const {
    if (token.kind != Token::Kind::Comment || !token.spelling.starts_with("/*")) return {};
    std::string inside = token.spelling.substr(2, token.spelling.size() - 4);
    std::ranges::replace(inside, '*', ' ');
    std::istringstream words(inside);
    std::string program;
    std::string edge;
    words >> program >> edge;
    if (program != "tunectl" || (edge != "begin:" && edge != "end:")) return {};

    const std::optional<Label> label = labelOf(words);
    if (!label) refuse(token.begin, "this marker is damaged");
    // A token takes in any continuation of the line just before it, which is the user's.
    return Marker{edge == "begin:", *label, text.find('/', token.begin), token.end};
  }

  MarkedSpan spanOf(const Marker& first, const Marker& last) const {
    const std::optional<size_t> start = blankBackToLineStart(text, first.begin);
    const std::optional<size_t> next = blankUpToNextLine(text, last.end);
    if (start && next) return {first.label, *start, *next};
    return {first.label, first.begin, last.end};
  }
};

}  // namespace

bool areInstances(const std::string& one, const std::string& other) {
  const size_t stem = one.find('<');
  return one != other && stem != std::string::npos && other.starts_with(one.substr(0, stem + 1));
}

std::string beginMarker(const Label& label) {
  return fmt::format("/* tunectl begin: {} */", wordsOf(label));
}

std::string endMarker(const Label& label) {
  return fmt::format("/* tunectl end: {} */", wordsOf(label));
}

std::string commentOf(std::string_view text) {
  std::string comment = "/* ";
  for (const char c : text) {
    const std::string pair = {comment.back(), c};
    if (pair == "*/" || pair == "/*" || pair == "??") comment += '\\';
    if (c >= ' ' && c <= '~') {
      comment += c;
    } else {
      comment += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
    }
  }
  return comment + " */";
}

std::vector<MarkedSpan> markedSpans(const std::string& path, std::string_view text) {
  if (text.find("tunectl") == std::string_view::npos) return {};
  return Scanner{path, text}.spans();
}

}  // namespace tunectl::splice
