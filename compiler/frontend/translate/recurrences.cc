// Translator: how a loop changes the integers and pointers that it carries. An iteration is tried
// out on markers that stand for any values, and what becomes of them shows the rule.

#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

namespace {

constexpr int kLongestPeriod = 3;

bool isFollowed(const VarDecl* variable) {
  return variable->getType()->isIntegerType() || variable->getType()->isPointerType();
}

}  // namespace

void Translator::step(const LoopParts& loop) {
  const SaveAndRestore inStep(stepping_, loop.loop);
  if (loop.advance) discard(*loop.advance);
}

/// As `++it` does, which no assignment by name shows.
void Translator::findStepped(const LoopParts& loop) {
  Variables& stepped = stepped_[loop.loop] = {};
  if (!loop.condition || !program.effectsOf(loop.advance).writesThroughPointers) return;
  const int instances = instances_;
  const size_t changes = changes_.size();
  tryOut(loop, [&] {
    step(loop);
    for (const auto& [root, stepper] : std::span(changes_).subspan(changes)) {
      if (root.instance <= instances) stepped.insert(root.variable);
    }
  });
}

/// Of variables that the loop has changed through pointers or references.
void Translator::learnChanges(const LoopParts& loop, const Variables& expected, size_t changes,
                              int instances) {
  Variables unforeseen;
  for (const auto& [root, stepper] : std::span(changes_).subspan(changes)) {
    const auto binding = bindings_.find(root.variable);
    if (root.instance > instances || binding == bindings_.end() ||
        binding->second.home.root.instance != root.instance ||
        lessons.changedBy[loop.loop].contains(root.variable)) {
      continue;
    }
    const auto names = [&](const clang::Stmt* part) {
      return program.effectsOf(part).assigned.contains(root.variable);
    };
    const bool isForeseen = stepper == loop.loop ? expected.contains(root.variable)
                                                 : names(loop.body) || names(loop.condition);
    if (!isForeseen) unforeseen.insert(root.variable);
  }
  if (unforeseen.empty()) return;
  for (const VarDecl* variable : unforeseen) lessons.learn(lessons.changedBy[loop.loop], variable);
  // A trial around the loop goes on without the lesson.
  forget(changedBy(loop), {});
}

Variables Translator::changedBy(const LoopParts& loop) {
  Variables changed = lessons.changedBy[loop.loop];
  changed.insert(stepped_[loop.loop].begin(), stepped_[loop.loop].end());
  for (const clang::Stmt* part :
       std::initializer_list<const clang::Stmt*>{loop.condition, loop.advance, loop.body}) {
    const Variables& assigned = program.effectsOf(part).assigned;
    std::ranges::copy_if(assigned, std::inserter(changed, changed.end()), isFollowed);
  }
  // A helper's loop may have changed a variable of another caller.
  std::erase_if(changed, [&](const VarDecl* variable) {
    return !bindings_.contains(variable) && !site.sees(*variable);
  });
  return changed;
}

void Translator::forget(const Variables& variables, Where where) {
  for (const VarDecl* variable : variables) bindingOf(*variable, where).set({});
}

/// Under which the loop has a first iteration; null unless it is quasi-affine.
Expr Translator::entryConditionOf(const LoopParts& loop) {
  const SaveAndRestore bindings(bindings_);
  const SaveAndRestore eager(eager_, true);
  const SaveAndRestore inHeader(nest.inHeader, true);
  const Expr typed = truth(*loop.condition);
  const Expr condition = readsMemory(typed) ? nullptr : indexer.truthOf(typed);
  return condition && isAffine(condition) ? condition : nullptr;
}

/// Leaves nothing but symbols and checks. False if the iterations were refused.
bool Translator::tryOut(const LoopParts& loop, const std::function<void()>& iterations) {
  const SaveAndRestore bindings(bindings_);
  const SaveAndRestore around(nest);
  const SaveAndRestore functions(functions_);
  const SaveAndRestore learnt(lessons);
  const SaveAndRestore slots(slots_);
  const size_t changes = changes_.size();
  bool succeeded = true;
  try {
    collect([&] {
      const Expr entered = entryConditionOf(loop);
      nest.loops.push_back({loop.loop, "", integer(0), entered ? entered : integer(1)});
      nest.branches += entered ? 0 : 1;
      iterations();
    });
  } catch (const Refusal&) {
    succeeded = false;
  }
  changes_.resize(changes);
  return succeeded;
}

/// Returns the loop's condition. The body is left out if it changes no candidate.
Expr Translator::iterateOnTrial(const LoopParts& loop, const Variables& candidates) {
  const SaveAndRestore eager(eager_, true);
  const Expr condition = truth(*loop.condition);
  const auto isChangedByBody = [&](const VarDecl* variable) {
    return program.effectsOf(loop.body).assigned.contains(variable) ||
           lessons.changedBy[loop.loop].contains(variable);
  };
  if (std::ranges::any_of(candidates, isChangedByBody)) runBody(loop.body);
  step(loop);
  return condition;
}

