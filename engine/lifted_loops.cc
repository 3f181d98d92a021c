#include "engine/lifted_loops.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/facts/placement.h"
#include "compiler/frontend/facts/read_in.h"
#include "compiler/harness/sizes.h"
#include "compiler/harness/survey.h"
#include "compiler/splice/tokens.h"
#include "engine/passage.h"

namespace tunectl::engine {
namespace {

using frontend::Span;
using llvm::dyn_cast;

constexpr int64_t kLargestOnStack = 64 << 10;

/// How the variables that a passage finds in its function reach it. No part has a line break.
struct Handover {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  std::string prologue;
  std::string epilogue;
};

class PassageWriter {
 public:
  PassageWriter(frontend::Program& program, const clang::FunctionDecl& function,
                const host::BoundKernel& bound, const Passage& passage)
      : program_(program),
        function_(function),
        bound_(bound),
        passage_(passage),
        usage_(program.usageOf(function)),
        text_(program.textAt(function.getLocation())),
        policy_(program.context.getPrintingPolicy()) {
    for (const clang::Stmt* stmt : passage.statements)
      kept_.push_back({program.prefixOf(*stmt).begin, frontend::endOf(program, *stmt)});
    whole_ = {kept_.front().begin, kept_.back().end};
    frontend::walk(function.getBody(), [&](const clang::Stmt& stmt) { keepTypes(stmt); });
    policy_.IncludeNewlines = false;
  }

  Span span() const { return whole_; }
  /// Past the last type or enumerator that the function declares before it; 0 if there is none.
  unsigned afterTypes() const { return afterTypes_; }

  /// Spaces stand for all else, but for the directives that choose lines and define macros.
  std::string blankedAround(std::string text, Span body) const {
    const auto blank = [&](Span part) {
      if (std::ranges::any_of(kept_, [&](Span kept) { return kept.contains(part.begin); })) return;
      std::replace_if(
          text.begin() + part.begin, text.begin() + part.end,
          [](char c) { return c != '\n' && c != '\r'; }, ' ');
    };
    for (const frontend::RawToken& token : text_.tokensIn(body)) blank({token.begin, token.end()});
    for (const frontend::Directive& directive : text_.directivesIn(body)) {
      using Kind = frontend::Directive::Kind;
      if (directive.kind == Kind::Pragma || directive.kind == Kind::Include) blank(directive.span);
    }
    return text;
  }

  Handover handover() {
    for (const clang::Stmt* stmt : passage_.statements) needAllIn(stmt);
    for (const frontend::Directive& directive : text_.directivesIn(whole_)) {
      for (const std::string& word : directive.words) needNamed(word);
    }
    for (const frontend::RawToken& token : text_.tokensIn(whole_)) {
      if (token.skipped) needNamed(token.text);
    }
    Handover handover;
    for (const clang::VarDecl* variable : needed_) handOver(*variable, handover);
    return handover;
  }

 private:
  void keepTypes(const clang::Stmt& stmt) {
    const auto* declarations = dyn_cast<clang::DeclStmt>(&stmt);
    if (declarations == nullptr ||
        llvm::any_of(declarations->decls(), llvm::IsaPred<clang::VarDecl>))
      return;
    const Span span = program_.spanOf(stmt.getSourceRange());
    if (span.end > whole_.begin) return;
    kept_.push_back(span);
    afterTypes_ = std::max(afterTypes_, span.end);
  }

  void needNamed(llvm::StringRef name) {
    need(llvm::dyn_cast_or_null<clang::VarDecl>(usage_.lookUp(name, whole_.begin)));
  }

  void needAllIn(const clang::Stmt* stmt) {
    frontend::walk(stmt, [&](const clang::Stmt& part) {
      if (const auto* name = dyn_cast<clang::DeclRefExpr>(&part)) need(frontend::variableOf(name));
      const auto* declarations = dyn_cast<clang::DeclStmt>(&part);
      if (const auto* cast = dyn_cast<clang::ExplicitCastExpr>(&part)) needExtents(cast->getType());
      if (declarations == nullptr) return;
      for (const clang::Decl* decl : declarations->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(decl)) needExtents(variable->getType());
      }
    });
  }

