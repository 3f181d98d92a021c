#include "engine/forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "compiler/codegen/c/instructions.h"
#include "compiler/codegen/c/prelude.h"
#include "compiler/host/call_site.h"
#include "compiler/splice/markers.h"
#include "engine/parsed_source.h"
#include "engine/stored_code.h"

namespace tunectl::engine {
namespace {

using Stored = v1::SpliceRequest::Function;

struct Form {
  host::TunedCode code;  ///< Its wrappers are empty where the original is to run.
  ir::Sizes sizes;       ///< Those that it was tuned for.
  std::string comment;
  // C for how well it suits the processor; 0 where it cannot run.
  std::string fitOnX86 = "1";
  std::string fitElsewhere = "1";
};

/// A wider instruction set counts for more than the same maker.
void setFit(const v1::Machine& machine, Form& form) {
  const auto set = machine.isa() == "sse2" ? model::InstructionSet::OfTheBuild
                                           : codegen::instructionSetNamed(machine.isa());
  (set ? form.fitElsewhere : form.fitOnX86) = "0";
  if (!set) return;
  std::string fit = std::to_string(2 * (static_cast<int>(*set) + 1));
  for (const char* maker : {"intel", "amd"}) {
    if (machine.machine_class().starts_with(maker))
      fit += fmt::format(" + !!__builtin_cpu_is(\"{}\")", maker);
  }
  form.fitOnX86 = fmt::format("{} ? {} : 0", codegen::presenceOf(*set), fit);
}

Form formOf(const Stored& stored, size_t number, ParsedSource& source) {
  Form form;
  if (stored.has_code()) {
    // Only code that lists its functions can stand beside other code.
    form.code =
        stored.code().functions().empty() ? remake(stored, source) : retrieve(stored, source);
  }
  form.code.wrappers.resize(source.kernel(stored.name()).regions.size());
  std::string title = fmt::format("form {}, for {}", number, stored.machine().machine_class());
  for (const v1::Size& size : stored.sizes()) {
    form.sizes[size.name()] = size.value();
    title += fmt::format(" {}={}", size.name(), size.value());
  }
  form.comment =
      splice::commentOf(title + ": " + (stored.has_code() ? stored.recipe() : "the original"));
  return form;
}

constexpr const char* kChooser =
    R"(/* Numbers the form for this processor and the nearest sizes from 1, or returns 0. */
__attribute__((__unused__))
{linkage} int {name}(const double *tunectl_sizes) {{
  static const double tunectl_tuned[{forms}][{sizes}] = {{{{{table}}}}};
{fits}  int tunectl_best = 0, tunectl_best_fit = 0;
  double tunectl_nearest = 0;
  for (int tunectl_f = 0; tunectl_f < {forms}; tunectl_f++) {{
    double tunectl_distance = 1;
    for (int tunectl_i = 0; tunectl_i < {sizes}; tunectl_i++) {{
      const double tunectl_a = tunectl_sizes[tunectl_i] < 1 ? 1 : tunectl_sizes[tunectl_i];
      const double tunectl_b = tunectl_tuned[tunectl_f][tunectl_i];
      tunectl_distance *= tunectl_a < tunectl_b ? tunectl_b / tunectl_a : tunectl_a / tunectl_b;
    }}
    if (tunectl_fit[tunectl_f] > tunectl_best_fit ||
        (tunectl_fit[tunectl_f] == tunectl_best_fit && tunectl_distance < tunectl_nearest)) {{
      tunectl_best = tunectl_f + 1;
      tunectl_best_fit = tunectl_fit[tunectl_f];
      tunectl_nearest = tunectl_distance;
    }}
  }}
  return tunectl_best;
}}
)";

/// What tells the forms apart in one region: C expressions, and each form's values of them.
struct Marks {
  std::vector<std::string> arguments;
  std::vector<std::vector<int64_t>> tuned;
};

Marks marksOf(const std::vector<Form>& forms, const ir::Region& region,
              const host::CallSite& site) {
  Marks marks = {.tuned = std::vector<std::vector<int64_t>>(forms.size())};
  const auto add = [&](const std::string& argument, const std::vector<int64_t>& values) {
    marks.arguments.push_back(argument);
    for (size_t k = 0; k < values.size(); ++k) marks.tuned[k].push_back(values[k]);
  };
  for (const ir::Symbol& symbol : region.symbols) {
    if (!symbol.estimate) continue;
    std::vector<int64_t> values;
    for (const Form& form : forms) {
      if (const auto value = ir::evaluate(symbol.estimate, form.sizes))
        values.push_back(std::max<int64_t>(*value, 1));
    }
    if (values.size() == forms.size() && std::ranges::min(values) != std::ranges::max(values))
      add(fmt::format("(double)({})", site.arguments.at(symbol.name)), values);
  }
  if (marks.arguments.empty()) add("1", std::vector<int64_t>(forms.size(), 1));
  return marks;
}

std::string chooserOf(const std::string& name, const std::vector<Form>& forms, const Marks& marks,
                      const char* linkage) {
  std::vector<std::string> rows;
  for (const std::vector<int64_t>& row : marks.tuned)
    rows.push_back(fmt::to_string(fmt::join(row, ", ")));
  const auto declared = [&](std::string Form::* fit) {
    return fmt::format("  const int tunectl_fit[] = {{{}}};\n",
                       fmt::join(std::views::transform(forms, fit), ", "));
  };
  std::string fits = declared(&Form::fitOnX86);
  if (const std::string others = declared(&Form::fitElsewhere); others != fits)
    fits = fmt::format("#ifdef __x86_64__\n{}#else\n{}#endif\n", fits, others);
  return fmt::format(kChooser, fmt::arg("linkage", linkage), fmt::arg("name", name),
                     fmt::arg("forms", forms.size()), fmt::arg("sizes", marks.arguments.size()),
                     fmt::arg("fits", fits), fmt::arg("table", fmt::join(rows, "}, {")));
}

class Dispatcher {
 public:
  Dispatcher(const std::vector<Form>& forms, const host::BoundKernel& bound)
      : forms_(forms), kernel_(bound.kernel), binding_(bound.binding) {
    const auto hasTag = [&](const std::string& name) {
      return name.starts_with("tunectl_") && name.find(tag_) != std::string::npos;
    };
    while (std::ranges::any_of(binding_.reservedNames, hasTag)) tag_ += 'x';
  }

