#include "compiler/splice/tuned_file.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "compiler/splice/marks.h"
#include "compiler/splice/tokens.h"

namespace tunectl::splice {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

/// A file in which `@` stands where a function's helpers go, and `<` and `>` bound its regions.
/// The functions are called f, g and so on.
struct Sample {
  explicit Sample(const std::string& annotated) {
    for (const char c : annotated) {
      if (c == '@') {
        const std::string name(1, static_cast<char>('f' + bindings.size()));
        bindings.push_back({.function = name, .helpersAt = text.size()});
      } else if (c == '<') {
        bindings.back().sites.push_back({.begin = text.size()});
      } else if (c == '>') {
        bindings.back().sites.back().end = text.size();
      } else {
        text += c;
      }
    }
  }

  std::string text;
  std::vector<host::Binding> bindings;
};

host::TunedCode codeFor(const host::Binding& binding, const std::string& call = "fast") {
  return {"void " + call + "() {\n  work();\n}\n",
          {binding.sites.size(), {"#if OK\nif (ok)\n  " + call + "();\nelse\n#endif\n{\n", "}\n"}}};
}

std::string tuned(const std::string& text, const host::Binding& binding,
                  const std::string& call = "fast") {
  return spliced(text, binding, codeFor(binding, call), {"tile(S0: i=4)", "tunectl submit a.c"});
}

std::string headed(const std::string& text, const std::string& path = "/some/where/a.c") {
  TunedFile file(path, text);
  file.addHead();
  return file.text();
}

std::string withEndings(const std::string& text, const std::string& ending) {
  std::string result;
  for (const char c : text) result += c == '\n' ? ending : std::string(1, c);
  return result;
}

/// The tokens that a compiler sees, with each directive in brackets.
std::string codeOf(const std::string& text) {
  std::string code;
  int directive = 0;
  for (const Token& token : tokensOf(text)) {
    if (token.kind == Token::Kind::Comment) continue;
    if (token.directive != directive && directive != 0) code += ']';
    if (token.directive != directive && token.directive != 0) code += '[';
    directive = token.directive;
    code += token.spelling;
  }
  return code;
}

const char* const kTwoFunctions =
    "@void f() {\n  <for (;;) a();>\n}\n@void g() {\n  <for (;;) b();>\n  oops;\n}\n";

TEST(Splice, LaysCodeOutAsTheUserDoes) {
  const Sample sample("@void f() {\n<#pragma omp for\n\tfor (;;)\n\t\ta();> // why\n}\n");
  EXPECT_EQ(tuned(sample.text, sample.bindings[0]),
            "/* tunectl begin: f helpers */\n"
            "void fast() {\n"
            "\twork();\n"
            "}\n"
            "/* tunectl end: f helpers */\n"
            "void f() {\n"
            "\t/* tunectl begin: f guard 1 */\n"
            "\t/* recipe: tile(S0: i=4) */\n"
            "\t/* command: tunectl submit a.c */\n"
            "\t/* Generated from the loops below. An edit of them here has no effect on it. */\n"
            "#if OK\n"
            "\tif (ok)\n"
            "\t\tfast();\n"
            "\telse\n"
            "#endif\n"
            "\t{\n"
            "\t/* tunectl end: f guard 1 */\n"
            "#pragma omp for\n"
            "\tfor (;;)\n"
            "\t\ta(); // why\n"
            "\t/* tunectl begin: f close 1 */\n"
            "\t}\n"
            "\t/* tunectl end: f close 1 */\n"
            "}\n");
}

TEST(Splice, KeepsTheLineEndingsAndTheByteOrderMark) {
  const Sample plain(kTwoFunctions);
  for (const char* ending : {"\r\n", "\r"}) {
    const Sample sample("\xEF\xBB\xBF" + withEndings(kTwoFunctions, ending));
    EXPECT_EQ(tuned(sample.text, sample.bindings[0]),
              "\xEF\xBB\xBF" + withEndings(tuned(plain.text, plain.bindings[0]), ending));
  }
}

TEST(Splice, AnyLayoutGivesTheSameCodeAndComesBackByteForByte) {
  const std::vector<std::string> gaps = {"",
                                         " ",
                                         "\t",
                                         "\n",
                                         "\r\n",
                                         "\r",
                                         "\n\n  ",
                                         "\\\n",
                                         "/* \xE9 */",
                                         "// it's\r\n",
                                         "// on \\\nand on\n",
                                         "/* two\nlines */",
                                         "\f",
                                         "// /* \n"};
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string annotated = round % 2 == 0 ? "" : "\xEF\xBB\xBF";
    for (const char* piece : {"@f(){", "<a;>", "<b;>", "}", "@g(){", "x;", "<c;>", "}", ""}) {
      annotated += gaps[random() % gaps.size()] + gaps[random() % gaps.size()] + piece;
    }
    const Sample sample(annotated);
    SCOPED_TRACE(annotated);
    const std::string text = tuned(tuned(sample.text, sample.bindings[1]), sample.bindings[0]);
    const std::string helpers = "voidfast(){work();}";
    const std::string guard = "[#ifOK]if(ok)fast();else[#endif]{";
    ASSERT_EQ(codeOf(text), helpers + "f(){" + guard + "a;}" + guard + "b;}}" + helpers + "g(){x;" +
                                guard + "c;}}");
    const TunedFile file("a.c", text);
    ASSERT_EQ(file.original(), sample.text);
    ASSERT_EQ(file.text(), text);
    const std::string product = headed(text);
    ASSERT_EQ(codeOf(product), codeOf(text));
    ASSERT_EQ(TunedFile("a.c", product).original(), sample.text);
    ASSERT_EQ(standingOf(product), Standing::Intact);
  }
}