  void needExtents(clang::QualType type) {
    while (type->isVariablyModifiedType() && (type->isArrayType() || type->isPointerType())) {
      if (const auto* array = program_.context.getAsVariableArrayType(type))
        needAllIn(array->getSizeExpr());
      type = type->isPointerType() ? type->getPointeeType()
                                   : type->getAsArrayTypeUnsafe()->getElementType();
    }
  }

  void need(const clang::VarDecl* variable) {
    if (variable == nullptr || frontend::ownerOf(*variable) != &function_ ||
        whole_.contains(program_.offsetOf(variable->getLocation())) ||
        !needed_.insert(variable).second) {
      return;
    }
    needExtents(variable->getType());
    needAllIn(definitionOf(*variable));
  }

  /// Tuned code has the initialiser in its place, as for `last = n - 1`.
  bool isSubstituted(const clang::VarDecl& variable) const {
    const auto isData = [](const clang::Stmt& part) {
      const auto* name = dyn_cast<clang::DeclRefExpr>(&part);
      return name != nullptr && !name->getType()->isIntegerType();
    };
    const auto namesIt = [&](const auto& argument) {
      return std::ranges::count(splice::tokensOf(argument.second), variable.getNameAsString(),
                                &splice::Token::spelling) > 0;
    };
    return variable.isLocalVarDecl() && variable.getType()->isIntegerType() && variable.hasInit() &&
           !variable.getInit()->HasSideEffects(program_.context) &&
           !frontend::anyPart(variable.getInit(), isData) &&
           std::ranges::any_of(passage_.regions, [&](int region) {
             const host::CallSite& site = bound_.binding.sites[region];
             const auto isInside = [&](unsigned place) { return site.holds(place); };
             return std::ranges::any_of(usage_.of(variable).mentions, isInside) &&
                    std::ranges::none_of(site.arguments, namesIt);
           });
  }

  /// Null for a variable that is passed in. Compilers fold a constant into the loops, and tuned
  /// code may rely on that.
  const clang::Expr* definitionOf(const clang::VarDecl& variable) const {
    if (isSubstituted(variable)) return variable.getInit();
    const frontend::Usage::OfVariable& use = usage_.of(variable);
    const bool isFixed =
        variable.getType().isConstant(program_.context) ||
        (variable.getType()->isArithmeticType() && use.addresses.empty() &&
         use.changes.size() == (variable.hasInit() ? 0 : 1) &&
         std::ranges::all_of(use.changes, [&](unsigned place) { return place < whole_.begin; }));
    return isFixed && use.firstValue != nullptr && !llvm::isa<clang::ParmVarDecl>(variable) &&
                   use.firstValue->isConstantInitializer(program_.context, /*ForRef=*/false)
               ? use.firstValue
               : nullptr;
  }

  /// Whether tuned code must leave in it what the original does.
  bool isResult(const clang::VarDecl& variable) const {
    const clang::QualType type = variable.getType();
    const frontend::Usage::OfVariable& use = usage_.of(variable);
    const auto isInside = [&](unsigned place) { return whole_.contains(place); };
    if (type.isConstant(program_.context) || type->isPointerType() ||
        (std::ranges::none_of(use.changes, isInside) &&
         std::ranges::none_of(use.addresses, isInside))) {
      return false;
    }
    if (type->isScalarType())
      return program_.isLiveAfter(function_, *passage_.statements.back(), variable);
    return std::ranges::none_of(bound_.kernel.regions, [&](const ir::Region& region) {
      return std::ranges::any_of(region.arrays, [&](const ir::Array& array) {
        return array.sourceName() == variable.getName() && (array.isTemporary || !array.liveOut);
      });
    });
  }

  std::string declare(clang::QualType type, const std::string& name) const {
    std::string text;
    llvm::raw_string_ostream stream(text);
    type.print(stream, policy_, name);
    return text;
  }

