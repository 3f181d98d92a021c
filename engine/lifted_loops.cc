#include "engine/lifted_loops.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/facts/names.h"
#include "compiler/harness/sizes.h"
#include "compiler/harness/survey.h"
#include "compiler/host/call_site.h"
#include "engine/handover.h"
#include "engine/passage.h"

namespace tunectl::engine {
namespace {

/// What opens the namespaces around a function again, and what closes them.
std::pair<std::string, std::string> namespacesAround(const clang::FunctionDecl& function) {
  std::string opening;
  std::string closing;
  for (const clang::DeclContext* scope = function.getParent(); scope; scope = scope->getParent()) {
    const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope);
    if (space == nullptr) continue;
    opening.insert(0, fmt::format("{}namespace {} {{ ", space->isInline() ? "inline " : "",
                                  frontend::nameOf(*space).str()));
    closing += " }";
  }
  return {opening, closing};
}

/// Declarations that give the parameters of its templates their arguments.
std::string argumentsOfInstance(const clang::FunctionDecl& function) {
  std::string text;
  const clang::ASTContext& context = function.getASTContext();
  for (const auto& [parameter, argument] : frontend::templateArgumentsOf(function)) {
    if (frontend::nameOf(*parameter).empty() || parameter->isImplicit()) continue;
    if (argument.getKind() == clang::TemplateArgument::Type) {
      text += fmt::format("using {} = {}; ", *parameter, frontend::spellingOf(argument, context));
    } else {
      const std::string type = frontend::spellingOf(argument.getIntegralType(), context);
      text += fmt::format("constexpr {0} {1} = ({0}){2}; ", type, *parameter,
                          argument.getAsIntegral().getExtValue());
    }
  }
  return text;
}

}  // namespace

bool LiftedLoops::areNeededFor(ParsedSource& source, const std::string& function) {
  return source.xfors() == nullptr && !source.isFortran() &&
         !canBeCalledAlone(source.unit().program(), source.unit().definition(function),
                           source.binding(function));
}

LiftedLoops::LiftedLoops(ParsedSource& source, const v1::KernelSpec& spec)
    : binding_(source.binding(spec.function())) {
  frontend::Program& program = source.unit().program();
  const clang::FunctionDecl& function = source.unit().definition(spec.function());
  const Passage passage =
      passageAround(program, function, binding_, {spec.regions().begin(), spec.regions().end()});
  const clang::SourceRange braces = function.getBody()->getSourceRange();
  if (passage.regions.empty() || braces.getBegin().isMacroID() || braces.getEnd().isMacroID())
    throw InputError("a macro holds them, or they jump out");
  regions_ = passage.regions;

  call_.set_function("tunectl_loops_of_" + host::identifierFor(spec.function()));
  *call_.mutable_source() = source.source();
  call_.mutable_source()->clear_text_on_disk();
  program.isCpp() ? liftInCpp(source, function, passage) : liftInC(source, function, passage);
  settleCall(source, spec);
}

void LiftedLoops::liftInC(ParsedSource& source, const clang::FunctionDecl& function,
                          const Passage& passage) {
  const std::string& text = source.file().original();
  const auto [handover, span, body, inside] = writePassage(
      source.unit().program(), function, source.bound(binding_.function), passage, text);
  const std::string& name = call_.function();
  const std::string head = fmt::format(
      "static void {}({})", name,
      handover.parameters.empty() ? "void" : fmt::to_string(fmt::join(handover.parameters, ", ")));
  const std::string opening = fmt::format(" __builtin_trap(); }} {} {{ ", head);
  for (host::CallSite& site : binding_.sites) {
    site.begin += opening.size() + handover.prologue.size();
    site.end += opening.size() + handover.prologue.size();
  }
  call_.mutable_source()->mutable_main()->set_text(text.substr(0, body.begin) + opening + inside +
                                                   text.substr(body.end));

  announcement_[binding_.helpersAt] =
      fmt::format("static __thread int {}_is_idle; {};\n", name, head);
  announcement_[span.begin] =
      fmt::format("{2}{0}_is_idle = 1; {0}({1}); {0}_is_idle = 0;\n", name,
                  fmt::join(handover.arguments, ", "), passage.isInBlock ? "" : "{ ");
  announcement_[span.end] = passage.isInBlock ? "" : " }";
  announcement_[body.end + 1] =
      fmt::format(" {} {{ if ({}_is_idle) return; {{ {}}} }}", head, name, inside);
}

