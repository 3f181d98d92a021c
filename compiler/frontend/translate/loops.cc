// Translator: loops.

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/translate/translator.h"
#include "compiler/frontend/values/flat_loops.h"

namespace tunectl::frontend {

constexpr const char* kRunsOnData = "whether it runs depends on data";

/// A loop whose number of iterations is known when it starts.
struct Translator::Counted {
  Recurrences recurrences;
  /// The user's variable, if it serves as the iterator; otherwise the iterator counts from 0.
  const VarDecl* variable = nullptr;
  Expr iterator;
  Expr start = integer(0);
  int64_t step = 1;
  Bounds bounds;
};

namespace {

constexpr size_t kMostCases = 3;
constexpr double kLongestInBranch = 28;  ///< A lattice has up to 27 directions.

bool endsEarly(const Effects& body) { return body.breaks || body.returns || !body.gotos.empty(); }

/// Whether the condition is more than a bound, as in `j >= 0 && a[j] > key`.
bool hasSeveralTests(const clang::Expr* condition) {
  const auto* tests =
      condition ? dyn_cast<clang::BinaryOperator>(condition->IgnoreParens()) : nullptr;
  return tests && tests->isLogicalOp();
}

/// The variable of a range-for; otherwise null.
const VarDecl* elementOf(const LoopParts& loop) {
  const auto* block = dyn_cast<clang::CompoundStmt>(loop.body);
  const auto declared = declaredBy(block ? block->body_front() : nullptr);
  return !declared.empty() && declared[0]->isCXXForRangeDecl() && !nameOf(*declared[0]).empty()
             ? declared[0]
             : nullptr;
}

void markHeaderStores(std::span<Control> body, const std::string& array) {
  for (Control& control : body) {
    const bool isStore = control.code.size() == 1 && control.code[0].target;
    if (isStore && control.code[0].target->name == array) control.name = kHeaderStore;
  }
}

}  // namespace

void Translator::loop(const LoopParts& parts, const Prefix& prefix) {
  const Where where = parts.loop->getBeginLoc();
  const bool parallel = prefix.role == PragmaRole::ParallelFor;
  if (std::ssize(nest.loops) >= kMaxNestDepth) refuse(where, tooDeep("loops are", kMaxNestDepth));
  if (!headOf(*parts.loop).empty())
    refuse(where, "this loop declares a variable in its condition", "declare it in the body");
  if (parallel) requirePrivatesDead(parts, prefix);

  // A variable that has no value before or after the loop might as well be declared in it.
  Bindings hidden;
  const Effects& effects = program.effectsOf(parts.loop);
  for (const VarDecl* variable : effects.assigned) {
    if (!effects.gotos.empty() || !variable->getType()->isScalarType() ||
        isLiveAfter(*parts.loop, *variable) || liveness().isLiveBefore(*parts.loop, *variable)) {
      continue;
    }
    const Binding& outer = hidden[variable] = bindingOf(*variable, where);
    if (!outer.home.isTemporary() && findScalar(variable->getType()))
      storage.entryValue(outer.home, where);
    declare(*variable);
  }

  const size_t beforeInit = sink_->size();
  if (parts.init) statement(*parts.init);
  const SaveAndRestore<const clang::Stmt*> inBody(stepping_, nullptr);
  const int instances = instances_;
  findStepped(parts);
  const size_t changes = changes_.size();
  const Variables changed = changedBy(parts);
  // Under a branch on data, only an unrolled loop can run in vectors.
  const auto* test = dyn_cast_or_null<clang::BinaryOperator>(parts.condition);
  const auto bound = test ? test->getRHS()->getIntegerConstantExpr(program.context) : std::nullopt;
  if (expands_ && nest.irregular > 0 && bound &&
      std::pow(bound->abs().roundToDouble() + 1, effects.loopDepth) <= kLongestInBranch)
    lessons.learn(lessons.unrolled, parts.loop);
  std::string whyNot = kRunsOnData;
  const auto counted = countedForm(parts, whyNot);
  if (counted && !parallel && unrolled(parts, *counted)) {
    // No loop is left.
  } else if (counted && nest.irregular == 0) {
    if (counted->variable) {
      const Place home = bindings_.at(counted->variable).home;
      markHeaderStores(std::span(*sink_).subspan(beforeInit), storage.element(home, where)->name);
    }
    countedLoop(parts, *counted, parallel);
  } else if (parallel) {
    refuse(where, "this parallel loop is irregular: " + whyNot);
  } else {
    irregularLoop(parts, whyNot);
  }

  learnChanges(parts, changed, changes, instances);
  for (auto& [variable, binding] : hidden) bindings_[variable] = std::move(binding);
}

/// What a private variable holds afterwards depends on whether the build has OpenMP.
void Translator::requirePrivatesDead(const LoopParts& parts, const Prefix& prefix) {
  const Variables& iterators = program.effectsOf(parts.advance).assigned;
  for (const VarDecl* variable : program.effectsOf(parts.loop).assigned) {
    if (!prefix.privates.contains(variable->getNameAsString()) && !iterators.contains(variable))
      continue;
    if (liveness().isLiveAfter(*parts.loop, *variable)) {
      refuse(parts.loop->getBeginLoc(),
             fmt::format("'{}' is private to this loop, and may be read after it", *variable),
             "declare it inside the loop");
    }
  }
}

std::optional<Translator::Counted> Translator::countedForm(const LoopParts& parts,
                                                           std::string& whyNot) {
  const Effects& body = program.effectsOf(parts.body);
  const auto no = [&](const char* reason) {
    whyNot = reason;
    return std::nullopt;
  };
  if (nest.irregular > 0 && !lessons.unrolled.contains(parts.loop)) return no(kRunsOnData);
  if (endsEarly(body)) return no("it can end early");
  if (!parts.condition || isa<clang::DoStmt>(parts.loop))
    return no("it has no condition at its top");

  Counted counted{recurrencesOf(parts)};
  std::string shown = "c";
  std::vector<Expr> assumptions;
  const Induction* own = nullptr;
  for (const Induction& induction : counted.recurrences.inductions) {
    llvm::append_range(assumptions, assumptionsOf(induction.step));
    const auto step = Polynomial(induction.step).constant();
    if (!induction.isTested || own) continue;
    shown = plainNameOf(elementOf(parts) ? *elementOf(parts) : *induction.variable);
    if (!step && symbols.presentValue(induction.step)) symbols.pin(induction.step);
    if (!step || *step == 0 || !induction.start.number || counted.recurrences.period > 1) continue;
    const Expr start = indexer.valueOf(induction.start.number);
    if (!isAffine(start) || lessons.rowLengths.contains(parts.loop)) continue;
    own = &induction;
    counted.variable = induction.variable;
    counted.start = normalized(start);
    counted.step = *step;
  }
  counted.iterator =
      ir::variable(makeName(kIteratorSigil, std::to_string(nest.loops.size()), shown));

  const SaveAndRestore bindings(bindings_);
  const SaveAndRestore eager(eager_, true);
  enterIteration(counted, counted.iterator);
  for (const auto& [variable, start] : counted.recurrences.periodic) bindings_.at(variable).set({});
  Expr typed;
  collect([&] { typed = truth(*parts.condition); });
  if (readsMemory(typed)) return no("its condition depends on data");
  const Expr condition = indexer.truthOf(typed);
  // An outermost loop may count steps, of which a small number is a size all the same.
  if (!nest.loops.empty()) symbols.pinSmall(condition);
  auto bounds = boundsOf(condition, counted.iterator, counted.start, counted.step, symbols);
  if (!bounds) {
    indexer.pinCoefficients(condition);
    return no("it does not count towards an affine bound");
  }
  if (own && own->mayWrap && (counted.step < 0 || ir::sizeOf(own->start.number->type) < 8)) {
    const Scalar type = own->start.number->type;
    const Expr inRange =
        ir::within(counted.iterator, integer(lowestOf(type)), integer(highestOf(type)));
    // First, so that no other test cuts it short.
    const std::vector<Expr> tests = conjunctsOf(bounds->condition);
    const Expr& first = tests[0];
    bounds->condition =
        ir::mentions(first, counted.iterator->name) && ir::isComparison(first->op)
            ? ir::binary(first->op, assuming(first->operands[0], {inRange}), first->operands[1])
            : logicalAnd(ir::binary(Op::Equal, inRange, counted.iterator), first);
    for (const Expr& test : std::span(tests).subspan(1))
      bounds->condition = logicalAnd(bounds->condition, test);
  }
  counted.start = assuming(counted.start, assumptions);
  counted.bounds = *bounds;
  return counted;
}

/// Binds the variables that the loop changes to what they are when its iterator is at `position`.
void Translator::enterIteration(const Counted& counted, const Expr& position) {
  const Recurrences& recurrences = counted.recurrences;
  forget(recurrences.changed, {});
  const Polynomial gone =
      (Polynomial(position) - Polynomial(counted.start)) * (counted.step < 0 ? -1 : 1);
  const auto exact = gone.over(std::abs(counted.step));
  const Expr iterations =
      exact ? exact->toExpr()
            : ir::binary(Op::FloorDivide, gone.toExpr(), integer(std::abs(counted.step)));
  for (const Induction& induction : recurrences.inductions) {
    bindings_.at(induction.variable).known =
        induction.variable == counted.variable
            ? Value{convert(induction.start.number->type, position)}
            : valueAfter(induction, iterations);
  }
  for (const auto& [variable, start] : recurrences.periodic) bindings_[variable] = start;
}

void Translator::iteration(const LoopParts& parts, const std::string& headerStore) {
  {
    const SaveAndRestore eager(eager_, true);
    discard(*parts.condition);
  }
  std::vector<Expr> conditions;
  for (const Expr& condition : lessons.cases[parts.loop]) {
    const auto isForeign = [&](const Expr& e) { return isIterator(e) && !nest.loopOf(e); };
    if (!ir::anyOf(condition, isForeign)) conditions.push_back(condition);
  }
  if (conditions.size() > kMostCases) {
    refuse(parts.loop->getBeginLoc(), "too many conditions choose between pointers in this loop");
  }
  bodyByCases(parts, conditions);
  const size_t beforeAdvance = sink_->size();
  step(parts);
  markHeaderStores(std::span(*sink_).subspan(beforeAdvance), headerStore);
}

void Translator::bodyByCases(const LoopParts& parts, std::span<const Expr> conditions) {
  if (conditions.empty()) {
    runBody(parts.body);
    return;
  }
  const Arm rest = [&] {
    bodyByCases(parts, conditions.subspan(1));
    return Value();
  };
  choose(conditions[0], parts.loop->getBeginLoc(), rest, rest);
}

bool Translator::unrolled(const LoopParts& parts, const Counted& counted) {
  const auto trips = symbols.presentValue(counted.bounds.trips);
  if (!lessons.unrolled.contains(parts.loop) || !trips || *trips > kMaxUnrolledTrips) return false;
  if (!symbols.presentValue(counted.start)) return false;
  symbols.pin(counted.bounds.condition);
  symbols.pin(counted.start);
  for (int64_t i = 0; i <= std::max<int64_t>(*trips, 0); ++i) {
    // The count holds only if nothing wraps around.
    const Expr position = plus(counted.start, integer(i * counted.step));
    const Expr test =
        ir::substitute(counted.bounds.condition, {{counted.iterator->name, position}});
    const bool wraps = ir::anyOf(test, [&](const Expr& node) {
      if (node->op != Op::Within) return false;
      const auto value = [&](int k) { return symbols.presentValue(node->operands[k]); };
      return !value(0) || value(0) < value(1) || value(0) > value(2);
    });
    if (wraps) return false;
  }
  for (int64_t i = 0; i < *trips; ++i) iteration(parts, "");
  discard(*parts.condition);
  return true;
}

void Translator::countedLoop(const LoopParts& parts, const Counted& counted, bool parallel) {
  const Where where = parts.loop->getBeginLoc();
  const Recurrences& recurrences = counted.recurrences;
  const std::string& name = counted.iterator->name;
  const auto positionIn = [&](int phase) {
    return plus(times(integer(recurrences.period), counted.iterator), integer(phase));
  };
  const auto testIn = [&](int phase) {
    return ir::substitute(counted.bounds.condition, {{name, positionIn(phase)}});
  };
  Control loop{.kind = Control::Kind::Loop,
               .name = name,
               .start = counted.start,
               .condition = testIn(0),
               .step = counted.step,
               .parallel = parallel};
  if (counted.variable)
    loop.exitValueTo = storage.element(Place(bindings_.at(counted.variable).home), where)->name;

  const Nest::Loop own = {parts.loop,     name,      loop.start,
                          loop.condition, loop.step, counted.bounds.trips};
  if (const auto lengths = lengthsOfParts(own, lessons);
      !lengths.empty() && recurrences.periodic.empty())
    return nestedLoops(parts, counted, loop, lengths);
  nest.loops.push_back(own);
  std::vector<Bindings> phases = {recurrences.periodic};
  for (int phase = 0; phase < recurrences.period; ++phase) {
    enterIteration(counted, positionIn(phase));
    for (const auto& [variable, binding] : phases.back()) bindings_[variable] = binding;
    const SaveAndRestore branches(nest.branches, nest.branches + (phase > 0 ? 1 : 0));
    Body body = collect([&] { iteration(parts, loop.exitValueTo); });
    if (phase == 0) {
      loop.body = std::move(body);
    } else {
      const SaveAndRestore into(sink_, &loop.body);
      emit(branch(testIn(phase), std::move(body)), where);
    }
    Bindings& next = phases.emplace_back();
    for (const auto& [variable, start] : recurrences.periodic)
      next[variable] = bindings_.at(variable);
  }
  nest.loops.pop_back();
  for (const auto& [variable, start] : recurrences.periodic) {
    if (isSameValue(start.known, phases.back().at(variable).known)) continue;
    refuse(where, fmt::format("how '{}' changes in this loop cannot be followed", *variable));
  }
  emit(std::move(loop), where);
  phases.pop_back();
  leaveLoop(parts, counted, phases);
}

/// In the place of one loop, whose iterations they go through in the same order.
void Translator::nestedLoops(const LoopParts& parts, const Counted& counted, const Control& whole,
                             const std::vector<Expr>& lengths) {
  std::vector<Control> loops;
  Expr position = integer(0);
  std::string shown = shownNameOf(whole.name);
  for (size_t i = 1; i < lengths.size(); ++i) shown += "_row";
  for (const Expr& length : lengths) {
    const Expr iterator =
        ir::variable(makeName(kIteratorSigil, std::to_string(nest.loops.size()), shown));
    shown = shown.substr(0, shown.rfind("_row"));
    if (!loops.empty())
      symbols.require(ir::binary(Op::Greater, length, integer(0)), "the rows are empty");
    Control& loop = loops.emplace_back(
        Control{.kind = Control::Kind::Loop, .name = iterator->name, .start = integer(0)});
    loop.condition = lessThan(
        iterator, loops.size() > 1 ? length : assuming(length, assumptionsOf(whole.condition)));
    nest.loops.push_back({parts.loop, loop.name, loop.start, loop.condition, 1, length});
    position = plus(times(position, length), iterator);
  }
  enterIteration(counted, position);
  Body body = collect([&] { iteration(parts, ""); });
  loops[0].parallel = whole.parallel;
  for (; !loops.empty(); loops.pop_back()) {
    nest.loops.pop_back();
    loops.back().body = std::move(body);
    body = collect([&] { emit(std::move(loops.back()), parts.loop->getBeginLoc()); });
  }
  extend(*sink_, body);
  leaveLoop(parts, counted, {counted.recurrences.periodic});
}

void Translator::leaveLoop(const LoopParts& parts, const Counted& counted,
                           const std::vector<Bindings>& phases) {
  const Expr& signedTrips = counted.bounds.trips;
  Expr trips = maxOf(integer(0), signedTrips);
  const bool runsOn =
      std::ranges::any_of(counted.recurrences.inductions, [&](const Induction& induction) {
        return induction.variable != counted.variable &&
               isLiveAfter(*parts.loop, *induction.variable);
      });
  // The next row starts where this one ends, and its length should read as the plain size.
  if (runsOn && !nest.loops.empty() && isInvariant(trips) && trips->op != Op::Integer) {
    symbols.require(atLeast(signedTrips, integer(0)), "a loop's length is negative");
    trips = signedTrips;
  }
  enterIteration(counted,
                 plus(Polynomial(counted.start).toExpr(), times(integer(counted.step), trips)));
  if (phases.size() > 1) {
    const Expr last = ir::binary(Op::Modulo, trips, integer(std::ssize(phases)));
    for (const auto& [variable, start] : phases[0]) {
      Binding& binding = bindings_.at(variable);
      binding.known = {};
      for (int phase = 0; phase < std::ssize(phases); ++phase) {
        const auto& place = phases[phase].at(variable).known.place;
        const auto moves = [](const auto& step) { return step.index && !isInvariant(step.index); };
        if (!place || std::ranges::any_of(place->steps, moves)) {
          binding.outcomes.clear();
          break;
        }
        binding.outcomes.emplace_back(ir::binary(Op::Equal, last, integer(phase)), *place);
      }
    }
  }
  const SaveAndRestore eager(eager_, true);
  discard(*parts.condition);
}

void Translator::irregularLoop(const LoopParts& parts, const std::string& why) {
  const Where where = parts.loop->getBeginLoc();
  // As one statement it would hide its loops, which is a loss unless at least as many are left.
  if (program.effectsOf(parts.body).longLoopDepth >= std::ssize(nest.loops)) {
    refuse(where, "this loop is irregular: " + why,
           "only loops that count towards bounds fixed before they start can be reordered");
  }
  const bool testsLast = isa<clang::DoStmt>(parts.loop);
  if (testsLast && program.effectsOf(parts.body).continues) {
    refuse(where, "continue is not supported in a do loop", "write it as a while loop");
  }
  // A loop that runs to its bound goes without, since ranges would keep a compiler from making
  // vectors of it.
  const auto searches = [&](const clang::Stmt* stmt) {
    const LoopParts loop = *loopPartsOf(*stmt);
    return endsEarly(program.effectsOf(loop.body)) || hasSeveralTests(loop.condition);
  };
  const bool isInSearch = searches(parts.loop) || llvm::any_of(nest.irregularLoops, searches);
  const auto counters = isInSearch ? countersOf(parts) : std::vector<Counter>();

  const SaveAndRestore branches(nest.branches, nest.branches + 1);
  const SaveAndRestore irregular(nest.irregular, nest.irregular + 1);
  const Variables changed = changedBy(parts);
  const auto reset = [&](Range Counter::* range) {
    forget(changed, where);
    for (const Counter& counter : counters) bindings_.at(counter.variable).range = counter.*range;
  };
  const auto part = [&](Range Counter::* range, const std::function<void()>& translate) {
    reset(range);
    return flattened(collect(translate));
  };
  const Expr always = integer(1, Scalar::Int);
  Expr condition = always;
  ir::Block test = part(&Counter::inCondition,
                        [&] { condition = parts.condition ? truth(*parts.condition) : always; });
  nest.irregularLoops.push_back(parts.loop);
  ir::Block body = part(&Counter::inBody, [&] { statement(*parts.body); });
  nest.irregularLoops.pop_back();
  ir::Block advance = part(&Counter::afterwards, [&] { step(parts); });
  reset(&Counter::afterwards);
  if (std::ranges::any_of(advance,
                          [](const ir::Stmt& s) { return s.kind != ir::Stmt::Kind::Assign; })) {
    refuse(parts.advance->getExprLoc(), "this step of an irregular loop branches",
           "move it into the body");
  }
  if (testsLast || !test.empty()) {
    test.push_back(ir::ifThen(ir::unary(Op::Not, std::exchange(condition, always)),
                              {{ir::Stmt::Kind::Break}}));
    body.insert(testsLast ? body.end() : body.begin(), test.begin(), test.end());
  }
  emit(ir::whileLoop(condition, std::move(body), std::move(advance)), where);
}

}  // namespace tunectl::frontend
