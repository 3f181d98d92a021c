#include "compiler/xfor/parse.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/pattern.h"
#include "compiler/ir/kernel.h"

namespace tunectl::xfor {
namespace {

constexpr size_t kMostNests = 256;
constexpr size_t kMostLevels = 12;
constexpr int64_t kLargestStep = 1'000'000;
constexpr std::array kLists = {"starts", "tests", "steps", "grains", "offsets"};

/// One loop's part of each list. They are read once all indices are known, since an offset may use
/// those of inner levels.
using Fields = std::vector<Cursor>;

struct Directive {
  Span span;
  std::vector<std::string> words;
};

std::vector<Directive> directivesOf(const std::vector<splice::Token>& raw) {
  std::vector<Directive> directives;
  int last = 0;
  for (const splice::Token& token : raw) {
    if (token.directive == 0 || token.kind == splice::Token::Kind::Comment) continue;
    if (std::exchange(last, token.directive) != token.directive)
      directives.push_back({{token.begin}});
    directives.back().span.end = token.end;
    directives.back().words.push_back(token.spelling);
  }
  return directives;
}

bool sharesLoop(const Directive& directive) {
  const auto& words = directive.words;
  return words.size() > 3 && words[1] == "pragma" && words[2] == "omp" &&
         std::ranges::any_of(words, [](const std::string& word) {
           return word == "for" || word == "simd" || word == "taskloop";
         });
}

/// Bounds are worked out between the loops, so they cannot be collapsed, or be left unshared.
std::string textOf(const Directive& directive) {
  std::string text = "#";
  const auto& words = directive.words;
  for (auto word = words.begin() + 1; word != words.end(); ++word) {
    const auto close = std::find(word, words.end(), ")");
    if ((*word == "collapse" || *word == "default") && close != words.end()) {
      word = close;
    } else {
      text += (text.size() == 1 ? "" : " ") + *word;
    }
  }
  return text;
}

void addIndices(const Level& level, size_t nest, std::set<std::string>& indices) {
  if (nest >= level.loops.size()) return;
  indices.insert(level.loops[nest].index);
  for (const Item& item : level.items) {
    for (const Level& inner : item.inner) addIndices(inner, nest, indices);
  }
}

/// Whether the cursor is at an xfor statement, and not at some other use of the word.
bool atXfor(Cursor cursor) {
  if (!cursor.accept("xfor") || cursor.peek() != "(") return false;
  return cursor.takeGroup().split(";").size() > 1;
}

/// What the statements around one would take a jump for.
struct Enclosure {
  bool takesBreak = false;
  bool takesContinue = false;
};

void skipHead(Cursor& cursor) {
  if (cursor.peek() != "(") cursor.fail("expected '('");
  cursor.takeGroup();
}

void skipPast(Cursor& cursor, std::string_view end) {
  while (!cursor.accept(end)) {
    if (cursor.atEnd() || cursor.peek() == "}") cursor.expect(end);
    cursor.skip();
  }
}

bool isAssignment(std::string_view spelling) {
  static const std::set<std::string_view> all = {
      "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"};
  return all.contains(spelling);
}

/// Throws InputError where the tokens assign to the index, unless they have declared their own.
void requireUnwritten(const std::string& index, Tokens tokens, const Cursor& cursor) {
  const auto at = [&](int64_t i) {
    return i >= 0 && i < std::ssize(tokens) ? std::string_view(tokens[i].spelling) : "";
  };
  const auto isName = [&](int64_t i) {
    return i >= 0 && tokens[i].isWord && at(i) != "else" && at(i) != "do" && at(i) != "return" &&
           at(i) != "sizeof" && at(i) != "case";
  };
  for (int64_t i = 0; i < std::ssize(tokens); ++i) {
    if (at(i) != index || at(i - 1) == "." || at(i - 1) == "->") continue;
    if (isName(i - 1)) return;  // A type: the body has a variable of its own by that name.
    int64_t reach = 1;
    while (at(i - reach) == "(" && at(i + reach) == ")" && !isName(i - reach - 1)) ++reach;
    const bool steps = (at(i - reach) == "++" || at(i - reach) == "--") && at(i + reach) != "[";
    if (steps || isAssignment(at(i + reach))) {
      cursor.failAt(tokens[i].begin, fmt::format("this body writes its index '{}'", index),
                    "only the header may change it; copy it to another variable");
    }
  }
}

/// Reads one outermost xfor.
class Parser {
 public:
  struct Shared {
    std::vector<Directive> directives;
    std::string function;
    int holes = 0;
    int depth = 0;
  };

  explicit Parser(Shared& shared) : shared_(shared) {}