/// A method's loops become a method of a class that is derived from its own.
void LiftedLoops::liftInCpp(ParsedSource& source, const clang::FunctionDecl& function,
                            const Passage& passage) {
  const std::string& text = source.file().original();
  const auto [handover, span, body, inside] = writePassage(
      source.unit().program(), function, source.bound(binding_.function), passage, text);
  const std::string& name = call_.function();
  auto [opening, closing] = namespacesAround(function);
  const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(function.getEnclosingNamespaceContext());
  while (space && space->isAnonymousNamespace())
    space =
        llvm::dyn_cast<clang::NamespaceDecl>(space->getParent()->getEnclosingNamespaceContext());
  std::string callee = space ? frontend::writtenNameOf(*space) + "::" : "";
  auto addresses = mapped(handover.arguments, [](const std::string& one) {
    return fmt::format("(void *)__builtin_addressof({}), ", one);
  });
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  if (method) {
    if (method->getParent()->isEffectivelyFinal() || method->getParent()->isUnion())
      throw InputError("their class is final");
    opening += fmt::format(
        "struct {}_class : ::{} {{ ", name,
        frontend::spellingOf(function.getASTContext().getRecordType(method->getParent()),
                             function.getASTContext()));
    closing.insert(0, " };");
    callee = method->isStatic() ? fmt::format("{}{}_class::", callee, name)
                                : fmt::format("(({}{}_class *)tunectl_given[{}])->", callee, name,
                                              addresses.size());
    if (!method->isStatic()) addresses.emplace_back("(void *)this, ");
  }
  opening += fmt::format("{}void {}({}){} {{ ", method && !method->isStatic() ? "" : "static ",
                         name, fmt::join(handover.parameters, ", "),
                         method && method->isConst() ? " const" : "");
  const std::string instance = argumentsOfInstance(function);
  const std::string before = text + "\n\n" + opening + instance;
  for (host::CallSite& site : binding_.sites) {
    site.begin += before.size() + handover.prologue.size() - body.begin;
    site.end += before.size() + handover.prologue.size() - body.begin;
  }
  call_.mutable_source()->mutable_main()->set_text(before + inside + "}" + closing + "\n");
  call_.mutable_source()->add_flags("-fno-access-control");

  std::vector<std::string> arguments;
  for (const std::string& type : handover.pointerTypes)
    arguments.push_back(fmt::format("*({})tunectl_given[{}]", type, arguments.size()));
  const std::string& test = binding_.sites[regions_[0]].instanceTest;
  announcement_[binding_.helpersAt] =
      fmt::format("static __thread int {0}_is_idle; static void {0}_announce(void **);\n", name);
  announcement_[span.begin] = fmt::format(
      "{}if ({}) {{ void *tunectl_given[] = {{{}0}}; ::{}_announce(tunectl_given); }}\n",
      passage.isInBlock ? "" : "{ ", test.empty() ? "true" : test, fmt::join(addresses, ""), name);
  announcement_[span.end] = passage.isInBlock ? "" : " }";
  announcement_[text.size()] += fmt::format(
      "\n\n{1}if ({0}_is_idle) return; {{ {2}{3}}} }}{4}\n"
      "static void {0}_announce(void **tunectl_given) {{ {0}_is_idle = 1; {5}{0}({6}); {0}_is_idle "
      "= 0; }}\n",
      name, opening, instance, inside, closing, callee, fmt::join(arguments, ", "));
}

/// The loops may name what the function has worked out from its sizes, as in `last = n - 1`.
void LiftedLoops::settleCall(ParsedSource& source, const v1::KernelSpec& spec) {
  ir::Sizes sizes;
  for (const v1::Size& size : spec.sizes()) sizes[size.name()] = size.value();
  ir::Sizes known = sizes;
  for (const int region : regions_) {
    for (const ir::Symbol& symbol : source.kernel(spec.function()).regions[region].symbols) {
      const auto value = symbol.estimate ? ir::evaluate(symbol.estimate, sizes) : std::nullopt;
      if (value) known.emplace(binding_.sites[region].arguments.at(symbol.name), *value);
    }
  }
  call_.set_threads(spec.threads());
  call_.set_floating_point(spec.floating_point());
  call_.set_cold(spec.cold());
  call_.set_target(spec.target());

  const frontend::Unit unit(call_.source());
  const host::BoundKernel bound = unit.kernel(call_.function());
  const auto work = [&](const ir::Sizes& at) {
    return harness::survey(bound.kernel, at).statements;
  };
  const auto takes = [&](const v1::KernelSpec& tried) {
    try {
      v1::KernelSpec settled = tried;
      harness::settleSizes(unit, bound, work, settled);
      return true;
    } catch (const InputError&) {
      return false;
    }
  };
  for (const auto& [name, value] : known) {
    v1::Size& size = *call_.add_sizes();
    size.set_name(name);
    size.set_value(value);
    if (!takes(call_)) call_.mutable_sizes()->RemoveLast();
  }
  for (const v1::Setting& setting : spec.settings()) {
    *call_.add_settings() = setting;
    if (!takes(call_)) call_.mutable_settings()->RemoveLast();
  }
  harness::settleSizes(unit, bound, work, call_);
}

std::string LiftedLoops::textWith(host::TunedCode code,
                                  const splice::Provenance& provenance) const {
  for (int region = 0; region < std::ssize(code.wrappers); ++region) {
    if (std::ranges::count(regions_, region) == 0) code.wrappers[region] = {};
  }
  return splice::spliced(call_.source().main().text(), binding_, code, provenance);
}

}  // namespace tunectl::engine
