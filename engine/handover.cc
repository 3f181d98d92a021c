#include "engine/handover.h"

#include <clang/AST/ExprCXX.h>
#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/placement.h"
#include "compiler/frontend/facts/read_in.h"
#include "compiler/splice/tokens.h"

namespace tunectl::engine {
namespace {

using frontend::Span;
using llvm::dyn_cast;

constexpr int64_t kLargestOnStack = 64 << 10;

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
    for (const clang::VarDecl* variable : needed_)
      program_.isCpp() ? handOverInCpp(*variable, handover) : handOver(*variable, handover);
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
      if (const auto* lambda = dyn_cast<clang::LambdaExpr>(&part)) needAllIn(lambda->getBody());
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
      return (name != nullptr && !name->getType()->isIntegerType()) ||
             llvm::isa<clang::CXXThisExpr>(part);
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
    const clang::CXXRecordDecl* record = variable.getType()->getAsCXXRecordDecl();
    const bool isLambda = record && record->isLambda() && variable.isLocalVarDecl();
    if (isLambda || variable.isConstexpr() || isSubstituted(variable)) return variable.getInit();
    if (record || variable.getType()->isReferenceType()) return nullptr;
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

  /// An object is handed over by reference, so that no constructor runs.
  void handOverInCpp(const clang::VarDecl& variable, Handover& handover) const {
    const clang::ASTContext& context = program_.context;
    const std::string name = variable.getNameAsString();
    const clang::QualType type = variable.getType().getNonReferenceType();
    const auto spelled = [&](clang::QualType one, const std::string& declared) {
      return frontend::spellingOf(one, context, declared);
    };
    if (const clang::Expr* value = definitionOf(variable)) {
      const Span written = program_.spanOf(value->getSourceRange());
      const llvm::StringRef file = program_.sources.getBufferData(program_.sources.getMainFileID());
      const bool isLambda = type->isRecordType() && type->getAsCXXRecordDecl()->isLambda();
      handover.prologue += fmt::format("{}{} = {}; ", variable.isConstexpr() ? "constexpr " : "",
                                       isLambda ? "auto " + name : spelled(type, name),
                                       file.slice(written.begin, written.end).str());
      return;
    }
    if (type->isVariablyModifiedType() || name.empty())
      throw InputError("they use an array of variable length, or a structured binding");
    const bool isShared = type->isRecordType() || variable.getType()->isReferenceType();
    const bool isCopied = !isShared && (type->isArrayType() || isResult(variable) ||
                                        frontend::isCommandLine(variable));
    const std::string outside = isCopied ? "tunectl_" + name : name;
    handover.parameters.push_back(
        spelled(isShared || isCopied ? context.getLValueReferenceType(type) : type, outside));
    handover.arguments.push_back(name);
    handover.pointerTypes.push_back(spelled(context.getPointerType(type), ""));
    if (!isCopied) return;
    clang::Qualifiers dropped;
    const bool isLarge = program_.bytesOf(type) > kLargestOnStack;
    handover.prologue += fmt::format(
        "{0}{1}; __builtin_memcpy((void *)&{2}, &{3}, sizeof {2}); ", isLarge ? "static " : "",
        spelled(context.getUnqualifiedArrayType(type, dropped), name), name, outside);
    if (isResult(variable))
      handover.epilogue +=
          fmt::format("__builtin_memcpy((void *)&{0}, &{1}, sizeof {1}); ", outside, name);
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

WrittenPassage writePassage(frontend::Program& program, const clang::FunctionDecl& function,
                            const host::BoundKernel& bound, const Passage& passage,
                            const std::string& original) {
  PassageWriter writer(program, function, bound, passage);
  const clang::SourceRange braces = function.getBody()->getSourceRange();
  const Span body = {program.offsetOf(braces.getBegin()) + 1, program.offsetOf(braces.getEnd())};
  WrittenPassage written = {writer.handover(), writer.span(), body};
  const std::string text = writer.blankedAround(original, body);
  const unsigned start = std::max(body.begin, writer.afterTypes());
  written.inside = text.substr(body.begin, start - body.begin) + written.handover.prologue +
                   text.substr(start, body.end - start) + written.handover.epilogue;
  return written;
}

}  // namespace tunectl::engine
