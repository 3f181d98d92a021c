#include "compiler/xfor/parse.h"

#include <fmt/core.h>

#include <algorithm>

namespace tunectl::xfor {
namespace {

/// What the statements around one would take a jump for.
struct Enclosure {
  bool takesBreak = false;
  bool takesContinue = false;
};

struct StatementReader {
  Body& body;
  const std::function<void(Cursor&)>& readXfor;
  int& depth;

  static void skipHead(Cursor& cursor) {
    if (cursor.peek() != "(") cursor.fail("expected '('");
    cursor.takeGroup();
  }

  static void skipPast(Cursor& cursor, std::string_view end) {
    while (!cursor.accept(end)) {
      if (cursor.atEnd() || cursor.peek() == "}") cursor.expect(end);
      opensGroup(cursor.peek()) ? void(cursor.takeGroup()) : void(cursor.take());
    }
  }

  void read(Cursor& cursor, Enclosure around) const {
    const Nesting nesting(depth, cursor);
    while (cursor.peek() == "case" || (cursor.atWord() && cursor.peek(1) == ":")) {
      body.mustStayOne =
          body.mustStayOne || (cursor.peek() != "case" && cursor.peek() != "default");
      skipPast(cursor, ":");
    }
    if (atXfor(cursor)) return readXfor(cursor);
    if (cursor.peek() == "{") {
      for (Cursor inside = cursor.takeGroup(); !inside.atEnd();) read(inside, around);
    } else if (cursor.accept("if")) {
      do {
        skipHead(cursor);
        read(cursor, around);
        if (!cursor.accept("else")) return;
      } while (cursor.accept("if"));
      read(cursor, around);
    } else if (cursor.accept("for") || cursor.accept("while")) {
      skipHead(cursor);
      read(cursor, {true, true});
    } else if (cursor.accept("switch")) {
      skipHead(cursor);
      read(cursor, {true, around.takesContinue});
    } else if (cursor.accept("do")) {
      read(cursor, {true, true});
      skipPast(cursor, ";");
    } else {
      if (cursor.peek() == "break" && !around.takesBreak) {
        cursor.fail("an xfor has no one loop for 'break' to leave", "use goto, or return");
      }
      body.continues = body.continues || (cursor.peek() == "continue" && !around.takesContinue);
      skipPast(cursor, ";");
    }
  }
};

bool isAssignment(std::string_view spelling) {
  static const std::set<std::string_view> all = {
      "=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"};
  return all.contains(spelling);
}

}  // namespace

bool atXfor(Cursor cursor) {
  if (!cursor.accept("xfor") || cursor.peek() != "(") return false;
  return cursor.takeGroup().split(";").size() > 1;
}

void readStatement(Cursor& cursor, Body& body, const std::function<void(Cursor&)>& readXfor,
                   int& depth) {
  const Tokens start = cursor.rest();
  StatementReader{body, readXfor, depth}.read(cursor, {});
  if (std::ranges::count(cursor.since(start), "static", &Token::spelling) > 0)
    body.mustStayOne = true;
}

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

}  // namespace tunectl::xfor
