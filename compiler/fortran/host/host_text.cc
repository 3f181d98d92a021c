#include "compiler/fortran/host/host_text.h"

#include <fmt/format.h>

#include <filesystem>
#include <ranges>

#include "base/byte_order_mark.h"
#include "base/hash.h"
#include "compiler/fortran/text/lines.h"
#include "compiler/ir/lists.h"
#include "compiler/ir/syntax.h"
#include "compiler/splice/layout.h"

namespace tunectl::fortran {
namespace {

using Input = v1::FortranPassage::Input;
using Words = std::vector<std::string>;

constexpr size_t kMargin = 6;
constexpr size_t kWidth = 70;  ///< Fixed form has 72 columns.

std::string withAddress(std::string text, const std::string& address) {
  for (size_t at = 0; (at = text.find('@')) != std::string::npos;) text.replace(at, 1, address);
  return text;
}

}  // namespace

HostText::HostText(const std::string& path, const v1::FortranSource& source)
    : path_(path),
      byteOrderMark_(source.text().substr(0, byteOrderMarkLength(source.text()))),
      lines_(markedLinesOf(path, source.text())),
      isFixedForm_(source.is_fixed_form()),
      lacksAssumedType_(source.lacks_assumed_type()) {}

HostText::HostText(const v1::FortranPassage& withReference)
    : lines_(markedLinesOf("", withReference.reference())), isReference_(true) {}

/// With those that their declarations and checks name.
HostText::Inputs HostText::inputsOf(const Hook& hook) const {
  Inputs inputs;
  if (hook.passage == nullptr) return inputs;
  std::set<std::string> names = hook.inputs;
  for (const Input& input : hook.passage->inputs() | std::views::reverse) {
    if (!names.contains(input.name())) continue;
    inputs.insert(inputs.begin(), &input);
    names.merge(identifiersIn(input.declaration() + (isReference_ ? "" : ' ' + input.check())));
  }
  return inputs;
}

/// Its name is a hash, so that a Fortran file links only with the C that was written for it.
std::string HostText::define(const Hook& hook, const Inputs& inputs, const std::string& basis) {
  Words parameters = {"int *tunectl_done"};
  std::string opening;
  std::string closing;
  for (const Input* input : inputs) {
    const std::string address = fmt::format("tunectl_{}", parameters.size());
    if (!input->actual().empty()) parameters.push_back("void *" + address);
    if (!input->check().empty() && !isReference_)
      opening += fmt::format("  if (!({})) {{ {} return; }}\n",
                             withAddress(input->check(), address), hook.onOtherShape);
    opening += "  " + withAddress(input->declaration(), address) + '\n';
    if (input->declaration().find("#define") != std::string::npos)
      closing += "#undef " + input->name() + '\n';
    // The user's loops may store nothing there, and it may be a constant.
    if (input->is_value() && hook.written.contains(input->name()))
      closing += fmt::format(
          "  if (__builtin_memcmp({0}, &{1}, sizeof {1})) __builtin_memcpy({0}, &{1}, sizeof "
          "{1});\n",
          address, input->name());
  }
  const std::string rest =
      fmt::format("({}) {{\n{}{}\n{}  *tunectl_done = 1;\n}}\n", fmt::join(parameters, ", "),
                  opening, hook.statements, closing);
  std::string name = fmt::format(
      "tunectl_{:.16}", sha256(std::filesystem::path(path_).filename().string() + basis + rest));
  if (defined_.insert(name).second)
    functions_ +=
        fmt::format("__attribute__((__weak__, __visibility__(\"hidden\")))\nvoid {}{}", name, rest);
  return name;
}

/// It is pure so that it may be called anywhere, and leaves the `.mod` file as it was.
std::string HostText::interfaceOf(const std::string& function, const Hook& hook,
                                  const Inputs& given) const {
  Words dummies = {"t0"};
  std::map<std::string, Words> byDeclaration;
  const auto declare = [&](const std::string& type, bool isWritten) {
    byDeclaration[fmt::format("{}, intent({})", lacksAssumedType_ ? type : "type(*)",
                              isWritten ? "inout" : "in")]
        .push_back(dummies.back());
  };
  declare("integer(c_int)", true);
  for (const Input* input : given) {
    dummies.push_back(fmt::format("t{}", dummies.size()));
    declare(input->interoperable_type(), hook.written.contains(input->name()));
  }
  std::string text = fmt::format("interface\npure subroutine {}({}) bind(C)\n{}", function,
                                 fmt::join(dummies, ", "),
                                 lacksAssumedType_ ? "use, intrinsic :: iso_c_binding\n" : "");
  for (const auto& [declaration, names] : byDeclaration)
    text += fmt::format("{} :: {}\n", declaration, fmt::join(names, ", "));
  return text + "end subroutine\nend interface\n";
}

std::string HostText::blockFor(const Hook& hook, int label, const std::string& basis, bool skips) {
  const Inputs inputs = inputsOf(hook);
  const std::string function = define(hook, inputs, basis);
  const Inputs given =
      filtered(inputs, [](const Input* input) { return !input->actual().empty(); });
  const std::string block = fmt::format("tunectl_{}", label);
  std::set<std::string> uses;
  Words conditions;
  std::string tests;
  if (hook.passage != nullptr && !isReference_) {
    if (!hook.passage->macro_tests().empty())
      tests = fmt::format("#if !({})\nexit {}\n#endif\n",
                          fmt::join(hook.passage->macro_tests(), " && "), block);
    extend(conditions, hook.passage->conditions());
    for (const Input* input : given) {
      extend(conditions,
             filtered(Words(input->conditions().begin(), input->conditions().end()),
                      [&](const std::string& one) { return !contains(conditions, one); }));
      for (const std::string& use : linesOf(input->use())) uses.insert(use);
    }
  }
  for (const std::string& condition : conditions)
    tests += fmt::format("if (.not. ({})) exit {}\n", condition, block);
  Words arguments = {"tunectl_done"};
  extend(arguments, mapped(given, [&](const Input* one) {
           return isReference_ ? one->actual_in_reference() : one->actual();
         }));
  const std::set<std::string> named =
      identifiersIn(tests + fmt::to_string(fmt::join(arguments, " ")));
  const Words intrinsics = filtered(Words{"allocated", "associated", "is_contiguous", "lbound",
                                          "present", "storage_size", "ubound"},
                                    [&](const std::string& name) { return named.contains(name); });
  return laidOut(fmt::format(
      "{0}: block\n{1}{2}{3}integer(4) :: tunectl_done\n{4}tunectl_done = 0\ncall {5}({6})\n{7}end "
      "block {0}\n",
      block, fmt::join(uses, ""),
      intrinsics.empty() ? "" : fmt::format("intrinsic :: {}\n", fmt::join(intrinsics, ", ")),
      interfaceOf(function, hook, given), tests, function, fmt::join(arguments, ", "),
      skips ? fmt::format("if (tunectl_done /= 0) go to {}\n", label) : ""));
}

std::string HostText::laidOut(const std::string& statements) const {
  std::string text;
  for (std::string rest : linesOf(statements)) {
    std::string margin(rest.starts_with('#') ? 0 : kMargin, ' ');
    while (!margin.empty() && kMargin + rest.size() > kWidth) {
      const size_t gap = rest.find_last_of(" (%", kWidth - kMargin - 1);
      const size_t length = gap == std::string::npos ? kWidth - kMargin : gap + 1;
      text += margin + rest.substr(0, length) + (isFixedForm_ ? "\n" : "&\n");
      rest.erase(0, length);
      margin.back() = '&';
    }
    text += margin + rest;
  }
  return text;
}

int HostText::freeLabel() {
  const auto isUsed = [&](const MarkedLine& line) {
    return !line.isAdded && line.text.find(std::to_string(lastLabel_)) != std::string::npos;
  };
  do --lastLabel_;
  while (std::ranges::any_of(lines_, isUsed));
  return lastLabel_;
}

void HostText::callBefore(int line, const Hook& hook, const splice::Label& label) {
  before_[line] += marked(label, blockFor(hook, freeLabel(), "", false));
}

void HostText::callAfter(int line, const Hook& hook, const splice::Label& label) {
  after_[line].insert(0, marked(label, blockFor(hook, freeLabel(), "", false)));
}

void HostText::callInsteadOf(const v1::LineRange& lines, const Hook& hook,
                             const splice::Label& label, const std::string& basis) {
  const int end = freeLabel();
  before_[lines.first()] += marked(label, blockFor(hook, end, basis, true));
  after_[lines.last()].insert(0, marked({label.function, splice::Label::Part::Close, label.region},
                                        fmt::format("{} continue\n", end)));
}

std::string HostText::fortran(int first, int last) const {
  std::string text = first == 1 ? byteOrderMark_ : "";
  for (int line = first; line <= std::min<int>(last, static_cast<int>(lines_.size())); ++line) {
    const MarkedLine& own = lines_[line - 1];
    const auto add = [&](const std::map<int, std::string>& additions) {
      if (!additions.contains(line)) return;
      for (const std::string& added : linesOf(additions.at(line)))
        text.append(added, 0, added.size() - 1).append(splice::lineEnding(own.text, 0));
    };
    add(before_);
    if (!own.isAdded) text += own.text;
    add(after_);
  }
  return text;
}

std::string HostText::fortranKeepingLines() const {
  std::string text;
  // A file that has been preprocessed names its own places, and must do so on its first line.
  const bool isPreprocessed = !lines_.empty() && lines_[0].text.starts_with("# ");
  bool isInStep = false;
  for (int line = 1; line <= std::ssize(lines_); ++line) {
    if (before_.contains(line)) text += before_.at(line);
    const bool isOwn = !lines_[line - 1].isAdded;
    if (isOwn && !isPreprocessed && (!isInStep || before_.contains(line)))
      text += fmt::format("# {} {}\n", line, ir::stringLiteral(path_));
    if (isOwn) text += lines_[line - 1].text;
    if (after_.contains(line)) text += after_.at(line);
    isInStep = isOwn && !after_.contains(line);
  }
  return text;
}

}  // namespace tunectl::fortran