  /// `after` is the end of the token before it.
  Xfor read(Cursor& cursor, size_t after) {
    const Tokens start = cursor.rest();
    xfor_.function = shared_.function;
    xfor_.span.begin = cursor.place();
    xfor_.top = level(cursor, after, {});
    xfor_.span.end = cursor.since(start).back().end;
    if (cursor.place() < xfor_.span.end && !cursor.atEnd())
      cursor.fail("a macro goes on past the xfor");
    if (!xfor_.top.directive.empty()) xfor_.span.begin = taken_.front().begin;
    requireNoStrayDirective(cursor);
    for (const Token& token : cursor.since(start)) {
      if (token.isWord) xfor_.words.insert(token.spelling);
      xfor_.spelling += token.spelling + ' ';
    }
    for (size_t nest = 0; nest < xfor_.top.loops.size(); ++nest)
      addIndices(xfor_.top, nest, indices_);
    readFields(xfor_.top, {});
    return std::move(xfor_);
  }

 private:
  /// The indices around a place, by nest.
  using Outer = std::vector<std::set<std::string>>;

  auto directivesFrom(size_t place) const {
    return std::ranges::lower_bound(shared_.directives, place, {},
                                    [](const Directive& one) { return one.span.begin; });
  }

  /// Bodies are copied whole. Any other text is replaced, so a directive in it would be lost.
  void requireNoStrayDirective(const Cursor& cursor) const {
    for (auto one = directivesFrom(xfor_.span.begin);
         one != shared_.directives.end() && one->span.begin < xfor_.span.end; ++one) {
      const auto holds = [at = one->span.begin](Span span) {
        return span.begin <= at && at < span.end;
      };
      if (std::ranges::none_of(taken_, holds)) {
        cursor.failAt(one->span.begin, "a directive cannot stand between the parts of an xfor",
                      "move it inside a body's braces, or outside the xfor");
      }
    }
  }

  void readHeader(Cursor& cursor, Level& level) {
    const std::vector<Cursor> sections = cursor.takeGroup().split(";");
    if (sections.size() != kLists.size()) {
      cursor.failAt(level.at, fmt::format("this xfor has {} lists, and needs 5", sections.size()),
                    "write xfor (starts; tests; steps; grains; offsets)");
    }
    std::vector<Fields>& fields = fields_[level.at];
    for (size_t list = 0; list < kLists.size(); ++list) {
      const std::vector<Cursor> parts = sections[list].split(",");
      if (list == 0) fields.resize(parts.size());
      if (parts.size() != fields.size()) {
        sections[list].fail(
            fmt::format("the lists differ in length: there are {} starts, but {} {}", fields.size(),
                        parts.size(), kLists[list]),
            "give each list one entry for each loop");
      }
      for (size_t nest = 0; nest < parts.size(); ++nest) fields[nest].push_back(parts[nest]);
    }
    if (fields.size() > kMostNests) {
      cursor.failAt(level.at,
                    fmt::format("this xfor has more than the limit of {} loops", kMostNests));
    }
    std::string type;
    for (Fields& own : fields) {
      Cursor& start = own[0];
      if (start.peek(1) != "=") type.clear();
      while (start.atWord() && start.peek(1) != "=") type += start.take().spelling + ' ';
      if (!start.atWord()) start.fail("expected an index and its start, as in 'i0 = 0'");
      level.loops.push_back({.index = start.take().spelling, .type = type});
      start.expect("=");
    }
  }

  Level level(Cursor& cursor, size_t after, Outer outer) {
    const Nesting nesting(shared_.depth, cursor);
    Level level{.at = cursor.place()};
    if (cursor.take().isFromMacro) cursor.failAt(level.at, "an xfor cannot come from a macro");
    if (const auto next = directivesFrom(level.at); next != shared_.directives.begin()) {
      if (const Directive& before = *std::prev(next);
          before.span.begin >= after && sharesLoop(before)) {
        level.directive = textOf(before);
        taken_.push_back(before.span);
      }
    }
    const Tokens header = cursor.rest();
    readHeader(cursor, level);
    if (!outer.empty() && level.loops.size() > outer.size()) {
      cursor.failAt(level.at,
                    fmt::format("this xfor has {} loops, but the one around it has only {}",
                                level.loops.size(), outer.size()));
    }
    outer.resize(level.loops.size());
    for (size_t nest = 0; nest < outer.size(); ++nest) {
      if (!outer[nest].insert(level.loops[nest].index).second) {
        cursor.failAt(level.at, fmt::format("'{}' is already an index of nest {}",
                                            level.loops[nest].index, nest));
      }
    }
    if (outer[0].size() > kMostLevels) {
      cursor.failAt(level.at,
                    fmt::format("xfors are nested deeper than the limit of {}", kMostLevels));
    }
    if (cursor.peek() == "{") {
      after = cursor.rest().front().end;
      Cursor inside = cursor.takeGroup();
      while (!inside.atEnd()) after = readItem(inside, after, level, outer, /*inBraces=*/true);
    } else {
      readItem(cursor, cursor.since(header).back().end, level, outer, /*inBraces=*/false);
    }
    orderItems(level.items);
    return level;
  }

