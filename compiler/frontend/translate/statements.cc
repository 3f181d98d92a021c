// Translator: statements, branches and jumps.

#include <fmt/core.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include <llvm/ADT/ScopeExit.h>
#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/scope.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/translate/translator.h"
#include "compiler/ir/failures.h"

namespace tunectl::frontend {

namespace {

std::span<const clang::Stmt* const> statementsOf(const clang::CompoundStmt& block) {
  return {block.body_begin(), block.size()};
}

void requireOrdinary(const Prefix& prefix) {
  if (prefix.role > PragmaRole::ParallelFor)
    refuse(prefix.strictest->place, mustStay(*prefix.strictest));
}

/// A constant that a mode or a datum may equal is a tag. As symbols, the cases of a switch could
/// coincide, and each would double the parts of the domains of those after it.
void pinTags(const Expr& condition, Symbols& symbols) {
  const auto counts = [](const Expr& side) {
    return !readsMemory(side) && ir::anyOf(side, isIterator);
  };
  ir::visit(condition, [&](const Expr& test) {
    if ((test->op != Op::Equal && test->op != Op::NotEqual) || llvm::any_of(test->operands, counts))
      return;
    for (const Expr& side : test->operands) {
      if (side->op == Op::Variable) symbols.pin(side);
    }
  });
}

}  // namespace

Translation Translator::run() {
  functions_ = {site.function};
  if (const std::string test = instanceTestOf(site); !test.empty())
    symbols.require(test, "it was tuned for another instance of the template");
  for (const auto& [text, slot] : std::map(lessons.slots)) bindSlot(slot);
  Translation translation;
  translation.body = collect([&] {
    site.forEachStatement([&](const clang::Stmt* stmt) {
      if (!loopPartsOf(withoutAttributes(*stmt)) && program.effectsOf(stmt).jumps()) {
        refuse(stmt->getBeginLoc(), "this jumps out of the statements around it");
      }
      statement(*stmt);
    });
  });
  finishVariables(translation);
  translation.failureOnData = failureOnData_;
  presence.settle();
  return translation;
}

void Translator::countWork(Where where) {
  if (++work_ <= kMaxRegionNodes) return;
  refuse(where,
         fmt::format("these loops come to more than the limit of {} operations", kMaxRegionNodes),
         "split them into several nests");
}

Body Translator::collect(const std::function<void()>& translate) {
  Body body;
  const SaveAndRestore into(sink_, &body);
  translate();
  return body;
}

void Translator::emit(Control control, Where where) {
  countWork(where);
  control.location = locate(program.sources, inUsersCode(where));
  sink_->push_back(std::move(control));
}

void Translator::emit(ir::Stmt code, Where where) {
  emit(Control{.kind = Control::Kind::Statement, .code = {std::move(code)}}, where);
}

/// Of a body without loops.
ir::Block Translator::flattened(Body body) {
  ir::Block code;
  for (Control& control : body) {
    if (control.kind == Control::Kind::Loop)
      throw InternalError("a regular loop under an irregular one");
    if (control.kind == Control::Kind::Branch) {
      code.push_back(ir::ifThen(control.condition, flattened(std::move(control.body)),
                                flattened(std::move(control.otherwise))));
    }
    ir::append(code, std::move(control.code));
  }
  return code;
}

void Translator::statement(const clang::Stmt& written) {
  const clang::Stmt& stmt = withoutAttributes(written);
  const Where where = stmt.getBeginLoc();
  countWork(where);
  const SaveAndRestore lazily(eager_, false);
  const SaveAndRestore emitsJumps(inIrregularLoop_, true);
  const SaveAndRestore line(line_);
  if (program.isInMainFile(where))
    line_ = static_cast<int>(program.sources.getExpansionLineNumber(where));
  const Prefix prefix = program.prefixOf(stmt);
  requireOrdinary(prefix);
  // Temporaries end with their statement.
  const auto forgetTemporaries = llvm::make_scope_exit([&, before = instances_] {
    if (isa<clang::DeclStmt>(stmt)) return;
    std::erase_if(bindings_, [&](const auto& entry) {
      return isa<clang::ImplicitParamDecl>(entry.first) && entry.second.home.root.instance > before;
    });
  });

  if (const auto* expr = dyn_cast<clang::Expr>(&stmt)) return discard(*expr);
  if (program.effectsOf(&stmt).ends) return fail(where);
  if (isa<clang::SwitchStmt>(stmt) || runsOnce(stmt) || canBeLeft(stmt)) {
    proceedThrough(stmt, nullptr);
  } else if (const auto parts = loopPartsOf(stmt)) {
    loop(*parts, prefix);
  } else if (const auto* compound = dyn_cast<clang::CompoundStmt>(&stmt)) {
    block(statementsOf(*compound));
  } else if (const auto* named = dyn_cast<clang::LabelStmt>(&stmt)) {
    statement(*named->getSubStmt());
  } else if (isa<clang::DeclStmt>(stmt)) {
    for (const VarDecl* variable : declaredBy(&stmt)) declaration(*variable);
  } else if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) {
    runHead(stmt);
    const bool isPromise = isUnreachable(*branch->getThen()) && !branch->getElse();
    if (isPromise) return discard(*branch->getCond());
    const auto arm = [&](const clang::Stmt* body) {
      return [this, body] {
        if (body) statement(*body);
        return Value();
      };
    };
    choose(truth(*branch->getCond()), where, arm(branch->getThen()), arm(branch->getElse()));
  } else if (isa<clang::BreakStmt, clang::ContinueStmt>(stmt)) {
    emit(ir::Stmt{isa<clang::BreakStmt>(stmt) ? ir::Stmt::Kind::Break : ir::Stmt::Kind::Continue},
         where);
  } else if (isa<clang::ReturnStmt, clang::GotoStmt>(stmt)) {
    const auto* exit = dyn_cast<clang::ReturnStmt>(&stmt);
    const bool hasValue = exit && exit->getRetValue() && functions_.size() > 1;
    leave(stmt, hasValue ? returned(*exit->getRetValue()) : Value());
  } else if (isa<clang::IndirectGotoStmt>(stmt)) {
    refuse(where, "a computed goto is not supported in the loops", "use a switch");
  } else if (isa<clang::CXXTryStmt>(stmt)) {
    refuse(where, "a try block is not supported in the loops", "put it around them");
  } else if (isa<clang::AsmStmt>(stmt)) {
    refuse(where, "inline assembly is not supported in the loops");
  } else if (!isa<clang::NullStmt>(stmt)) {
    refuse(where, "this kind of statement is not supported in the loops");
  }
}

