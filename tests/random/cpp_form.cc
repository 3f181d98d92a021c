#include "tests/random/cpp_form.h"

#include <fmt/format.h>

#include <map>
#include <regex>
#include <sstream>

#include "compiler/splice/tokens.h"

namespace tunectl::random {
namespace {

/// How the subscripts of one array are written: what stands for its name and first bracket, for the
/// brackets between two subscripts, and for the last.
struct Spelling {
  std::string opening;
  std::string between;
  std::string closing;
};

std::string withSpellings(const std::string& body,
                          const std::map<std::string, Spelling>& spellings) {
  const std::vector<splice::Token> tokens = splice::tokensOf(body);
  std::vector<const Spelling*> open;
  std::string text;
  size_t from = 0;
  for (size_t k = 0; k + 1 < tokens.size(); ++k) {
    const bool isBeforeBracket = tokens[k + 1].spelling == "[";
    if (!isBeforeBracket && tokens[k].spelling != "]") continue;
    text += body.substr(from, tokens[k].begin - from);
    if (tokens[k].spelling != "]") {
      text += open.emplace_back(&spellings.at(tokens[k].spelling))->opening;
    } else {
      text += isBeforeBracket ? open.back()->between : open.back()->closing;
      if (!isBeforeBracket) open.pop_back();
    }
    from = tokens[k += isBeforeBracket ? 1 : 0].end;
  }
  return text + body.substr(from);
}

std::string withOtherLoops(const std::string& body, Dice& dice) {
  static const std::regex head(R"(( +)for \((int|long) (\w) = (.*); \3 < (.*); \3 \+= 1\) \{)");
  std::vector<std::string> awaited;  // The last lines of lambdas.
  std::string text;
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line);) {
    std::smatch parts;
    if (!awaited.empty() && line == awaited.back()) {
      awaited.pop_back();
      line += ");";
    } else if (std::regex_match(line, parts, head) && dice.percent(60)) {
      const bool isLambda = dice.percent(50);
      if (isLambda) awaited.push_back(parts.str(1) + "}");
      line = parts.format(isLambda ? "$1forEach<$2>($4, $5, [&]($2 $3) {"
                                   : "$1for (const $2 $3 : Range<$2>{$2($4), $2($5)}) {");
    }
    text += line + '\n';
  }
  return text;
}

}  // namespace

Nest inCpp(Nest nest, Dice& dice) {
  using enum Nest::Layout;
  std::string head = "void kernel(int n, int m, int steps, int side, int wide";
  std::string accessors;
  std::map<std::string, Spelling> spellings;
  for (const Nest::Array& array : nest.arrays) {
    const std::string& name = array.name;
    std::vector<Spelling> ways = {{name + "[", "][", "]"}};
    std::string type =
        fmt::format("Grid<{}, {}>", array.type, array.layout == Flat ? 1 : array.rank);
    std::string argument = fmt::format("{}(({} *)START, c->{})", type, array.type, array.extent());
    if (array.layout == RowPointers || (array.layout == Flat && dice.percent(60))) {
      const bool isOwned = array.layout == Flat && dice.percent(30);
      type = fmt::format(fmt::runtime(array.layout == RowPointers ? "std::vector<std::vector<{}>> &"
                                      : isOwned                   ? "std::unique_ptr<{}[]> &"
                                                                  : "std::vector<{}> &"),
                         array.type);
      argument.clear();
      if (!isOwned) ways.push_back({name + ".at(", ").at(", ")"});
      if (!isOwned) ways.push_back({name + ".begin()[", "].data()[", "]"});
    } else {
      if (dice.percent(50)) type = "const " + type + " &";
      ways.push_back({name + "(", ", ", ")"});
      ways.push_back({"at_" + name + "(", ", ", ")"});
    }
    const Spelling& chosen = spellings[name] = dice.pick(ways);
    if (chosen.opening.starts_with("at_"))
      accessors += fmt::format(
          "  auto at_{0} = [&](auto... at) -> {1} & {{ return {0}(at...); }};\n", name, array.type);
    head += fmt::format(", {} {}", type, name);
    nest.cppArguments.push_back(argument);
  }
  const std::string body = nest.text.substr(nest.text.find('{') + 2);
  nest.plainText = head + ") {\n" + body;
  nest.text = fmt::format("#include \"classes.h\"\n{}) {{\n{}{}", head, accessors,
                          withOtherLoops(withSpellings(body, spellings), dice));
  nest.isRestrict = false;
  return nest;
}

}  // namespace tunectl::random
