#include "engine/forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "compiler/codegen/prelude.h"
#include "compiler/splice/tokens.h"
#include "engine/parsed_source.h"
#include "engine/stored_code.h"

namespace tunectl::engine {
namespace {

using Form = v1::SpliceRequest::Function;

struct InstructionSet {
  std::string_view name;
  std::vector<std::string_view> features;  ///< As `__builtin_cpu_supports` spells them.
};

/// Those of x86-64, narrowest first.
const std::array<InstructionSet, 4> kInstructionSets = {
    {{"sse2", {"sse2"}},
     {"avx", {"avx"}},
     {"avx2", {"avx2", "fma"}},
     {"avx512", {"avx2", "fma", "avx512f", "avx512vl", "avx512dq", "avx512bw"}}}};

const InstructionSet* instructionSetOf(const Form& form) {
  const auto* found =
      std::ranges::find(kInstructionSets, form.machine().isa(), &InstructionSet::name);
  return found == kInstructionSets.end() ? nullptr : found;
}

/// C for how well a form suits an x86-64 processor; 0 where it cannot run there.
std::string fitOnX86(const Form& form) {
  const InstructionSet* set = instructionSetOf(form);
  if (set == nullptr) return "0";
  std::string fit = fmt::format("__builtin_cpu_supports(\"{}\") ? {}",
                                fmt::join(set->features, "\") && __builtin_cpu_supports(\""),
                                2 * (set - kInstructionSets.data() + 1));
  for (const char* maker : {"intel", "amd"}) {
    if (form.machine().machine_class().starts_with(maker))
      fit += fmt::format(" + !!__builtin_cpu_is(\"{}\")", maker);
  }
  return fit + " : 0";
}

constexpr const char* kChooser =
    R"(/* Numbers the form for this processor and the nearest sizes from 1, or returns 0. */
__attribute__((__unused__))
static int {name}(const double *tunectl_sizes) {{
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

class Combination {
 public:
  Combination(const std::vector<Form>& forms, ParsedSource& source)
      : forms_(forms),
        kernel_(source.kernel(forms.front().name())),
        hasClasses_(std::ranges::any_of(forms, [&](const Form& form) {
          return form.machine().machine_class() != forms.front().machine().machine_class();
        })) {
    const auto hasTag = [&](const std::string& name) {
      return name.starts_with("tunectl_") && name.find(tag_) != std::string::npos;
    };
    while (std::ranges::any_of(kernel_.reservedNames, hasTag)) tag_ += 'x';
    for (const Form& form : forms) {
      ir::TunedCode code = form.has_code() ? retrieve(form, source) : ir::TunedCode();
      code.wrappers.resize(kernel_.regions.size());
      code.helpers = tagged(code.helpers);
      for (ir::TunedCode::Wrapper& wrapper : code.wrappers) wrapper.before = tagged(wrapper.before);
      codes_.push_back(std::move(code));
    }
  }

  ir::TunedCode code() const {
    ir::TunedCode all;
    std::string choosers;
    std::string users;
    for (size_t region = 0; region < kernel_.regions.size(); ++region) {
      const auto rewrites = [&](const ir::TunedCode& one) {
        return !one.wrappers[region].before.empty();
      };
      all.wrappers.emplace_back();
      if (std::ranges::none_of(codes_, rewrites)) continue;
      const Sizes sizes = sizesOf(kernel_.regions[region]);
      choosers += chooser(region, sizes);
      all.wrappers.back() = {callSite(region, sizes), "}}\n"};
      users += all.wrappers.back().before;
    }
    if (choosers.empty()) return all;
    for (const ir::TunedCode& one : codes_) all.helpers += one.helpers;
    all.helpers = codegen::withPrelude(choosers, users) + all.helpers;
    return all;
  }

 private:
  /// What tells the forms apart: C expressions, and each form's values of them.
  struct Sizes {
    std::vector<std::string> arguments;
    std::vector<std::vector<int64_t>> tuned;
  };

  /// Gives the next form's functions and variables names of their own.
  std::string tagged(std::string text) const {
    const std::string prefix = fmt::format("tunectl_{}_", kernel_.function);
    std::string result;
    size_t copied = 0;
    for (const splice::Token& token : splice::tokensOf(text)) {
      if (!token.spelling.starts_with(prefix) || kernel_.reservedNames.contains(token.spelling) ||
          std::isdigit(token.spelling[prefix.size()]) == 0)
        continue;
      result +=
          fmt::format("{}{}{}", text.substr(copied, token.end - copied), tag_, codes_.size() + 1);
      copied = token.end;
    }
    return result + text.substr(copied);
  }

  Sizes sizesOf(const ir::Region& region) const {
    Sizes sizes = {.tuned = std::vector<std::vector<int64_t>>(forms_.size())};
    const auto add = [&](const std::string& argument, const std::vector<int64_t>& values) {
      sizes.arguments.push_back(argument);
      for (size_t k = 0; k < values.size(); ++k) sizes.tuned[k].push_back(values[k]);
    };
    for (const ir::Symbol& symbol : region.symbols) {
      std::vector<int64_t> values;
      for (const Form& form : forms_) {
        ir::Sizes given;
        for (const v1::Size& size : form.sizes()) given[size.name()] = size.value();
        const auto value = symbol.estimate ? ir::evaluate(symbol.estimate, given) : std::nullopt;
        if (value) values.push_back(std::max<int64_t>(*value, 1));
      }
      if (values.size() == forms_.size() && std::ranges::min(values) != std::ranges::max(values))
        add(fmt::format("(double)({})", symbol.argument), values);
    }
    if (sizes.arguments.empty()) add("1", std::vector<int64_t>(forms_.size(), 1));
    return sizes;
  }

  std::string nameIn(size_t region, const char* part) const {
    return fmt::format("tunectl_{}_{}{}{}", kernel_.function, region, tag_, part);
  }

  template <typename Fit>
  std::string fits(const Fit& fitOf) const {
    std::vector<std::string> items;
    std::ranges::transform(forms_, std::back_inserter(items), fitOf);
    return fmt::format("  const int tunectl_fit[] = {{{}}};\n", fmt::join(items, ", "));
  }

  std::string chooser(size_t region, const Sizes& sizes) const {
    std::vector<std::string> rows;
    rows.reserve(sizes.tuned.size());
    for (const std::vector<int64_t>& row : sizes.tuned)
      rows.push_back(fmt::format("{}", fmt::join(row, ", ")));
    const std::string fitting =
        hasClasses_
            ? fmt::format("#ifdef __x86_64__\n{}#else\n{}#endif\n", fits(fitOnX86),
                          fits([](const Form& form) { return instructionSetOf(form) ? "0" : "1"; }))
            : fits([](const Form&) { return "1"; });
    return fmt::format(kChooser, fmt::arg("name", nameIn(region, "_for")),
                       fmt::arg("forms", forms_.size()), fmt::arg("sizes", sizes.arguments.size()),
                       fmt::arg("fits", fitting), fmt::arg("table", fmt::join(rows, "}, {")));
  }

  std::string describe(size_t k) const {
    std::string text = fmt::format("form {}, for {}", k + 1, forms_[k].machine().machine_class());
    for (const v1::Size& size : forms_[k].sizes())
      text += fmt::format(" {}={}", size.name(), size.value());
    return splice::commentOf(text + ": " +
                             (forms_[k].has_code() ? forms_[k].recipe() : "the original"));
  }

  /// Each form keeps its own guard, around a flag that stands for the user's loops.
  std::string callSite(size_t number, const Sizes& sizes) const {
    const ir::Region& region = kernel_.regions[number];
    const std::string form = nameIn(number, "");
    const std::string original = nameIn(number, "_failed");
    std::string text = fmt::format(
        "{{\nTUNECTL_QUIET\nint {} = 0, {} = 0;\n#if TUNECTL_AVAILABLE\n", form, original);
    std::string closing = "#endif\n";
    for (const ir::Check& check : region.preprocessorChecks) {
      text += fmt::format("#if {}\n", check.condition);
      closing += "#endif\n";
    }
    for (const ir::Check& check : region.checks) text += fmt::format("if ({})\n", check.condition);
    text += fmt::format("{{ {} = {}((const double[]){{{}}}); }}\n{}", form, nameIn(number, "_for"),
                        fmt::join(sizes.arguments, ", "), closing);
    text += fmt::format(
        "if ({} == 0) {{\nTUNECTL_FELL_BACK({}, \"no form suits this machine or build\");\n{} = "
        "1;\n}}\n",
        form, number, original);
    for (size_t k = 0; k < forms_.size(); ++k) {
      const auto& [before, after] = codes_[k].wrappers[number];
      const std::string leftAlone =
          fmt::format("TUNECTL_FELL_BACK({}, \"no form is faster at these sizes\");\n", number);
      text += fmt::format("{}\nif ({} == {}) {{\n{}{} = 1;\n{}}}\n", describe(k), form, k + 1,
                          before.empty() ? leftAlone : before, original, after);
    }
    return text + fmt::format("TUNECTL_LOUD\nif ({}) {{\n", original);
  }

  const std::vector<Form>& forms_;
  const ir::Kernel& kernel_;
  bool hasClasses_;
  std::string tag_ = "_form";
  std::vector<ir::TunedCode> codes_;
};

}  // namespace

ir::TunedCode combine(const std::vector<Form>& forms, ParsedSource& source) {
  return Combination(forms, source).code();
}

}  // namespace tunectl::engine
