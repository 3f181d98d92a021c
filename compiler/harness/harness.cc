#include "compiler/harness/harness.h"

#include <fmt/format.h>

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/program.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/unit.h"
#include "compiler/harness/entries.h"
#include "compiler/harness/usage.h"
#include "compiler/ir/lists.h"
#include "proto/kernel.pb.h"

namespace tunectl::harness {
namespace {

using clang::QualType;

std::string kernelEntry(const clang::FunctionDecl& kernel) {
  auto arguments = mapped(kernel.parameters(), [&](const clang::ParmVarDecl* one) {
    if (frontend::isCommandLine(*one)) return commandLineFor(*one);
    return load(one->getType(), addressOf(one->getFunctionScopeIndex()), kernel.getASTContext());
  });
  if (const QualType object = objectTypeOf(kernel); !object.isNull())
    arguments.push_back(load(object, addressOf(arguments.size()), kernel.getASTContext()));
  return entry(kKernelEntry, kernel, arguments, addressOf(arguments.size()));
}

int pointerDepth(QualType type) {
  return type->isPointerType() || type->isReferenceType() ? 1 + pointerDepth(type->getPointeeType())
                                                          : 0;
}

/// What the type's pointers and arrays lead to, as text, so that two files' types compare.
std::string innermost(QualType type) {
  while (!frontend::innerTypeOf(type).isNull()) type = frontend::innerTypeOf(type);
  return type.getCanonicalType().getUnqualifiedType().getAsString();
}

/// Matches an initialiser's parameters to the kernel's inputs. The two may be of different files.
struct InitArguments {
  const clang::FunctionDecl& kernel;
  const Usage& usage;
  const Inputs& inputs;
  const v1::KernelSpec& spec;

  /// C text; nothing where there is no input of that name whose type agrees.
  std::optional<std::string> match(const clang::ParmVarDecl& wanted) const {
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) {
      if (parameter->getName() != wanted.getName()) continue;
      return convert(parameter->getType(), addressOf(parameter->getFunctionScopeIndex()), wanted);
    }
    if (const auto own = object(wanted.getType(), wanted.getASTContext())) return own;
    for (const clang::VarDecl* global : usage.globals) {
      if (global->getName() != wanted.getName()) continue;
      const size_t buffer = indexOf(inputs.buffers, true, [&](const Buffer& one) {
        return one.role == Buffer::Role::Global && one.name == wanted.getName() &&
               one.symbol != givenSymbol(one.name) && one.symbol.find('.') == std::string::npos;
      });
      if (buffer == inputs.buffers.size()) continue;
      const std::string address = addressOf(buffer);
      if (!global->getType()->isArrayType()) return convert(global->getType(), address, wanted);
      if (wanted.getType()->isPointerType()) return asPointer(address, wanted);
    }
    return wanted.getType()->isRealType() ? givenValue(wanted.getNameAsString()) : std::nullopt;
  }

  /// A pointer or a reference to the class of a method stands for its object, whatever its name.
  std::optional<std::string> object(QualType wanted, const clang::ASTContext& context) const {
    const QualType own = objectTypeOf(kernel);
    if (own.isNull() || pointerDepth(wanted) != 1 || innermost(own) != innermost(wanted))
      return std::nullopt;
    return load(wanted, addressOf(kernel.getNumParams()), context);
  }

  static std::string asPointer(const std::string& address, const clang::ParmVarDecl& parameter) {
    const clang::ASTContext& context = parameter.getASTContext();
    if (!context.getLangOpts().CPlusPlus) return address;
    const QualType type = parameter.getType();
    return fmt::format(
        "{}({}){}", type->isReferenceType() ? "*" : "",
        frontend::spellingOf(context.getPointerType(type->getPointeeType()), context), address);
  }

  std::optional<std::string> convert(QualType held, const std::string& address,
                                     const clang::ParmVarDecl& parameter) const {
    const clang::ASTContext& context = kernel.getASTContext();
    const QualType wanted = parameter.getType();
    if (held->isArithmeticType() && wanted->isArithmeticType()) return load(held, address, context);
    if (held->isPointerType() && wanted->isPointerType() &&
        (held->isVoidPointerType() || wanted->isVoidPointerType())) {
      return asPointer("*(void **)" + address, parameter);
    }
    if (innermost(held) != innermost(wanted)) return std::nullopt;
    switch (pointerDepth(wanted) - pointerDepth(held)) {
      case 0: return load(wanted, address, parameter.getASTContext());
      case 1: return asPointer(address, parameter);
      case -1: return load(wanted, "*(void **)" + address, parameter.getASTContext());
      default: return std::nullopt;
    }
  }

