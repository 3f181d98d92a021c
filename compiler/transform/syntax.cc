#include "compiler/transform/syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace tunectl::transform::syntax {
namespace {

constexpr size_t kLongestRecipe = 100'000;
constexpr int64_t kLargestNumber = 1'000'000;
constexpr int64_t kLargestMemory = int64_t{1} << 40;

bool isDigit(char c) { return c >= '0' && c <= '9'; }

class Parser {
 public:
  explicit Parser(std::string text) : text_(std::move(text)) {
    std::ranges::replace_if(text_, [](unsigned char c) { return std::isspace(c) != 0; }, ' ');
  }

  std::vector<Call> recipe() {
    if (const std::string version = label(':'); !version.empty() && version != "v1") {
      at_ = 0;
      fail("this release reads recipes of version v1, not " + version);
    }
    std::vector<Call> steps;
    while (peek() != '\0') {
      steps.push_back(step());
      if (peek() != '\0') expect(';');
    }
    if (at_ < text_.size()) fail("expected a step");
    return steps;
  }

 private:
  Call step() {
    peek();
    Call result{.location = here()};
    result.name = word();
    if (result.name.empty()) fail("expected a step, such as tile(S0: i=32)");
    expect('(');
    inOffload_ = result.name == "offload";
    do {
      Clause& clause = result.clauses.emplace_back(Clause{label(':')});
      if (peek() == ')' || peek() == '|') continue;
      do {
        clause.arguments.push_back(argument());
      } while (accept(','));
    } while (accept('|'));
    expect(')');
    return result;
  }

  Argument argument() {
    Argument result{label('=')};
    const int64_t largest = result.key == "memory" && inOffload_ ? kLargestMemory : kLargestNumber;
    if (accept('[')) {
      result.isPlace = true;
      result.constant = number(largest);
      expect(']');
      return result;
    }
    for (int64_t sign = accept('-') ? -1 : 1; sign != 0; sign = accept('+') ? 1 : -accept('-')) {
      const bool counted = isDigit(peek());
      const int64_t factor = sign * (counted ? number(largest) : 1);
      const bool times = counted && accept('*');
      if (const std::string name = word(); !name.empty()) {
        result.terms.push_back({factor, name});
      } else if (counted && !times) {
        result.constant += factor;
      } else {
        fail("expected a name or a number");
      }
    }
    return result;
  }

  /// A word followed by `mark`, or else nothing.
  std::string label(char mark) {
    const size_t start = at_;
    std::string name = word();
    if (!name.empty() && accept(mark)) return name;
    at_ = start;
    return "";
  }

  std::string word() {
    const auto inWord = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '$' || c > 127;
    };
    if (isDigit(peek())) return "";
    const size_t start = at_;
    while (at_ < text_.size() && inWord(text_[at_])) ++at_;
    return text_.substr(start, at_ - start);
  }

  int64_t number(int64_t largest) {
    if (!isDigit(peek())) fail("expected a number");
    int64_t value = 0;
    for (; isDigit(text_[at_]); ++at_) {
      value = value * 10 + (text_[at_] - '0');
      if (value > largest) fail(fmt::format("numbers go up to {}", largest));
    }
    return value;
  }

  char peek() {
    while (text_[at_] == ' ') ++at_;
    return text_[at_];
  }

  bool accept(char c) {
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  void expect(char c) {
    if (!accept(c)) fail(fmt::format("expected '{}'", c));
  }

  Location here() const { return {"recipe", 1, static_cast<int>(at_) + 1, text_}; }

  [[noreturn]] void fail(std::string cause) const {
    throw InputError(Diagnostic{here(), std::move(cause), "docs/recipes.md has the grammar"});
  }

  std::string text_;
  size_t at_ = 0;
  bool inOffload_ = false;
};

std::string toString(const Clause& clause) {
  std::vector<std::string> arguments;
  for (const Argument& argument : clause.arguments) arguments.push_back(toString(argument));
  const char* separator = clause.subject.empty() ? "" : arguments.empty() ? ":" : ": ";
  return fmt::format("{}{}{}", clause.subject, separator, fmt::join(arguments, ", "));
}

}  // namespace

std::vector<Call> parse(const std::string& text) {
  if (text.size() > kLongestRecipe) {
    throw InputError(fmt::format("a recipe has at most {} characters", kLongestRecipe));
  }
  return Parser(text).recipe();
}

std::string toString(const Argument& argument) {
  const std::string key = argument.key.empty() ? "" : argument.key + "=";
  if (argument.isPlace) return fmt::format("{}[{}]", key, argument.constant);
  std::string sum;
  const auto append = [&](int64_t factor, const std::string& word) {
    sum += sum.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ");
    if (std::abs(factor) != 1 || word.empty()) sum += std::to_string(std::abs(factor));
    sum += word;
  };
  for (const Term& term : argument.terms) append(term.factor, term.word);
  if (argument.constant != 0 || sum.empty()) append(argument.constant, "");
  return key + sum;
}

std::string toString(const Call& call) {
  std::vector<std::string> clauses;
  for (const Clause& clause : call.clauses) clauses.push_back(toString(clause));
  return fmt::format("{}({})", call.name, fmt::join(clauses, " | "));
}

}  // namespace tunectl::transform::syntax