void Translator::runHead(const clang::Stmt& stmt) {
  const auto* branch = dyn_cast<clang::IfStmt>(&stmt);
  if (branch && !branch->getCond())
    refuse(stmt.getBeginLoc(), "this kind of branch is not supported");
  for (const clang::Stmt* part : headOf(stmt)) statement(*part);
}

void Translator::discard(const clang::Expr& expr) {
  if (const clang::Expr* inner = wrappedBy(&expr)) return discard(*inner);
  if (assertion(expr)) return;
  if (expr.getType()->isVoidType() && program.effectsOf(&expr).ends)
    return fail(expr.getBeginLoc());
  const auto* operation = dyn_cast<clang::BinaryOperator>(expr.IgnoreParens());
  if (operation && operation->isAssignmentOp()) {
    assignment(*operation, false);
  } else if (operation && operation->isCommaOp()) {
    discard(*operation->getLHS());
    discard(*operation->getRHS());
  } else if (!expr.HasSideEffects(context)) {
    // Nothing is left of it.
  } else if (expr.isGLValue() && calleeOf(&expr) && !choosesReference(*calleeOf(&expr))) {
    lvalue(expr);
  } else {
    value(expr);
  }
}

Translator::Value Translator::runBody(const clang::Stmt* body) {
  const SaveAndRestore endsAtJumps(inIrregularLoop_, false);
  return proceed({{&body, 1}});
}