  host::TunedCode run() const {
    host::TunedCode code;
    std::string choosers;
    code.wrappers.resize(kernel_.regions.size());
    for (size_t region = 0; region < kernel_.regions.size(); ++region) {
      const auto rewrites = [&](const Form& form) {
        return !form.code.wrappers[region].before.empty();
      };
      if (std::ranges::none_of(forms_, rewrites)) continue;
      const std::string stem =
          fmt::format("tunectl_{}_{}{}", host::identifierFor(kernel_.function), region, tag_);
      const Marks marks = marksOf(forms_, kernel_.regions[region], binding_.sites[region]);
      choosers += chooserOf(stem + "_for", forms_, marks, binding_.linkage());
      code.wrappers[region] = {choice(region, stem, marks), "}}\n"};
    }
    if (choosers.empty()) return code;
    code.helpers = codegen::withPrelude(choosers, code.wrappers, binding_.language);
    for (size_t k = 0; k < forms_.size(); ++k) {
      if (forms_[k].code.helpers.empty()) continue;
      code.helpers += "TUNECTL_QUIET\n" + inOwnNames(k, forms_[k].code.helpers) + "TUNECTL_LOUD\n";
    }
    return code;
  }

 private:
  /// All forms name their functions alike. The preprocessor tells them apart, so that the text of
  /// each stays that which was verified.
  std::string inOwnNames(size_t form, const std::string& text) const {
    std::string opening;
    std::string closing;
    for (const std::string& name : forms_[form].code.functions) {
      opening += fmt::format("#define {0} {0}{1}{2}\n", name, tag_, form + 1);
      closing += fmt::format("#undef {}\n", name);
    }
    return opening + text + closing;
  }

  /// Each form keeps its own guard, around a flag that stands for the user's loops.
  std::string choice(size_t region, const std::string& chosen, const Marks& marks) const {
    const std::string failed = chosen + "_failed";
    const auto fallBack = [&](const char* reason) {
      return fmt::format("TUNECTL_FELL_BACK({}, \"{}\");\n", region, reason);
    };
    const std::string choose =
        fmt::format("const double tunectl_sizes[] = {{{1}}}; {0} = {0}_for(tunectl_sizes);", chosen,
                    fmt::join(marks.arguments, ", "));
    std::string text = fmt::format(
        "{{\nTUNECTL_QUIET\nint {0} = 0, {1} = 0;\n#if TUNECTL_AVAILABLE\n{2}#endif\n"
        "if ({0} == 0) {{\n{3}{1} = 1;\n}}\n",
        chosen, failed, host::whereChecksPass(binding_.sites[region], choose),
        fallBack("no form suits this machine or build"));
    for (size_t k = 0; k < forms_.size(); ++k) {
      const auto& [before, after] = forms_[k].code.wrappers[region];
      text += fmt::format(
          "{}\nif ({} == {}) {{\n{}{} = 1;\n{}}}\n", forms_[k].comment, chosen, k + 1,
          before.empty() ? fallBack("no form is faster at these sizes") : inOwnNames(k, before),
          failed, after);
    }
    return text + fmt::format("TUNECTL_LOUD\nif ({}) {{\n", failed);
  }

  const std::vector<Form>& forms_;
  const ir::Kernel& kernel_;
  const host::Binding& binding_;
  std::string tag_ = "_form";
};

}  // namespace

host::TunedCode combine(const std::vector<Stored>& stored, ParsedSource& source) {
  const bool hasClasses = std::ranges::any_of(stored, [&](const Stored& one) {
    return one.machine().machine_class() != stored.front().machine().machine_class();
  });
  std::vector<Form> forms;
  for (const Stored& one : stored) {
    forms.push_back(formOf(one, forms.size() + 1, source));
    if (hasClasses) setFit(one.machine(), forms.back());
  }
  return Dispatcher(forms, source.bound(stored.front().name())).run();
}

}  // namespace tunectl::engine