  static void orderItems(std::vector<Item>& items) {
    for (auto run = items.begin(); run != items.end();) {
      const auto end = std::find_if(run, items.end(), [](const Item& item) { return !item.body; });
      std::ranges::sort(run, end, {}, [](const Item& item) {
        return std::pair(item.body->label, item.body->labelAt);
      });
      run = end == items.end() ? end : end + 1;
    }
  }

  static bool atLabel(const Cursor& cursor) {
    return cursor.peek(1) == ":" && std::isdigit(static_cast<unsigned char>(cursor.peek()[0])) != 0;
  }

  /// Returns the end of its last token.
  size_t readItem(Cursor& cursor, size_t after, Level& parent, const Outer& outer, bool inBraces) {
    const Tokens start = cursor.rest();
    if (atXfor(cursor)) {
      parent.items.emplace_back().inner.push_back(level(cursor, after, outer));
    } else if (!inBraces || !cursor.accept(";")) {
      parent.items.push_back({body(cursor, outer, inBraces)});
    }
    return cursor.since(start).back().end;
  }

  Body body(Cursor& cursor, const Outer& outer, bool inBraces) {
    Body body{.labelAt = cursor.place(), .text = {cursor.place()}};
    if (atLabel(cursor)) {
      const std::string label = cursor.take().spelling;
      static const Pattern number("[0-9]{1,3}");
      if (!number.matches(label) || std::stoul(label) >= outer.size()) {
        cursor.failAt(body.labelAt, fmt::format("unknown label {}: this xfor has loops 0 to {}",
                                                label, outer.size() - 1));
      }
      body.label = std::stoi(label);
      body.text.begin = cursor.take().end;
      if (cursor.place() < body.text.begin)
        cursor.fail("a label and its body cannot come from one macro");
    } else if (outer.size() > 1) {
      cursor.fail("this statement has no label", "write '0:' before it, or its own loop's number");
    }
    const Tokens start = cursor.rest();
    do {
      readStatement(cursor, body, {});
    } while (inBraces && !cursor.atEnd() && !atLabel(cursor) && !atXfor(cursor));
    body.mustStayOne |= std::ranges::count(cursor.since(start), "static", &Token::spelling) > 0;
    body.text.end = cursor.since(start).back().end;
    for (const std::string& index : outer[body.label])
      requireUnwritten(index, cursor.since(start), cursor);
    taken_.push_back(body.text);
    return body;
  }

  /// Moves past one statement of a body, and notes in the body what it holds.
  void readStatement(Cursor& cursor, Body& body, Enclosure around) {
    const Nesting nesting(shared_.depth, cursor);
    while (cursor.peek() == "case" || (cursor.atWord() && cursor.peek(1) == ":")) {
      body.mustStayOne |= cursor.peek() != "case" && cursor.peek() != "default";
      skipPast(cursor, ":");
    }
    if (atXfor(cursor))
      return body.inside.push_back(Parser(shared_).read(cursor, cursor.rest().data()[-1].end));
    if (cursor.peek() == "{") {
      for (Cursor inside = cursor.takeGroup(); !inside.atEnd();)
        readStatement(inside, body, around);
    } else if (cursor.accept("if")) {
      do {
        skipHead(cursor);
        readStatement(cursor, body, around);
        if (!cursor.accept("else")) return;
      } while (cursor.accept("if"));
      readStatement(cursor, body, around);
    } else if (cursor.accept("for") || cursor.accept("while")) {
      skipHead(cursor);
      readStatement(cursor, body, {true, true});
    } else if (cursor.accept("switch")) {
      skipHead(cursor);
      readStatement(cursor, body, {true, around.takesContinue});
    } else if (cursor.accept("do")) {
      readStatement(cursor, body, {true, true});
      skipPast(cursor, ";");
    } else {
      if (cursor.peek() == "break" && !around.takesBreak) {
        cursor.fail("an xfor has no one loop for 'break' to leave", "use goto, or return");
      }
      body.continues = body.continues || (cursor.peek() == "continue" && !around.takesContinue);
      skipPast(cursor, ";");
    }
  }