Translator::Value Translator::proceed(Rest rest) {
  for (;; rest = *rest.next) {
    while (!rest.statements.empty()) {
      const clang::Stmt* stmt = rest.statements.front();
      rest.statements = rest.statements.subspan(1);
      if (!stmt) continue;
      while (rest.catchesBreak && isa<clang::SwitchCase>(stmt)) {
        stmt = llvm::cast<clang::SwitchCase>(stmt)->getSubStmt();
      }
      if (program.effectsOf(stmt).ends ||
          (isa<clang::CallExpr, clang::CastExpr>(stmt) && failsSoon(rest.statements))) {
        fail(stmt->getBeginLoc());
        return {};
      }
      if (program.effectsOf(stmt).jumps()) return proceedThrough(withoutAttributes(*stmt), &rest);
      statement(*stmt);
    }
    if (!rest.next) return {};
  }
}

Translator::Value Translator::proceedThrough(const clang::Stmt& stmt, const Rest* rest) {
  const Where where = stmt.getBeginLoc();
  countWork(where);
  requireOrdinary(program.prefixOf(stmt));
  if (const auto* block = dyn_cast<clang::CompoundStmt>(&stmt)) {
    return proceed({statementsOf(*block), rest});
  }
  if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) {
    runHead(stmt);
    const auto arm = [&](const clang::Stmt* body) {
      return [=, this] { return proceed({{&body, 1}, rest}); };
    };
    return choose(truth(*branch->getCond()), where, arm(branch->getThen()), arm(branch->getElse()));
  }
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(&stmt)) return cases(*choice, rest);
  if (runsOnce(stmt)) {
    const clang::Stmt* body = loopPartsOf(stmt)->body;
    return proceed({{&body, 1}, rest, true, true});
  }
  if (canBeLeft(stmt)) return loopWithExits(*loopPartsOf(stmt), rest);
  if (const auto* named = dyn_cast<clang::LabelStmt>(&stmt)) {
    const clang::Stmt* inner = named->getSubStmt();
    return proceed({{&inner, 1}, rest});
  }
  if (const auto* leap = dyn_cast<clang::GotoStmt>(&stmt)) {
    if (const auto from = restAt(*leap->getLabel(), rest)) return proceed(*from);
  }
  if (const auto* exit = dyn_cast<clang::ReturnStmt>(&stmt); exit && !inIrregularLoop_) {
    return exit->getRetValue() ? returned(*exit->getRetValue()) : Value();
  }
  if (isa<clang::BreakStmt, clang::ContinueStmt>(stmt)) {
    for (; rest; rest = rest->next) {
      if (isa<clang::BreakStmt>(stmt) ? !rest->catchesBreak : !rest->catchesContinue) continue;
      return rest->next ? proceed(*rest->next) : Value();
    }
    if (!inIrregularLoop_) return {};
  } else if (isa<clang::Expr, clang::DeclStmt>(stmt)) {
    refuse(where, "this jumps out of an expression");
  }
  statement(stmt);  // A jump in an irregular loop, or else a refusal.
  return {};
}

