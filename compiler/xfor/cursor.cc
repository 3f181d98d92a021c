#include "compiler/xfor/cursor.h"

#include <fmt/core.h>

namespace tunectl::xfor {
namespace {

constexpr int kDeepest = 256;
constexpr std::string_view kOpeners = "([{";
constexpr std::string_view kClosers = ")]}";

bool isOneOf(std::string_view spelling, std::string_view characters) {
  return spelling.size() == 1 && characters.find(spelling[0]) != std::string_view::npos;
}

}  // namespace

std::string_view Cursor::peek(size_t ahead) const {
  return ahead < rest_.size() ? std::string_view(rest_[ahead].spelling) : "";
}

const Token& Cursor::take() {
  if (atEnd()) fail("something is missing here");
  const Token& token = rest_.front();
  rest_ = rest_.subspan(1);
  return token;
}

bool Cursor::accept(std::string_view spelling) {
  const bool found = peek() == spelling;
  if (found) take();
  return found;
}

void Cursor::expect(std::string_view spelling) {
  if (!accept(spelling)) fail(fmt::format("expected '{}'", spelling));
}

void Cursor::expectEnd() const {
  if (!atEnd()) fail(fmt::format("unexpected '{}'", peek()));
}

Cursor Cursor::takeGroup() {
  const Tokens start = rest_;
  std::string awaited;
  do {
    if (atEnd())
      failAt(start.front().begin, fmt::format("this '{}' is not closed", start[0].spelling));
    if (isOneOf(peek(), kClosers)) {
      if (peek()[0] != awaited.back()) fail(fmt::format("expected '{}'", awaited.back()));
      awaited.pop_back();
    } else if (isOneOf(peek(), kOpeners)) {
      awaited += kClosers[kOpeners.find(peek()[0])];
    }
    take();
  } while (!awaited.empty());
  const Tokens group = since(start);
  return {group.subspan(1, group.size() - 2), group.back().begin, *locator_};
}

void Cursor::skip() { isOneOf(peek(), kOpeners) ? void(takeGroup()) : void(take()); }

std::vector<Cursor> Cursor::split(std::string_view separator) const {
  std::vector<Cursor> parts;
  Cursor reader = *this;
  do {
    const Tokens start = reader.rest_;
    while (!reader.atEnd() && reader.peek() != separator) reader.skip();
    parts.emplace_back(reader.since(start), reader.place(), *locator_);
  } while (reader.accept(separator));
  return parts;
}

void Cursor::failAt(size_t place, const std::string& cause, const std::string& remedy) const {
  throw InputError({(*locator_)(place), cause, remedy});
}

Nesting::Nesting(int& depth, const Cursor& cursor) : depth_(depth) {
  if (depth_ == kDeepest)
    cursor.fail(fmt::format("this is nested deeper than the limit of {}", kDeepest));
  ++depth_;
}

}  // namespace tunectl::xfor