TEST(Splice, TuningAgainReplacesAndLeavesOtherFunctions) {
  const Sample sample(kTwoFunctions);
  const auto &f = sample.bindings[0], &g = sample.bindings[1];
  const std::string both = tuned(tuned(sample.text, f, "first"), g);
  EXPECT_EQ(tuned(both, f, "second"), tuned(tuned(sample.text, f, "second"), g));

  TunedFile file("a.c", both);
  EXPECT_THAT(file.tunedFunctions(), ElementsAre("f", "g"));
  file.untune("f");
  EXPECT_EQ(file.text(), tuned(sample.text, g));
}

TEST(Splice, AHeadNamesTheSourceAndShowsAnEditOutsideTheMarkers) {
  const Sample sample(kTwoFunctions);
  const std::string bare = tuned(sample.text, sample.bindings[0]);
  const std::string product = headed(bare);
  EXPECT_THAT(
      product,
      testing::StartsWith("/* tunectl begin: origin */\n/* Generated by tunectl from a.c. Do not"));
  EXPECT_EQ(headed(product, "b.c"), product);
  EXPECT_EQ(headed(withEndings(bare, "\r\n")), withEndings(product, "\r\n"));
  EXPECT_EQ(headed(sample.text), sample.text);

  const auto with = [&](const std::string& from, const std::string& to) {
    return std::string(product).replace(product.find(from), from.size(), to);
  };
  EXPECT_EQ(standingOf(sample.text), Standing::Unmarked);
  EXPECT_EQ(standingOf(bare), Standing::Headless);
  EXPECT_EQ(standingOf(with("a();", "a ( ) ;")), Standing::Intact);
  EXPECT_EQ(standingOf(with("work();", "play();")), Standing::Intact);
  EXPECT_EQ(standingOf(with("a();", "c();")), Standing::Edited);
  EXPECT_THAT(headed(with("a();", "c();"), "b.c"), HasSubstr("from b.c."));

  TunedFile file("a.c", product);
  EXPECT_THAT(file.tunedFunctions(), ElementsAre("f"));
  EXPECT_THAT(tunedFunctionsIn(product), ElementsAre("f"));
  file.untune("f");
  EXPECT_EQ(file.text(), sample.text);
}

TEST(Splice, ARenamedFunctionLosesItsOldTuning) {
  const Sample sample(kTwoFunctions);
  host::Binding renamed = sample.bindings[0];
  renamed.function = "h";
  EXPECT_EQ(tuned(tuned(sample.text, sample.bindings[0]), renamed), tuned(sample.text, renamed));
}