Translator::Value Translator::cases(const clang::SwitchStmt& stmt, const Rest* rest) {
  const Where where = stmt.getBeginLoc();
  const auto* block = dyn_cast<clang::CompoundStmt>(stmt.getBody());
  if (!block) refuse(where, "this switch has no block of cases");
  const auto statements = statementsOf(*block);
  runHead(stmt);
  const Expr subject = number(*stmt.getCond());
  std::vector<std::pair<Expr, size_t>> entries;
  size_t fallback = statements.size();
  int labels = 0;
  for (size_t i = 0; i < statements.size(); ++i) {
    Expr matches;
    for (const auto* label = dyn_cast<clang::SwitchCase>(statements[i]); label;
         label = dyn_cast<clang::SwitchCase>(label->getSubStmt()), ++labels) {
      const auto* single = dyn_cast<clang::CaseStmt>(label);
      if (!single) fallback = i;
      if (!single) continue;
      const Expr first = number(*single->getLHS());
      Expr test = applyOperator(single->getRHS() ? Op::GreaterEqual : Op::Equal, subject, first);
      if (const clang::Expr* last = single->getRHS())
        test = logicalAnd(test, applyOperator(Op::LessEqual, subject, number(*last)));
      matches = matches ? logicalOr(matches, test) : test;
    }
    if (matches) entries.emplace_back(matches, i);
  }
  for (const auto* label = stmt.getSwitchCaseList(); label; label = label->getNextSwitchCase())
    --labels;
  if (labels != 0) refuse(where, "a case of this switch lies inside another statement");

  const std::function<Value(size_t)> from = [&](size_t entry) {
    const auto enter = [&](size_t i) { return proceed({statements.subspan(i), rest, true}); };
    if (entry == entries.size()) return enter(fallback);
    return choose(
        entries[entry].first, where, [&] { return enter(entries[entry].second); },
        [&] { return from(entry + 1); });
  };
  return from(0);
}

Translator::Value Translator::choose(const Expr& condition, Where where, const Arm& whenTrue,
                                     const Arm& whenFalse) {
  constexpr int64_t kWidestWindow = 5;
  pinTags(condition, symbols);
  const Expr regular = indexer.branchConditionOf(condition);
  if (regular && regular->op == Op::Integer) return regular->value != 0 ? whenTrue() : whenFalse();
  if (regular && decided_.contains(regular)) return decided_.at(regular) ? whenTrue() : whenFalse();
  if (nest.branches >= kMaxStatementDepth)
    refuse(where, tooDeep("branches are", kMaxStatementDepth));
  // A hole in a window, as where a stencil skips its centre, would keep it out of register tiles.
  const auto isOutsideWindow = [&](const Expr& node) {
    const Nest::Loop* loop = nest.loopOf(node);
    return node->op == Op::Variable && !(loop && loop->trips && loop->trips->op == Op::Integer &&
                                         loop->trips->value <= kWidestWindow);
  };
  if (regular && !ir::anyOf(regular, isOutsideWindow)) unrollAround(regular);

  const bool copies = lessons.copyingChoices.contains(where);
  std::optional<Place> home;
  const auto atHome = [&](const Value& own) {
    if (!copies || !own.isObject) return own;
    if (!home) home = temporary("chosen", own.place->type().getUnqualifiedType());
    copy(*home, *own.place, where);
    return Value{nullptr, home, true};
  };
  const auto take = [&](const Arm& arm, bool outcome, Value& result) {
    const SaveAndRestore branches(nest.branches, nest.branches + 1);
    const SaveAndRestore irregular(nest.irregular, nest.irregular + (regular ? 0 : 1));
    const SaveAndRestore decided(decided_);
    const SaveAndRestore conditions(nest.conditions);
    if (regular) {
      decided_[regular] = outcome;
      nest.conditions.push_back({outcome ? regular : ir::unary(Op::Not, regular), nest.inHeader});
    }
    return collect([&] { result = atHome(withNarrowedRanges(condition, outcome, arm)); });
  };
  Value a;
  Value b;
  Bindings other = bindings_;
  const size_t firstMark = presence.mark();
  Body first = take(whenTrue, true, a);
  std::swap(bindings_, other);
  const size_t secondMark = presence.mark();
  Body second = take(whenFalse, false, b);
  presence.joinArms(firstMark, secondMark);
  merge(condition, regular, std::move(other), where);

  // A condition on the iterators tells the model where each arm's assumptions must hold.
  const Expr selector = regular && !isInvariant(regular) ? regular : condition;
  const bool isExpression = ir::onlyFails(first) && ir::onlyFails(second);
  Value result = a.number || a.place ? a : b;
  if (a.number && b.number &&
      (isExpression ||
       !(readsMemory(condition) || readsMemory(a.number) || readsMemory(b.number)))) {
    result.number = ir::select(selector, a.number, convert(a.number->type, b.number));
  } else if (result.number && !isExpression) {
    const Expr chosen = storage.addScalar("chosen", result.number->type, ++instances_);
    for (const auto& [body, own] : {std::pair(&first, a.number), std::pair(&second, b.number)}) {
      const SaveAndRestore into(sink_, body);
      // An arm that fails has no value, and must not seem to pass on an earlier one.
      assign(chosen, own ? own : zeroOf(chosen->type), where);
    }
    result.number = chosen;
  } else if (a.place && b.place) {
    result.place = merge(regular, *a.place, *b.place);
    if (!result.place && a.isObject && b.isObject && !copies) {
      lessons.learn(lessons.copyingChoices, where);
      result.place = a.place;
    }
    if (!result.place)
      refuse(where, "this chooses between pointers by data", "choose between the values");
  }
  if (first.empty() && second.empty()) return result;
  if (regular) {
    emit(branch(regular, std::move(first), std::move(second)), where);
  } else if (first.empty()) {
    emit(ir::ifThen(ir::unary(Op::Not, condition), flattened(std::move(second))), where);
  } else {
    emit(ir::ifThen(condition, flattened(std::move(first)), flattened(std::move(second))), where);
  }
  return result;
}

