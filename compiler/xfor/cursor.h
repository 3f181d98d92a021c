#pragma once

#include <functional>
#include <span>

#include "compiler/frontend/source/expansion.h"
#include "compiler/splice/layout.h"

namespace tunectl::xfor {

using Token = frontend::ExpandedToken;
using Tokens = std::span<const Token>;

/// Turns a byte offset into a place for a message.
using Locator = std::function<Location(size_t)>;

/// Reads a run of tokens. Whatever does not fit throws InputError at its place.
class Cursor {
 public:
  /// `endAt` is the place to blame for what is missing at the end. The locator must outlive it.
  Cursor(Tokens tokens, size_t endAt, const Locator& locator)
      : rest_(tokens), endAt_(endAt), locator_(&locator) {}

  Tokens rest() const { return rest_; }
  bool atEnd() const { return rest_.empty(); }
  size_t place() const { return atEnd() ? endAt_ : rest_.front().begin; }
  /// Empty past the end.
  std::string_view peek(size_t ahead = 0) const;
  bool atWord() const { return !atEnd() && rest_.front().isWord; }
  /// What has been read since `rest()` was this.
  Tokens since(Tokens earlier) const { return earlier.first(earlier.size() - rest_.size()); }

  const Token& take();
  bool accept(std::string_view spelling);
  void expect(std::string_view spelling);
  void expectEnd() const;

  /// At an opening bracket: moves past its partner, and returns what lies between them.
  Cursor takeGroup();
  /// Moves past a group, or else a token.
  void skip();
  /// The parts between separators that no bracket encloses.
  std::vector<Cursor> split(std::string_view separator) const;

  [[noreturn]] void fail(const std::string& cause, const std::string& remedy = "") const {
    failAt(place(), cause, remedy);
  }
  [[noreturn]] void failAt(size_t place, const std::string& cause,
                           const std::string& remedy = "") const;

 private:
  Tokens rest_;
  size_t endAt_;
  const Locator* locator_;
};

/// Counts how deep a parser is, and refuses input that would exhaust its stack.
class Nesting {
 public:
  Nesting(int& depth, const Cursor& cursor);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

}  // namespace tunectl::xfor
