#pragma once

#include "compiler/transform/steps.h"

namespace tunectl::transform {

/// Carries a step's fields from its text, or to it. A step lists them once, so that whatever is
/// printed reads back the same. Text of another form throws Misfit.
class Spelling {
 public:
  static Spelling toRead(syntax::Call call) { return {std::move(call), true}; }
  static Spelling toWrite(std::string_view name) { return {{std::string(name), {{}}}, false}; }

  /// `S1:`
  void subject(std::string& statement);
  /// `S1`, or else `S1:` and a list.
  template <typename Value>
  void subjectAndAny(std::string& statement, std::vector<Value>& values) {
    if (isReading_ ? clause().subject.empty() : values.empty()) return operand(statement);
    subject(statement);
    operands(values);
  }

  /// The next argument that has no key.
  template <typename Value>
  void operand(Value& value) {
    carry(take(""), value);
  }

  /// All those that are left. Values that have names of their own take keys too.
  template <typename Value>
  void operands(std::vector<Value>& values, size_t fewest = 1) {
    constexpr bool kHasKey = requires(Value value) { value.value; };
    if (isReading_) values.resize(std::max(fewest, countLeft(kHasKey)));
    for (Value& value : values) carry(kHasKey ? take(std::nullopt) : take(""), value);
  }

  /// `key=value`
  template <typename Value>
  void option(const std::string& key, Value& value) {
    if (!isReading_ || find(key) != clause().arguments.end()) return carry(take(key), value);
    missingKey_ = key;
  }
  template <typename Value>
  void option(const std::string& key, std::optional<Value>& value) {
    if (isReading_ && find(key) != clause().arguments.end()) value.emplace();
    if (value) option(key, *value);
  }

  /// `... | ...`: has `each` spell every value as a clause.
  template <typename Value, typename Each>
  void clauses(std::vector<Value>& values, const Each& each) {
    values.resize(isReading_ ? call_.clauses.size() : values.size());
    call_.clauses.resize(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      clause_ = i;
      each(values[i]);
    }
  }

  /// Requires that all the text has been read.
  void finish() const;
  const syntax::Call& call() const { return call_; }
  /// One that the step names; empty if there is none.
  const std::string& statement() const { return statement_; }

 private:
  using Argument = syntax::Argument;

  Spelling(syntax::Call call, bool isReading) : call_(std::move(call)), isReading_(isReading) {}

  syntax::Clause& clause() { return call_.clauses[clause_]; }
  std::vector<Argument>::iterator find(const std::optional<std::string>& key);
  size_t countLeft(bool withKeys);
  /// The next argument with that key, or with any: cut out of the text, or added to it.
  Argument& take(const std::optional<std::string>& key);

  void carry(Argument& text, std::string& name);
  void carry(Argument& text, Names& names);
  void carry(Argument& text, int64_t& number) const;
  void carry(Argument& text, LoopName& loop);
  void carry(Argument& text, Amount& amount) const;
  void carry(Argument& text, Sum& sum) const;
  void carry(Argument& text, Reschedule::Level& level) const;
  void carry(Argument& text, model::Fuses& side);
  void carry(Argument& text, model::InstructionSet& set);
  void carry(Argument& text, Peel::Way& way);
  template <typename Choice>
  void choose(Argument& text, Choice& choice, const Names& words);

  syntax::Call call_;
  bool isReading_;
  size_t clause_ = 0;
  Argument taken_;
  std::string missingKey_;  ///< Reported last, since it may be one that is misspelt.
  std::string statement_;
  bool hasLoop_ = false;  ///< A loop tells the statement better than a plain name does.
};

// The fields of a Definition. Each takes a member of the step, and spells it as its namesake above.

auto subject(auto member) {
  return [=](Spelling& text, auto& step) { text.subject(step.*member); };
}
auto operand(auto member) {
  return [=](Spelling& text, auto& step) { text.operand(step.*member); };
}
auto operands(auto member, size_t fewest = 1) {
  return [=](Spelling& text, auto& step) { text.operands(step.*member, fewest); };
}
auto option(const char* key, auto member) {
  return [=](Spelling& text, auto& step) { text.option(key, step.*member); };
}

}  // namespace tunectl::transform
