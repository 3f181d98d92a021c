#include "compiler/transform/recipe.h"

#include <fmt/format.h>

#include "compiler/transform/spelling.h"

namespace tunectl::transform {
namespace {

template <typename... Kinds>
Recipe blanksOf(const std::variant<Kinds...>& /*any*/) {
  return {Kinds{}...};
}

void spell(Spelling& spelling, Step& step) {
  const auto spellFields = [&](auto& typed) {
    for (const auto& field : typed.kDefinition.fields) field(spelling, typed);
  };
  std::visit(spellFields, step);
}

Spelling spelt(Step step) {
  Spelling spelling = Spelling::toWrite(kindOf(step).name);
  spell(spelling, step);
  return spelling;
}

Diagnostic complaint(Location location, const StepKind& kind, const std::string& cause) {
  return {std::move(location), fmt::format("{}: {}", kind.name, cause),
          fmt::format("the step is written {}", kind.usage)};
}

Step readStep(const syntax::Call& call) {
  static const Recipe blanks = blanksOf(Step());
  std::vector<std::string_view> names;
  for (const Step& blank : blanks) {
    if (names.emplace_back(kindOf(blank).name) != call.name) continue;
    try {
      Step step = blank;
      Spelling spelling = Spelling::toRead(call);
      spell(spelling, step);
      spelling.finish();
      return step;
    } catch (const Misfit& misfit) {
      throw InputError(complaint(call.location, kindOf(blank), misfit.cause()));
    }
  }
  throw InputError({call.location, fmt::format("there is no step '{}'", call.name),
                    fmt::format("the steps are: {}", fmt::join(names, ", "))});
}

}  // namespace

Recipe parseRecipe(const std::string& text) { return mapped(syntax::parse(text), readStep); }

std::string toString(const Step& step) { return syntax::toString(spelt(step).call()); }

std::string toString(const Recipe& recipe) {
  const auto steps = mapped(recipe, [](const Step& step) { return toString(step); });
  return fmt::to_string(fmt::join(steps, "; "));
}

const StepKind& kindOf(const Step& step) {
  return *std::visit([](const auto& typed) { return &typed.kDefinition.kind; }, step);
}

std::string statementOf(const Step& step) { return spelt(step).statement(); }

Diagnostic diagnose(const Recipe& recipe, size_t step, const std::string& cause) {
  const std::string text = toString(recipe);
  const Recipe rest(recipe.begin() + static_cast<ptrdiff_t>(step), recipe.end());
  const int column = static_cast<int>(text.size() - toString(rest).size()) + 1;
  return complaint({"recipe", 1, column, text}, kindOf(recipe[step]), cause);
}

}  // namespace tunectl::transform