  /// A size that is a field has a buffer, and so changes with the sizes. Any other is a constant.
  std::optional<std::string> givenValue(const std::string& name) const {
    const Selector selector{{name}};
    for (size_t i = 0; i < inputs.buffers.size(); ++i) {
      for (const Cell& cell : inputs.buffers[i].cells) {
        if (!selector.selects(inputs.buffers[i], cell)) continue;
        return fmt::format("*({} *)((char *){} + {})", ir::spelling(cell.type), addressOf(i),
                           cell.offset);
      }
    }
    for (const v1::Size& size : spec.sizes()) {
      if (size.name() == name) return std::to_string(size.value());
    }
    for (const v1::Setting& setting : spec.settings()) {
      const auto value = setting.name() == name ? parseNumber(setting.value()) : std::nullopt;
      if (value) return fmt::format("{:a}L", *value);
    }
    return std::nullopt;
  }
};

std::string initEntry(const clang::FunctionDecl& init, const clang::FunctionDecl& kernel,
                      const InitArguments& matcher) {
  auto arguments = mapped(init.parameters(), [&](const clang::ParmVarDecl* parameter) {
    if (const auto argument = matcher.match(*parameter)) return *argument;
    const std::string name = parameter->getNameAsString();
    throw InputError(
        {frontend::locate(init.getASTContext().getSourceManager(), parameter->getLocation()),
         fmt::format("'{}' has no parameter '{}' of a matching type to pass to the initialiser",
                     kernel, name),
         parameter->getType()->isRealType()
             ? fmt::format("give it a value with --set {}=VALUE", name)
             : "an initialiser's parameters are matched to the kernel's by name"});
  });
  if (const QualType object = objectTypeOf(init); !object.isNull()) {
    const auto own = matcher.object(object, init.getASTContext());
    if (!own)
      throw InputError(fmt::format("the initialiser '{}' is a method, and not of the class of '{}'",
                                   init, kernel));
    arguments.push_back(*own);
  }
  return entry(kInitEntry, init, arguments, "");
}

/// Functions that are not part of the kernel, can be called with its inputs, and may write them.
std::vector<std::string> possibleInitialisers(const frontend::Unit& unit, const Usage& usage,
                                              const InitArguments& matcher) {
  const auto isMatched = [&](const clang::ParmVarDecl* p) { return matcher.match(*p).has_value(); };
  const auto isWritable = [](const clang::ParmVarDecl* p) {
    return pointerDepth(p->getType()) > 0 && !p->getType()->getPointeeType().isConstQualified();
  };
  std::vector<std::string> names;
  for (const clang::FunctionDecl* function : unit.program().functions) {
    if (objectTypeOf(*function).isNull() && !usage.functions.contains(function) &&
        llvm::any_of(function->parameters(), isWritable) &&
        llvm::all_of(function->parameters(), isMatched)) {
      names.push_back(unit.nameOf(*function));
    }
  }
  return names;
}

}  // namespace

Harness makeHarness(const frontend::Unit& unit, const v1::KernelSpec& spec) {
  const clang::FunctionDecl& kernel = unit.definition(spec.function());
  std::vector<const clang::FunctionDecl*> roots = {&kernel};
  std::optional<frontend::Unit> initUnit;
  const clang::FunctionDecl* init = nullptr;
  if (spec.has_init_source()) {
    init = &initUnit.emplace(spec.init_source()).definition(spec.init_function());
  } else if (!spec.init_function().empty()) {
    init = &unit.definition(spec.init_function());
    roots.push_back(init);
  }

  const Usage usage(roots);
  std::set<std::string> sizes;
  for (const v1::Size& size : spec.sizes()) sizes.insert(size.name());
  Harness harness{describeInputs(kernel, usage, /*followEveryField=*/initUnit.has_value(), sizes),
                  kernelEntry(kernel)};
  const InitArguments matcher{kernel, usage, harness.inputs, spec};
  if (init == nullptr) {
    harness.possibleInitialisers = possibleInitialisers(unit, usage, matcher);
    return harness;
  }
  harness.initEntry = initEntry(*init, kernel, matcher);
  harness.inputs.buffers.push_back({.role = Buffer::Role::Heap,
                                    .name = "what the initialiser allocated",
                                    .extents = {nullptr},
                                    .cells = {{Cell::Kind::Opaque}}});
  return harness;
}

bool usesOpenMp(const frontend::Unit& unit, const std::string& function) {
  frontend::Program& program = unit.program();
  const auto isPragma = [](const frontend::Directive& directive) {
    return !directive.words.empty() && directive.words[0] == "omp";
  };
  const auto isRoutine = [](const frontend::RawToken& token) {
    return !token.skipped && token.text.starts_with("omp_");
  };
  return llvm::any_of(Usage({&unit.definition(function)}).functions, [&](const auto* used) {
    const frontend::Span span{program.offsetOf(used->getBeginLoc()),
                              program.offsetOf(used->getEndLoc())};
    const frontend::SourceText& text = program.textAt(used->getBeginLoc());
    return llvm::any_of(text.directivesIn(span), isPragma) ||
           llvm::any_of(text.tokensIn(span), isRoutine);
  });
}

}  // namespace tunectl::harness