/// The present bindings are those of the other arm.
void Translator::merge(const Expr& condition, const Expr& regular, Bindings whenTrue, Where where) {
  const auto complete = [&](Bindings& lacking, const Bindings& other) {
    for (const auto& [variable, binding] : other) {
      const bool isOuter =
          binding.home.root.variable == variable && binding.home.root.instance <= 0;
      if (isOuter && !lacking.contains(variable))
        lacking[variable] = bindingOnEntry(*variable, where);
    }
  };
  complete(whenTrue, bindings_);
  complete(bindings_, whenTrue);
  // What one arm alone declares has gone out of scope.
  std::erase_if(bindings_, [&](const auto& entry) {
    const auto other = whenTrue.find(entry.first);
    return other == whenTrue.end() ||
           other->second.home.root.instance != entry.second.home.root.instance;
  });
  for (auto& [variable, binding] : bindings_) {
    const Value& a = whenTrue.at(variable).known;
    const Value b = std::exchange(binding.known, {});
    binding.outcomes.clear();
    if (whenTrue.at(variable).range != binding.range) binding.range.reset();
    if (a.place && b.place) binding.known.place = merge(regular, *a.place, *b.place);
    if (!a.number || !b.number) continue;
    if (ir::same(a.number, b.number)) {
      binding.known = a;
    } else if (const Expr either = ir::select(condition, a.number, b.number);
               hasAtMost(200, either) && !readsMemory(either)) {
      binding.known.number = either;
    }
  }
}

std::optional<Place> Translator::merge(const Expr& regular, const Place& a, const Place& b) {
  const auto isSameIndex = [](const Place::Step& x, const Place::Step& y) {
    return !x.index || ir::same(x.index, y.index);
  };
  if (haveSamePath(a, b) && std::ranges::equal(a.steps, b.steps, isSameIndex)) return a;
  if (!regular) return std::nullopt;
  Place either = a;
  bool isSimple = haveSamePath(a, b);
  for (size_t i = 0; isSimple && i < a.steps.size(); ++i) {
    if (isSameIndex(a.steps[i], b.steps[i])) continue;
    either.steps[i].index = ir::select(regular, a.steps[i].index, b.steps[i].index);
    either.steps[i].isSubscripted = true;
    isSimple = isAffine(either.steps[i].index);
  }
  if (isSimple) return either;
  const auto deciding = std::find_if(nest.loops.rbegin(), nest.loops.rend(), [&](const auto& loop) {
    return ir::mentions(regular, loop.iterator) || &loop == nest.loops.data();
  });
  if (deciding != nest.loops.rend()) lessons.learn(lessons.cases[deciding->source], regular);
  return std::nullopt;
}

}  // namespace tunectl::frontend
