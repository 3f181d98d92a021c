#include "compiler/frontend/checks/obstacles.h"

#include <clang/AST/Attr.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>

namespace tunectl::frontend {
namespace {

/// Whether any of gcc's options here may change a result. Below -O2 it stops fusing.
bool optionsChangeResults(llvm::StringRef options) {
  static const llvm::StringSet<> harmless = {"O2",
                                             "O3",
                                             "2",
                                             "3",
                                             "unroll-loops",
                                             "peel-loops",
                                             "unroll-all-loops",
                                             "tree-vectorize",
                                             "inline",
                                             "strict-aliasing",
                                             "inline-functions",
                                             "omit-frame-pointer",
                                             "stack-protector"};
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(options, words, " \t\",()");
  return std::ranges::any_of(words, [](llvm::StringRef word) {
    word.consume_front("-f") || word.consume_front("-");
    word.consume_front("no-");
    return !harmless.contains(word);
  });
}

/// Whether the instruction sets decide that multiplications and additions are fused.
bool targetChangesResults(llvm::StringRef target, const Reach& reach) {
  return reach.computesWithFloats &&
         std::ranges::any_of(std::array{"fma", "arch=", "avx512", "avx10", "no-", "fpmath"},
                             [&](const char* word) { return target.contains(word); });
}

std::vector<const Directive*> pragmasBefore(Program& program, SourceLocation place) {
  std::vector<const Directive*> before;
  for (const Directive* pragma : program.userFiles().pragmas()) {
    if (!program.precedes(pragma->place, place)) break;
    if (!pragma->skipped) before.push_back(pragma);
  }
  return before;
}

std::vector<const WrittenAttribute*> attributesOf(Program& program, const clang::Decl& decl) {
  std::vector<const WrittenAttribute*> found;
  const auto& all = program.preprocessing.attributes;
  for (const clang::Decl* one : decl.redecls()) {
    if (all.empty() || one->isImplicit() || program.sources.isInSystemHeader(one->getLocation())) {
      continue;
    }
    const auto [text, span] = extentOf(program, *one);
    for (auto entry = all.lower_bound(text->placeOf(span.begin));
         entry != all.end() && entry->first < text->placeOf(span.end); ++entry) {
      found.push_back(&entry->second);
    }
  }
  return found;
}

[[noreturn]] void refuseAttribute(SourceLocation place, const std::string& attribute,
                                  const clang::NamedDecl& decl) {
  const std::string name = decl.getDeclName().isEmpty() ? "this struct" : fmt::format("'{}'", decl);
  refuse(place, fmt::format("the attribute '{}' of {} would not hold for the tuned loops",
                            attribute, name));
}

[[noreturn]] void refusePragma(const Directive& pragma) {
  refuse(pragma.place, fmt::format("'#pragma {}' would not hold for the tuned loops", pragma.text),
         "give the compiler a flag instead, if there is one");
}

void requireOrdinaryOptions(Program& program, const FunctionDecl& function, const Reach& reach) {
  for (const WrittenAttribute* attribute : attributesOf(program, function)) {
    const std::string& name = attribute->name;
    if ((name == "optimize" && optionsChangeResults(attribute->arguments)) ||
        (name.starts_with("target") && targetChangesResults(attribute->arguments, reach))) {
      refuseAttribute(attribute->outermost, name, function);
    }
  }
  // Pragmas give these two as well.
  const auto* target = function.getAttr<clang::TargetAttr>();
  if (target && targetChangesResults(target->getFeaturesStr(), reach)) {
    refuseAttribute(function.getLocation(), "target", function);
  }
  if (function.hasAttr<clang::OptimizeNoneAttr>() && reach.computesWithFloats) {
    refuseAttribute(function.getLocation(), "optnone", function);
  }

  std::vector<const Directive*> inForce = {nullptr};
  for (const Directive* pragma : pragmasBefore(program, function.getLocation())) {
    if (pragma->text == "GCC push_options") {
      inForce.push_back(inForce.back());
    } else if (pragma->text == "GCC pop_options" && inForce.size() > 1) {
      inForce.pop_back();
    } else if (pragma->text == "GCC reset_options") {
      inForce.back() = nullptr;
    } else if (pragma->text.starts_with("GCC") && changesMeaning(*pragma, reach)) {
      inForce.back() = pragma;
    }
  }
  if (inForce.back()) refusePragma(*inForce.back());
}

/// Clang follows the scopes of these pragmas, and marks each operation that one reaches.
void requireOrdinaryArithmetic(Program& program, const clang::Expr& expr) {
  const auto* binary = dyn_cast<clang::BinaryOperator>(&expr);
  const auto* call = dyn_cast<clang::CallExpr>(&expr);
  const auto* cast = dyn_cast<clang::CastExpr>(&expr);
  const bool isMarked = (binary && binary->hasStoredFPFeatures()) ||
                        (call && call->hasStoredFPFeatures()) ||
                        (cast && cast->hasStoredFPFeatures());
  if (!isMarked || !expr.getType()->isFloatingType()) return;
  const std::vector<const Directive*> pragmas = pragmasBefore(program, expr.getExprLoc());
  for (const Directive* pragma : llvm::reverse(pragmas)) {
    if (setsFloatingPoint(*pragma)) refusePragma(*pragma);
  }
}

void requireOrdinaryMemory(const clang::ASTContext& context, const clang::Expr& lvalue) {
  const QualType type = lvalue.getType();
  if (type->isPlaceholderType() || type->isIncompleteType() || type->isFunctionType() ||
      type->isVariablyModifiedType())
    return;
  if (type.hasAddressSpace()) refuse(lvalue.getExprLoc(), "this lies in another address space");
  if (!variableOf(&lvalue) &&
      context.getTypeAlign(type) < context.getTypeAlign(type.getCanonicalType())) {
    refuse(lvalue.getExprLoc(),
           fmt::format("'{}' is less aligned than '{}'", type.getAsString(),
                       type.getCanonicalType().getAsString()),
           "copy the data into an ordinary array first");
  }
}

void requireOrdinaryType(Program& program, const clang::TypeDecl& type) {
  if (type.hasAttr<clang::MayAliasAttr>()) refuseAttribute(type.getLocation(), "may_alias", type);
  for (const WrittenAttribute* attribute : attributesOf(program, type)) {
    if (attribute->name == "scalar_storage_order") {
      refuseAttribute(attribute->outermost, attribute->name, type);
    }
  }
  if (!isa<clang::RecordDecl>(type)) return;
  const std::vector<const Directive*> pragmas = pragmasBefore(program, type.getLocation());
  for (const Directive* pragma : llvm::reverse(pragmas)) {
    if (pragma->words[0] != "scalar_storage_order") continue;
    if (pragma->words.back() == "default") return;
    refusePragma(*pragma);
  }
}

/// Distinct variables are taken to be distinct memory.
void requireOwnMemory(const VarDecl& variable) {
  const VarDecl& last = *variable.getMostRecentDecl();
  if (last.hasAttr<clang::AliasAttr>()) refuseAttribute(last.getLocation(), "alias", last);
  if (last.hasGlobalStorage() && last.hasAttr<clang::AsmLabelAttr>()) {
    refuse(last.getLocation(), fmt::format("'{}' may be another name for another variable", last));
  }
}

}  // namespace

bool changesMeaning(const Directive& pragma, const Reach& reach) {
  llvm::StringRef text = pragma.text;
  if (text.consume_front("GCC optimize")) return optionsChangeResults(text);
  if (text.consume_front("GCC target")) return targetChangesResults(text, reach);
  if (text.starts_with("scalar_storage_order")) return !reach.all<clang::RecordDecl>().empty();
  return reach.computesWithFloats && (setsFloatingPoint(pragma) || text == "clang optimize off");
}

void requireOrdinaryAttributes(const Site& site, const Reach& reach) {
  Program& program = site.program;
  requireOrdinaryOptions(program, *site.function, reach);
  for (const auto* helper : reach.helpers) requireOrdinaryOptions(program, *helper, reach);
  for (const Reach::Node& node : reach.nodes) {
    const auto* expr = dyn_cast<clang::Expr>(node.stmt);
    if (!expr) continue;
    requireOrdinaryArithmetic(program, *expr);
    if (expr->isLValue()) requireOrdinaryMemory(program.context, *expr);
  }
  for (const auto* type : reach.all<clang::TypeDecl>()) requireOrdinaryType(program, *type);
  for (const auto* variable : reach.all<VarDecl>()) requireOwnMemory(*variable);
}

}  // namespace tunectl::frontend
