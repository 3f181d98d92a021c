// Translator: goto, return from a loop, and code that ends the program.

#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "compiler/frontend/translate/translator.h"
#include "compiler/ir/failures.h"

namespace tunectl::frontend {

namespace {

bool bears(const clang::Stmt* stmt, const clang::LabelDecl* label) {
  if (const auto* named = dyn_cast_or_null<clang::LabelStmt>(stmt))
    return named->getDecl() == label || bears(named->getSubStmt(), label);
  const auto* entry = dyn_cast_or_null<clang::SwitchCase>(stmt);
  return entry && bears(entry->getSubStmt(), label);
}

/// Null for a `return`.
const clang::LabelDecl* labelOf(const clang::Stmt* jump) {
  const auto* leap = dyn_cast<clang::GotoStmt>(jump);
  return leap ? leap->getLabel() : nullptr;
}

}  // namespace

/// Each run of statements between a goto and its label is taken alone, since a jump repeats all
/// that follows it.
void Translator::block(std::span<const clang::Stmt* const> statements) {
  Labels awaited;
  size_t first = 0;
  for (size_t i = 0; i < statements.size(); ++i) {
    const Effects& effects = program.effectsOf(statements[i]);
    awaited.insert(effects.gotos.begin(), effects.gotos.end());
    for (const clang::LabelDecl* label : effects.labels) awaited.erase(label);
    if (!awaited.empty() && i + 1 < statements.size()) continue;
    if (first == i) {
      statement(*statements[i]);
    } else {
      proceed({statements.subspan(first, i + 1 - first)});
    }
    first = i + 1;
  }
}

std::optional<Translator::Rest> Translator::restAt(const clang::LabelDecl& label,
                                                   const Rest* rest) {
  for (; rest; rest = rest->next) {
    const auto found = std::ranges::find_if(
        rest->statements, [&](const clang::Stmt* stmt) { return bears(stmt, &label); });
    if (found == rest->statements.end()) continue;
    Rest from = *rest;
    from.statements = {found, rest->statements.end()};
    return from;
  }
  return std::nullopt;
}

bool Translator::canBeLeft(const clang::Stmt& stmt) {
  const Effects& effects = program.effectsOf(&stmt);
  return loopPartsOf(stmt) &&
         (!effects.gotos.empty() || (effects.returns && functions_.size() > 1));
}

/// The loop breaks instead, with a note of the way that it was to go.
Translator::Value Translator::loopWithExits(const LoopParts& parts, const Rest* rest) {
  const Where where = parts.loop->getBeginLoc();
  Exits exits{parts.loop, spilled(zeroOf(Scalar::Int), "way_out", where)};
  const auto type = findScalar(functions_.back()->getReturnType().getNonReferenceType());
  // With a value on every way, it is private to the iteration.
  if (type && functions_.size() > 1) exits.result = spilled(zeroOf(*type), "result", where);
  {
    const SaveAndRestore innermost(exits_, &exits);
    loop(parts, program.prefixOf(*parts.loop));
  }
  const std::function<Value(size_t)> from = [&](size_t way) {
    if (way == exits.jumps.size()) return rest ? proceed(*rest) : Value();
    const clang::Stmt& jump = *exits.jumps[way];
    const Arm taken = [&] {
      if (labelOf(&jump)) return proceedThrough(jump, rest);
      if (!inIrregularLoop_) return Value{exits.result};
      leave(jump, {exits.result});
      return Value();
    };
    const Expr number = integer(static_cast<int64_t>(way) + 1, Scalar::Int);
    return choose(ir::binary(Op::Equal, exits.way, number), where, taken,
                  [&] { return from(way + 1); });
  };
  return from(0);
}

void Translator::leave(const clang::Stmt& jump, const Value& result) {
  const Where where = jump.getBeginLoc();
  const clang::LabelDecl* label = labelOf(&jump);
  if (label && !(exits_ && program.effectsOf(exits_->loop).gotos.contains(label))) {
    refuse(where, "this goto leads backwards, into a block, or out of the loops",
           "use if, break or continue");
  }
  if (!label && (!exits_ || functions_.size() == 1 || result.place))
    refuse(where, "this returns from inside a loop", "set a flag, and return after the loops");
  if (result.number) assign(exits_->result, result.number, where);
  std::vector<const clang::Stmt*>& jumps = exits_->jumps;
  const int way = indexOf(jumps, label, labelOf);
  if (way == std::ssize(jumps)) jumps.push_back(&jump);
  assign(exits_->way, integer(way + 1, Scalar::Int), where);
  emit(ir::Stmt{ir::Stmt::Kind::Break}, where);
}

/// Whether a few calls, such as those that print a message, lead to the program's end.
bool Translator::failsSoon(std::span<const clang::Stmt* const> statements) {
  constexpr size_t kMostCalls = 8;
  for (const clang::Stmt* stmt : statements.first(std::min(statements.size(), kMostCalls))) {
    if (program.effectsOf(stmt).ends) return true;
    if (!llvm::isa_and_nonnull<clang::CallExpr, clang::CastExpr>(stmt)) break;
  }
  return false;
}

void Translator::fail(Where where) {
  // Between nests it costs nothing to leave it where it is.
  if (nest.loops.empty() && functions_.size() == 1) refuse(where, "this may end the program");
  if (nest.irregular > 0 && failureOnData_.isInvalid()) failureOnData_ = inUsersCode(where);
  presence.noteFailure();
  emit(ir::failure(), where);
}

/// A tuned file may be built with NDEBUG or without, whichever it was tuned with.
bool Translator::assertion(const clang::Expr& expr) {
  const Where where = expr.getBeginLoc();
  const clang::SourceManager& sources = program.sources;
  if (inAssertion_ || !sources.isMacroBodyExpansion(where) ||
      !sources.isInSystemHeader(sources.getSpellingLoc(where)) ||
      clang::Lexer::getImmediateMacroName(where, sources, context.getLangOpts()) != "assert") {
    return false;
  }
  const std::string keepsArgument =
      "sizeof TUNECTL_TEXT(assert(0)) < sizeof TUNECTL_TEXT(assert(00))";
  if (!expr.HasSideEffects(context)) {
    symbols.require("!(" + keepsArgument + ")", "it was tuned with assertions off");
    return true;
  }
  const SaveAndRestore inside(inAssertion_, true);
  const Expr asserts = symbols.add(keepsArgument, "asserts", Scalar::Int, integer(1));
  const Arm tested = [&] {
    discard(expr);
    return Value();
  };
  choose(ir::binary(Op::Greater, asserts, zeroOf(Scalar::Int)), where, tested,
         [] { return Value(); });
  return true;
}

}  // namespace tunectl::frontend