  int64_t stepOf(Cursor cursor, const std::string& index) {
    const Cursor whole = cursor;
    const Scope scope = {indices_, {}, xfor_.parameters, "step"};
    int64_t step = cursor.accept("++") ? 1 : cursor.accept("--") ? -1 : 0;
    if (!cursor.accept(index))
      whole.fail(fmt::format("expected a step of '{0}', as in '{0}++'", index));
    if (step == 0) step = cursor.accept("++") ? 1 : cursor.accept("--") ? -1 : 0;
    if (step != 0) {
      cursor.expectEnd();
    } else if (cursor.accept("-=")) {
      step = -readConstant(cursor, scope);
    } else if (cursor.accept("+=") || (cursor.accept("=") && cursor.accept(index) &&
                                       (cursor.peek() == "+" || cursor.peek() == "-"))) {
      step = readConstant(cursor, scope);
    }
    if (step == 0 || std::abs(step) > kLargestStep) {
      whole.fail("a step must add or subtract a number from 1 to 1000000");
    }
    return step;
  }

  /// Null where it is no hole.
  ir::Expr readHole(Cursor cursor, const Scope& scope, Hole hole) {
    const Tokens all = cursor.rest();
    if (!cursor.accept("?")) return nullptr;
    if (all.front().isFromMacro) cursor.failAt(all.front().begin, "a '?' cannot come from a macro");
    hole.span = {all.front().begin, all.back().end};
    if (!cursor.atEnd()) {
      cursor.expect("=");
      hole.given = hole.isGrain ? grainOf(cursor, scope) : readConstant(cursor, scope);
    }
    xfor_.holes.emplace(shared_.holes, hole);
    return ir::holeVariable(shared_.holes++);
  }

  static int64_t grainOf(const Cursor& cursor, const Scope& scope) {
    const int64_t grain = readConstant(cursor, scope);
    if (grain < 1 || grain > kLargestStep) {
      cursor.fail(fmt::format("the grain is {}, and must be from 1 to 1000000", grain));
    }
    return grain;
  }

  void readFields(Level& level, Outer outer) {
    const std::vector<Fields>& fields = fields_.at(level.at);
    outer.resize(level.loops.size());
    const int depth = static_cast<int>(outer[0].size());
    const auto scopeOf = [&](std::set<std::string> visible, const char* what) {
      return Scope{indices_, std::move(visible), xfor_.parameters, what};
    };
    for (int nest = 0; nest < std::ssize(outer); ++nest) {
      Loop& loop = level.loops[nest];
      const Fields& own = fields[nest];
      loop.start = readFormula(own[0], scopeOf(outer[nest], "lower bound"));
      outer[nest].insert(loop.index);
      loop.testAt = own[1].place();
      loop.test = readFormula(own[1], scopeOf(outer[nest], "bound"));
      loop.step = stepOf(own[2], loop.index);
      const Scope scope = scopeOf({}, "grain");
      loop.grain = readHole(own[3], scope, {.isGrain = true, .level = depth});
      if (!loop.grain) loop.grain = ir::integer(grainOf(own[3], scope));
    }
    // Holes are numbered in the order of the text.
    for (int nest = 0; nest < std::ssize(outer); ++nest) {
      Loop& loop = level.loops[nest];
      Scope scope = scopeOf(outer[nest], "offset");
      addIndices(level, nest, scope.visible);
      loop.offsetAt = fields[nest][4].place();
      loop.offset = readHole(fields[nest][4], scope, {.isGrain = false, .level = depth});
      if (!loop.offset) loop.offset = readFormula(fields[nest][4], scope);
    }
    for (Item& item : level.items) {
      for (Level& inner : item.inner) readFields(inner, outer);
    }
  }

  Shared& shared_;
  Xfor xfor_;
  std::map<size_t, std::vector<Fields>> fields_;  ///< By the place of their level.
  std::set<std::string> indices_;
  std::vector<Span> taken_;  ///< Pragmas and bodies, which the translation keeps.
};

}  // namespace

std::vector<Xfor> parse(Tokens tokens, const std::vector<splice::Token>& raw,
                        const Locator& locator) {
  Parser::Shared shared = {directivesOf(raw)};
  std::vector<Xfor> all;
  int braces = 0;
  int parentheses = 0;
  size_t after = 0;
  for (Cursor cursor(tokens, tokens.empty() ? 0 : tokens.back().end, locator); !cursor.atEnd();) {
    if (atXfor(cursor)) {
      after = all.emplace_back(Parser(shared).read(cursor, after)).span.end;
      continue;
    }
    if (braces == 0 && parentheses == 0 && cursor.atWord() && cursor.peek(1) == "(") {
      shared.function = cursor.peek();
    }
    const Token& token = cursor.take();
    braces += (token.spelling == "{" ? 1 : 0) - (token.spelling == "}" ? 1 : 0);
    parentheses += (token.spelling == "(" ? 1 : 0) - (token.spelling == ")" ? 1 : 0);
    after = token.end;
  }
  return all;
}

}  // namespace tunectl::xfor