  void handOver(const clang::VarDecl& variable, Handover& handover) const {
    const std::string name = variable.getNameAsString();
    const clang::QualType type = variable.getType();
    if (const clang::Expr* value = definitionOf(variable)) {
      llvm::raw_string_ostream stream(handover.prologue);
      stream << declare(type, name) << " = ";
      value->printPretty(stream, nullptr, policy_);
      stream << "; ";
      return;
    }
    const std::string outside = "tunectl_" + name;
    // An extent may be a variable of the prologue.
    const bool isFlattened = type->isVariablyModifiedType();
    const clang::QualType flat = program_.context.getPointerType(
        program_.context.getBaseElementType(type->isPointerType() ? type->getPointeeType() : type));
    const auto* parameter = dyn_cast<clang::ParmVarDecl>(&variable);
    const bool isRenamed =
        isFlattened || type->isArrayType() || (parameter && frontend::isCommandLine(*parameter));
    handover.parameters.push_back(declare(isFlattened ? flat : type, isRenamed ? outside : name));
    const std::string cast = isFlattened ? "(void *)" : "";
    handover.arguments.push_back(cast + name);
    if (type->isArrayType()) {
      // A parameter would be a pointer, and the call site tests that it is none.
      clang::Qualifiers dropped;
      const bool isLarge = type->isConstantSizeType() && program_.bytesOf(type) > kLargestOnStack;
      if (isLarge && (isResult(variable) || type.isConstant(program_.context)))
        handover.prologue += "static ";
      handover.prologue += fmt::format(
          "{0}; __builtin_memcpy({1}, {2}, sizeof {1}); ",
          declare(program_.context.getUnqualifiedArrayType(type, dropped), name), name, outside);
    } else if (isRenamed) {
      handover.prologue += fmt::format("{} = {}{}; ", declare(type, name), cast, outside);
    }
    if (!isResult(variable)) return;
    handover.epilogue += fmt::format("__builtin_memcpy({0}, &{1}, sizeof {1}); ", outside, name);
    if (type->isArrayType()) return;
    handover.parameters.push_back(declare(type, outside + "[1]"));
    handover.arguments.push_back(fmt::format("(__typeof__({0})[1]){{{0}}}", name));
  }

  frontend::Program& program_;
  const clang::FunctionDecl& function_;
  const host::BoundKernel& bound_;
  const Passage& passage_;
  const frontend::Usage& usage_;
  const frontend::SourceText& text_;
  clang::PrintingPolicy policy_;
  std::vector<Span> kept_;
  Span whole_;
  unsigned afterTypes_ = 0;
  frontend::Variables needed_;  ///< In the order of their declarations.
};

}  // namespace

bool LiftedLoops::areNeededFor(ParsedSource& source, const std::string& function) {
  return source.xfors() == nullptr &&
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

  PassageWriter writer(program, function, source.bound(spec.function()), passage);
  const Handover handover = writer.handover();
  const Span body = {program.offsetOf(braces.getBegin()) + 1, program.offsetOf(braces.getEnd())};
  const std::string text = writer.blankedAround(source.file().original(), body);
  const std::string name = "tunectl_loops_of_" + spec.function();
  const std::string head = fmt::format(
      "static void {}({})", name,
      handover.parameters.empty() ? "void" : fmt::to_string(fmt::join(handover.parameters, ", ")));
  const unsigned start = std::max(body.begin, writer.afterTypes());
  const std::string inside = text.substr(body.begin, start - body.begin) + handover.prologue +
                             text.substr(start, body.end - start) + handover.epilogue;

  const std::string opening = fmt::format(" __builtin_trap(); }} {} {{ ", head);
  for (host::CallSite& site : binding_.sites) {
    site.begin += opening.size() + handover.prologue.size();
    site.end += opening.size() + handover.prologue.size();
  }
  call_.set_function(name);
  *call_.mutable_source() = source.source();
  call_.mutable_source()->clear_text_on_disk();
  call_.mutable_source()->mutable_main()->set_text(text.substr(0, body.begin) + opening + inside +
                                                   text.substr(body.end));
  settleCall(source, spec);

  announcement_[binding_.helpersAt] =
      fmt::format("static __thread int {}_is_idle; {};\n", name, head);
  announcement_[writer.span().begin] =
      fmt::format("{2}{0}_is_idle = 1; {0}({1}); {0}_is_idle = 0;\n", name,
                  fmt::join(handover.arguments, ", "), passage.isInBlock ? "" : "{ ");
  announcement_[writer.span().end] = passage.isInBlock ? "" : " }";
  announcement_[body.end + 1] =
      fmt::format(" {} {{ if ({}_is_idle) return; {{ {}}} }}", head, name, inside);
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