TEST(Splice, ARegionWithoutCodeIsLeftAlone) {
  const Sample sample(kTwoFunctions);
  EXPECT_EQ(spliced(sample.text, sample.bindings[0], {"", {{}}}), sample.text);
}

TEST(Splice, TheUsersTextStaysText) {
  const Sample sample(kTwoFunctions);
  const host::Binding& f = sample.bindings[0];
  for (const std::string hostile :
       {"*/ evil(); /*", "a*\\\n/ evil();", "*?\?/\n/ evil();", "\\", "*/*/", "\r#evil",
        "\xE2\x80\xAE", "/* tunectl end: f guard 1 */"}) {
    const std::string text = spliced(sample.text, f, codeFor(f), {hostile, hostile});
    EXPECT_EQ(codeOf(text), codeOf(tuned(sample.text, f)));
    EXPECT_EQ(TunedFile("a.c", text).original(), sample.text);
    EXPECT_THAT(text, Not(HasSubstr("?\?")));
    EXPECT_TRUE(
        std::ranges::all_of(text, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); }));
  }
}

TEST(Splice, MarkersInStringsAndLineCommentsAreNotMarkers) {
  const std::string text =
      "char q = '\"'; char *s = \"\\\"/* tunectl begin: f helpers */\";\n"
      "#error don't\n"
      "// /* tunectl end: f guard 1 */\n"
      "/* tunectl begins here */\n";
  EXPECT_EQ(TunedFile("a.c", text).original(), text);
}

TEST(Splice, MarkersSurviveAFormatter) {
  const std::string text =
      "a;\n    /* tunectl begin: f\n     * helpers */\nb;\n/* tunectl end: f helpers\n */  \nc;\n";
  EXPECT_EQ(TunedFile("a.c", text).original(), "a;\nc;\n");
}

TEST(Splice, DamagedMarkersAreALocatedError) {
  const std::string guard = "/* tunectl begin: f guard 1 */\n";
  const std::string guardEnd = "/* tunectl end: f guard 1 */\n";
  const std::string close = "/* tunectl begin: f close 1 */\n";
  const std::string closeEnd = "/* tunectl end: f close 1 */\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {guard + close + closeEnd,
       "1:1: error: this marker needs '/* tunectl end: f guard 1 */' after"},
      {guard + "mine();\n" + closeEnd, "1:1: error: this marker needs '/* tunectl end: f guard 1"},
      {"\n " + guardEnd, "2:2: error: this marker needs '/* tunectl begin: f guard 1 */' before"},
      {guard + guardEnd, "1:1: error: this marker needs '/* tunectl begin: f close 1 */' after"},
      {close + closeEnd, "1:1: error: this marker needs '/* tunectl begin: f guard 1 */' before"},
      {guard + guardEnd + close, "3:1: error: this marker needs '/* tunectl end: f close 1 */'"},
      {"/* tunectl begin: f */", "1:1: error: this marker is damaged"},
      {"/* tunectl end: f guard one */", "1:1: error: this marker is damaged"}};
  for (const auto& [text, message] : cases) {
    EXPECT_THAT([&] { TunedFile("a.c", text); },
                ThrowsMessage<InputError>(HasSubstr("a.c:" + message)));
  }
}

TEST(Splice, PlacesAreNamedAsTheyAreOnDisk) {
  const Sample sample(kTwoFunctions);
  const std::string text = tuned(tuned(sample.text, sample.bindings[0]), sample.bindings[1]);
  const TunedFile file("a.c", text);
  const Location place = file.placeAsRead({"a.c", 6, 3});
  const std::string before = text.substr(0, text.find("oops;"));
  EXPECT_EQ(place.line, std::ranges::count(before, '\n') + 1);
  EXPECT_EQ(place.column, 3);
  EXPECT_EQ(place.sourceLine, "  oops;");
  EXPECT_EQ(file.placeAsRead({"a.h", 6, 3}).line, 6);
}

}  // namespace
}  // namespace tunectl::splice
