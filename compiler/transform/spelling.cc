#include "compiler/transform/spelling.h"

#include <fmt/format.h>

#include <span>

namespace tunectl::transform {
namespace {

[[noreturn]] void expected(const std::string& what, const syntax::Argument& text) {
  throw Misfit(fmt::format("expected {}, not '{}'", what, syntax::toString(text)));
}

}  // namespace

void Spelling::subject(std::string& statement) {
  if (!isReading_) {
    statement_ = clause().subject = statement;
    return;
  }
  statement = std::exchange(clause().subject, "");
  if (statement.empty()) throw Misfit("expected one statement, a colon and a list");
}

void Spelling::finish() const {
  if (clause_ + 1 < call_.clauses.size() || !call_.clauses[0].subject.empty())
    throw Misfit("unexpected ':' or '|'");
  for (const Argument& left : call_.clauses[0].arguments) {
    throw Misfit(left.key.empty() ? "too many arguments" : "there is no option '" + left.key + "'");
  }
  if (!missingKey_.empty()) throw Misfit("expected " + missingKey_ + "=");
}

std::vector<syntax::Argument>::iterator Spelling::find(const std::optional<std::string>& key) {
  auto& arguments = clause().arguments;
  return key ? std::ranges::find(arguments, *key, &Argument::key) : arguments.begin();
}

size_t Spelling::countLeft(bool withKeys) {
  const auto& arguments = clause().arguments;
  return withKeys ? arguments.size() : std::ranges::count(arguments, "", &Argument::key);
}

syntax::Argument& Spelling::take(const std::optional<std::string>& key) {
  auto& arguments = clause().arguments;
  if (!isReading_) return arguments.emplace_back(Argument{key.value_or("")});
  if (!clause().subject.empty()) finish();
  const auto found = find(key);
  if (found == arguments.end()) throw Misfit("too few arguments");
  taken_ = std::move(*found);
  arguments.erase(found);
  // A released recipe may give an option twice, and the first counts.
  if (key && !key->empty()) std::erase_if(arguments, [&](auto& one) { return one.key == key; });
  return taken_;
}

void Spelling::carry(Argument& text, std::string& name) {
  if (!isReading_) text.terms = {{1, name}};
  if (text.terms.size() != 1 || text.terms[0].factor != 1 || text.constant != 0)
    expected("a name", text);
  name = text.terms[0].word;
  if (statement_.empty()) statement_ = name;
}

void Spelling::carry(Argument& text, Names& names) {
  if (!isReading_)
    text.terms = mapped(names, [](const std::string& name) { return Term{1, name}; });
  names = mapped(text.terms, &Term::word);
  if (names.empty()) throw Misfit("expected statements");
  statement_ = names[0];
}

void Spelling::carry(Argument& text, int64_t& number) const {
  if (!isReading_) text.constant = number;
  if (!text.terms.empty() || text.isPlace) expected("a number", text);
  number = text.constant;
}

void Spelling::carry(Argument& text, LoopName& loop) {
  std::string name = loop.loop.empty() ? loop.statement : loop.statement + "." + loop.loop;
  carry(text, name);
  const size_t dot = name.find('.');
  loop = {name.substr(0, dot), dot == std::string::npos ? "" : name.substr(dot + 1)};
  if (!std::exchange(hasLoop_, true)) statement_ = loop.statement;
}

void Spelling::carry(Argument& text, Amount& amount) const {
  if (!isReading_) text.key = amount.loop;
  amount.loop = text.key;
  carry(text, amount.value);
}

void Spelling::carry(Argument& text, Sum& sum) const {
  if (!isReading_) text = {text.key, sum.terms, sum.constant};
  if (text.isPlace) expected("a sum", text);
  sum = {text.terms, text.constant};
}

void Spelling::carry(Argument& text, Reschedule::Level& level) const {
  if (!isReading_) text = {level.name, {}, level.place.value_or(0), level.place.has_value()};
  level.name = text.key;
  if (!text.isPlace) return carry(text, level.value);
  level.place = text.constant;
}

template <typename Choice>
void Spelling::choose(Argument& text, Choice& choice, const Names& words) {
  std::string word = words.at(static_cast<size_t>(choice));
  carry(text, word);
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) {
    const auto others = std::span(words).first(words.size() - 1);
    expected(fmt::format("{} or {}", fmt::join(others, ", "), words.back()), text);
  }
  choice = static_cast<Choice>(found - words.begin());
}

void Spelling::carry(Argument& text, model::Fuses& side) {
  choose(text, side, {"none", "left", "right"});
}

void Spelling::carry(Argument& text, model::InstructionSet& set) {
  choose(text, set, {model::kInstructionSetNames.begin(), model::kInstructionSetNames.end()});
}

void Spelling::carry(Argument& text, Peel::Way& way) {
  choose(text, way, {"first", "second", "both"});
}

}  // namespace tunectl::transform