Translator::Recurrences Translator::recurrencesOf(const LoopParts& loop) {
  const Where where = loop.loop->getBeginLoc();
  Recurrences found{changedBy(loop)};
  Bindings markers;
  Variables candidates;
  std::map<const VarDecl*, Expr> names;
  for (const VarDecl* variable : found.changed) {
    Binding binding = bindingOf(*variable, where);
    Value& known = binding.known;
    const bool isCarried = liveness().isCarriedBy(*loop.loop, *variable) ||
                           lessons.changedBy[loop.loop].contains(variable) ||
                           stepped_[loop.loop].contains(variable);
    if (!isCarried || !(known.number || (known.place && known.place->hasIndex()))) continue;
    const Expr marker = names[variable] =
        ir::variable(makeName(kIteratorSigil, fmt::format("{} {}", nest.loops.size(), names.size()),
                              variable->getNameAsString()));
    if (known.number) known.number = ir::cast(known.number->type, marker);
    if (known.place) known.place = known.place->withLastIndex(marker);
    markers[variable] = std::move(binding);
    candidates.insert(variable);
  }
  const auto isMarker = [&](const Expr& node) {
    return llvm::any_of(names, [&](const auto& name) { return ir::same(name.second, node); });
  };

  const Bindings starts = bindings_;
  const auto attempt = [&] {
    forget(found.changed, where);
    for (const VarDecl* variable : candidates) bindings_[variable] = markers.at(variable);
    const Expr condition = iterateOnTrial(loop, candidates);
    for (const VarDecl* variable : candidates) {
      const Value& before = markers.at(variable).known;
      const Value& after = bindings_.at(variable).known;
      Expr step = after.place ? distanceBetween(*after.place, *before.place) : nullptr;
      bool mayWrap = false;
      if (after.number && after.number->type != Scalar::Bool) {
        const Expr residue = indexer.residueOf(after.number);
        step = normalized(minus(residue, names.at(variable)));
        const Scalar type = after.number->type;
        mayWrap = ir::isUnsigned(type) || ir::sizeOf(type) < 4 ||
                  !ir::same(indexer.valueOf(after.number), residue);
      }
      if (!step || ir::anyOf(step, isMarker) || readsMemory(step)) continue;
      found.inductions.push_back({variable, starts.at(variable).known, step, mayWrap,
                                  ir::mentions(condition, names.at(variable)->name)});
    }
  };
  if (!tryOut(loop, attempt)) {
    // The real pass will say what is wrong with the body.
    std::erase_if(candidates, [&](const VarDecl* variable) {
      return program.effectsOf(loop.body).assigned.contains(variable);
    });
    found.inductions.clear();
    tryOut(loop, attempt);
    return found;
  }
  if (found.inductions.size() < markers.size()) findPeriod(loop, markers, found);
  return found;
}

/// Looks for variables that trade values, like the two buffers of a time loop.
void Translator::findPeriod(const LoopParts& loop, const Bindings& markers, Recurrences& found) {
  Bindings starts;
  Variables candidates;
  for (const auto& [variable, marker] : markers) {
    if (contains(found.inductions, variable, &Induction::variable)) continue;
    starts[variable] = bindings_.at(variable);
    candidates.insert(variable);
  }
  tryOut(loop, [&] {
    forget(found.changed, loop.loop->getBeginLoc());
    for (const auto& [variable, start] : starts) bindings_[variable] = start;
    for (int period = 1; period <= kLongestPeriod && found.periodic.empty(); ++period) {
      for (const Induction& induction : found.inductions) {
        bindings_[induction.variable] = markers.at(induction.variable);
      }
      if (period == 2) ++nest.branches;  // The loop may end after one iteration.
      iterateOnTrial(loop, candidates);
      const auto isKnown = [&](const VarDecl* variable) {
        return bindings_.at(variable).known.number || bindings_.at(variable).known.place;
      };
      if (std::ranges::none_of(candidates, isKnown)) return;
      Bindings returned;
      bool movesPointer = false;
      for (const auto& [variable, start] : starts) {
        const bool isBack = isSameValue(start.known, bindings_.at(variable).known);
        if (isBack) returned[variable] = start;
        movesPointer |= !isBack && start.known.place;
      }
      if (movesPointer || returned.empty() || (period == 1 && returned.size() < starts.size()))
        continue;
      found.periodic = std::move(returned);
      found.period = period;
    }
  });
}

bool Translator::isSameValue(const Value& a, const Value& b) {
  if (a.place && b.place) return isSamePlace(*a.place, *b.place);
  return a.number && b.number &&
         ir::isConstant(normalized(minus(indexer.residueOf(a.number), indexer.residueOf(b.number))),
                        0);
}

Translator::Value Translator::valueAfter(const Induction& induction, const Expr& iterations) {
  const Expr gain = (Polynomial(induction.step) * Polynomial(iterations)).toExpr();
  if (const auto& place = induction.start.place) {
    return {nullptr, place->withLastIndex(plus(place->steps.back().index, gain))};
  }
  const Expr& start = induction.start.number;
  if (ir::isConstant(gain, 0)) return {start};
  if (!induction.mayWrap) {
    const Expr typed = convert(start->type, gain);
    return {ir::isConstant(start, 0) ? typed : ir::plus(start, typed)};
  }
  return {ir::cast(start->type,
                   ir::plus(ir::cast(Scalar::UnsignedLong, start),
                            ir::cast(Scalar::UnsignedLong, ir::cast(Scalar::Long, gain))))};
}

}  // namespace tunectl::frontend
