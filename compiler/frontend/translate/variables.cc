// Translator: what is known of each variable, and reading and writing places.

#include <clang/AST/Attr.h>

#include "compiler/frontend/checks/obstacles.h"
#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {

namespace {

constexpr int kLargestFollowed = 200;  ///< Nodes of an integer's expression.
constexpr int kLargestRepeated = 8;    ///< Nodes of any other, which each use computes anew.
constexpr int64_t kLargestScratchBytes = 512;

bool isFollowed(const Expr& value) {
  return hasAtMost(ir::isInteger(value->type) ? kLargestFollowed : kLargestRepeated, value) &&
         !readsMemory(value);
}

bool staysSame(const Usage& usage, const VarDecl& variable, Span span) {
  const auto isInside = [&](unsigned offset) { return span.contains(offset); };
  return variable.hasLocalStorage() && usage.isInPlainSight(variable) &&
         std::ranges::none_of(usage.of(variable).changes, isInside);
}

}  // namespace

Translator::Binding& Translator::bindingOf(const VarDecl& variable, Where where) {
  if (const auto found = bindings_.find(&variable); found != bindings_.end()) return found->second;
  Binding binding = bindingOnEntry(variable, where);
  return bindings_[&variable] = std::move(binding);
}

Translator::Binding Translator::bindingOnEntry(const VarDecl& variable, Where where) {
  if (Expr constant = compileTimeValueOf(variable))
    return {{{&variable, variable.getNameAsString(), variable.getType()}}, {std::move(constant)}};
  if (!site.sees(variable)) {
    refuse(where, fmt::format("'{}' cannot be named where the loops start", variable),
           "declare it above the function, and give no local the same name");
  }
  const QualType type = variable.getMostRecentDecl()->getType();
  Binding binding{outerPlaceOf(site, variable, textOfVariable(site, variable))};
  if (type->isPointerType()) {
    binding.known.place = binding.home.pointee();
  } else if (type->isIntegerType() && !type.isVolatileQualified()) {
    binding.known.number = storage.entryValue(binding.home, where);
    noteConstant(binding.known.number, binding.home);
    if (keepsInitialValue(variable)) {
      const SaveAndRestore onEntry(bindings_, Bindings());
      const SaveAndRestore outermost(frame_, Frame());
      const Expr initial = number(*variable.getInit());
      reliance.onText(variable.getInit()->getSourceRange());
      if (isFollowed(initial)) binding.known.number = initial;
    }
  } else if (isScratch(variable)) {
    binding.home.root.instance = -1;  // The same in every branch, unlike a fresh one.
  }
  return binding;
}

/// A small array that only the region uses, and that can thus be its temporary.
bool Translator::isScratch(const VarDecl& variable) {
  const QualType type = variable.getType();
  if (!expands_ || !site.confines(variable) || variable.hasInit() || !type->isConstantArrayType() ||
      type->isVariablyModifiedType() || !site.isFixed(variable) ||
      !findScalar(context.getBaseElementType(type))) {
    return false;
  }

  const int64_t bytes = program.bytesOf(type);
  const auto isLiteral = [](const clang::Expr* extent) {
    return extent && isa<clang::IntegerLiteral>(extent) && extent->getExprLoc().isFileID();
  };
  return bytes <= kLargestScratchBytes &&
         std::ranges::all_of(writtenExtentsOf(variable), isLiteral);
}

/// A helper's static scalar that every call assigns before it reads, as in C made from Fortran.
bool Translator::isAsGoodAsLocal(const VarDecl& variable) {
  if (!variable.isStaticLocal() || functions_.size() == 1 || !findScalar(variable.getType()) ||
      variable.getType().isVolatileQualified() || isSetAtRunTime(variable)) {
    return false;
  }
  return program.usageOf(*functions_.back()).isInPlainSight(variable) &&
         !liveness().isLiveOnEntry(variable);
}

/// Whether an integer local still equals its initialiser, evaluated just before the region.
bool Translator::keepsInitialValue(const VarDecl& variable) {
  if (!variable.isLocalVarDecl() || !variable.hasLocalStorage() || !variable.hasInit())
    return false;
  const Span since = spanSince(variable.getLocation());
  return since.begin >= site.constructBegin && !site.usage().hasGoto() &&
         site.text.groupAt(since.begin) == site.text.groupAt(site.span.begin) &&
         staysSame(site.usage(), variable, since) && isStillValid(*variable.getInit(), since);
}

/// The text that may run between a place before the site and the site.
Span Translator::spanSince(SourceLocation place) const {
  Span since{program.offsetOf(place), site.span.begin};
  for (const Span loop : site.loopsAround) {
    if (!loop.contains(since.begin)) since.end = std::max(since.end, loop.end);
  }
  return since;
}

/// Until the region's end.
bool Translator::keepsValueSince(const VarDecl& variable, SourceLocation place) {
  const QualType type = variable.getType();
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (type->isReferenceType() || !type.isTriviallyCopyableType(context) ||
      (record && record->hasMutableFields()))
    return false;
  if (type.isConstant(context) || (record && record->isLambda())) return true;
  Span since = spanSince(place);
  since.end = std::max(since.end, site.span.end);
  return !site.usage().hasGoto() && staysSame(site.usage(), variable, since);
}

/// Whether each use of a value may compute it anew.
bool Translator::canRepeat(const Expr& value, bool staysValid) {
  constexpr int kLargestOperand = 40;  // Nodes, which subscripts soon have.
  return isFollowed(value) || (staysValid && hasAtMost(kLargestOperand, value));
}

bool Translator::isStillValid(const clang::Stmt& definition, Span since) {
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&definition)) {
    if (program.isCpp() && compileTimeValueOf(*reference->getDecl())) return true;
    if (!site.sees(*reference->getDecl())) return false;
    const VarDecl* variable = variableOf(reference);
    if (!variable) return isa<clang::EnumConstantDecl>(reference->getDecl());
    const QualType type = variable->getType();
    return findScalar(type) && type->isIntegerType() && !type.isVolatileQualified() &&
           program.offsetOf(variable->getLocation()) != since.begin &&
           (type.isConstQualified() || staysSame(site.usage(), *variable, since));
  }
  if (const auto* trait = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&definition)) {
    return trait->getKind() == clang::UETT_SizeOf && trait->isArgumentType() &&
           findScalar(trait->getArgumentType());
  }
  const auto* expr = dyn_cast<clang::Expr>(&definition);
  return isa<clang::IntegerLiteral, clang::ParenExpr, clang::CastExpr, clang::BinaryOperator,
             clang::UnaryOperator, clang::ConstantExpr>(definition) &&
         expr->getType()->isIntegerType() && findScalar(expr->getType()) && !targetOf(definition) &&
         std::ranges::all_of(definition.children(),
                             [&](const clang::Stmt* child) { return isStillValid(*child, since); });
}

Place Translator::temporary(const std::string& name, QualType type) {
  return {{.text = name, .type = type, .instance = ++instances_, .loopsAround = nest.loops.size()}};
}

void Translator::declaration(const VarDecl& variable) {
  const Where where = variable.getLocation();
  const QualType type = variable.getType();
  if (variable.hasExternalStorage()) return;
  if (Expr constant = compileTimeValueOf(variable)) {
    declare(variable);
    bindings_.at(&variable).known.number = std::move(constant);
    return;
  }
  if (isAsGoodAsLocal(variable)) return declare(variable);
  if ((!variable.hasLocalStorage() && !keepsItsValue(variable)) ||
      variable.hasAttr<clang::CleanupAttr>()) {
    refuse(where, fmt::format("'{}' outlives the loops that declare it", variable),
           "declare it before them");
  }
  if (type.isVolatileQualified())
    refuse(where, "volatile accesses may be neither reordered nor merged");
  if (declareTable(variable)) return;
  const clang::Expr* initializer = variable.getInit();
  requireIdleDestructor(type, where);
  const bool isMadeInPlace = !initializer || isa<clang::InitListExpr>(unwrapped(*initializer)) ||
                             type->isArrayType() ||
                             (type->getAsCXXRecordDecl() && !originalOf(*initializer));
  if (type->isReferenceType()) {
    declare(variable, {nullptr, lvalue(*initializer)}, false);
  } else if (isMadeInPlace) {
    declare(variable);
    if (initializer) initialize(Place(bindings_.at(&variable).home), *initializer);
  } else {
    const SaveAndRestore eager(eager_, type->isIntegerType());
    declare(variable, value(*initializer), false);
  }
  if (const auto* whole = dyn_cast<clang::DecompositionDecl>(&variable)) {
    for (const clang::BindingDecl* part : whole->bindings()) {
      if (part->getHoldingVar()) declaration(*part->getHoldingVar());
    }
  }
}

void Translator::declare(const VarDecl& variable) {
  const Where where = variable.getLocation();
  reliance.onType(variable.getType());
  Place home =
      temporary(nameOf(variable).empty() ? "value" : plainNameOf(variable), variable.getType());
  home.root.variable = &variable;
  const std::vector<const clang::Expr*> written = writtenExtentsOf(variable);
  for (const clang::ArrayType* array = context.getAsArrayType(variable.getType()); array;
       array = context.getAsArrayType(array->getElementType())) {
    const size_t level = home.root.extents.size();
    const bool isWritten =
        isa<clang::ConstantArrayType>(array) && level < written.size() && written[level];
    home.root.extents.push_back(isWritten ? index(*written[level])
                                          : invariantExtent(*array, where));
  }
  bindings_[&variable] = {std::move(home)};
}

/// `staysValid` says that no memory that the value reads changes while the variable lives.
void Translator::declare(const VarDecl& variable, Value value, bool staysValid) {
  const Where where = variable.getLocation();
  if (variable.getType()->isReferenceType()) {
    bindings_[&variable] = {withSpilledIndices(*value.place, where)};
    return;
  }
  declare(variable);
  Binding& binding = bindings_.at(&variable);
  const Usage::OfVariable& uses = program.usesOf(variable);
  const bool isFixed = uses.changes.empty() && uses.addresses.empty();
  if (value.number && (isFixed || variable.getType().isConstQualified())) {
    const Expr number = convert(scalarOf(variable.getType(), where), value.number);
    const bool isUsedOnce =
        uses.mentions.size() <= 1 && program.effectsOf(ownerOf(variable)->getBody()).loopDepth == 0;
    if (isFollowed(number) || (staysValid && (isUsedOnce || hasAtMost(kLargestRepeated, number)))) {
      binding.known.number = number;
      return;
    }
  }
  if (value.place && variable.getType()->isRecordType() && uses.changes.empty()) {
    const bool isUnchanged =
        staysValid || (slots_.empty() && !storage.isWritten(*value.place, where));
    if (isUnchanged &&
        (staysValid || uses.addresses.empty() || variable.getType().isConstQualified())) {
      binding.home = withSpilledIndices(*value.place, where);
      return;
    }
  }
  store(Place(binding.home), value, where);
}

Translator::Value Translator::load(const Place& written, Where where) {
  const QualType type = written.type();
  touch(written, false);
  if (type->isRecordType()) return {nullptr, written, true};
  if (auto end = endOfVector(written, where)) return {nullptr, std::move(end)};
  const Place place = variableFor(written).value_or(afterSwaps(written, where));
  if (place.isVariable() && type->isScalarType()) {
    const Binding& binding = bindingOf(*place.root.variable, where);
    if (binding.known.number || binding.known.place) return binding.known;
    if (type->isPointerType()) {
      refuse(where,
             fmt::format("where '{}' points cannot be followed through the loops",
                         shownNameAt(place, 0)),
             "use a subscript in place of the moving pointer");
    }
    if (type->isIntegerType()) return {storage.element(place, where)};
  }
  storage.noteAccess(place);
  if (type->isPointerType()) return {nullptr, place.pointee()};
  scalarOf(type, where);
  if (const auto first = firstMemberFor(place, where))
    return {punned(type, load(*first, where).number, where)};
  if (Expr constant = loadFromTable(place, where)) return {constant};
  if (place.isTemporary()) return {loadFromTemporary(place, where)};
  const Expr loaded = storage.load(place, eager_, inUsersCode(where));
  noteConstant(loaded, place);
  return {loaded};
}

/// An element of an array of constant integers, such as the directions of a lattice; or null. Other
/// constants that only a branch reads are read before the loops, so that lanes need not avoid them.
Expr Translator::loadFromTable(const Place& place, Where where) {
  const VarDecl* variable = place.root.variable;
  const auto isElement = [](const auto& step) { return step.kind == Place::Step::Kind::Element; };
  const clang::Expr* part = variable ? initializerOf(*variable) : nullptr;
  const bool isInteger = place.type()->isIntegerType();
  // As in `std::array`.
  const auto isWrapper = [](const Place::Step& step) {
    return step.field && fieldsOf(*step.field->getParent()).size() == 1;
  };
  const auto isInList = [&](const Place::Step& step) {
    return isElement(step) || (program.isCpp() && isWrapper(step));
  };
  if (!part || place.steps.empty() ||
      (!isInteger && (nest.irregular == 0 || place.isTemporary())) ||
      !std::ranges::all_of(place.steps, isInList)) {
    return nullptr;
  }
  const bool isConstant = variable->getType().isConstant(context);
  const bool looksConstant = !place.isTemporary() && variable->hasLocalStorage() &&
                             program.usesOf(*variable).changes.empty() &&
                             !storage.isWritten(place, where);
  if (!isConstant && !(looksConstant && isInteger)) return nullptr;
  for (const Place::Step& step : place.steps) {
    const auto position = step.field ? 0 : Polynomial(step.index).constant();
    const auto* list = dyn_cast<clang::InitListExpr>(&unwrapped(*part));
    if (!position && isInteger) {
      const std::string& table = *tables_.insert(storage.element(place, where)->name).first;
      if (isConstant && !place.isTemporary())
        storage.setLikelyEntries(table, entriesOf(*initializerOf(*variable)));
    }
    if (!list || !position || *position < 0 || *position >= list->getNumInits()) return nullptr;
    part = list->getInit(*position);
  }
  if (!isInteger) {
    const Expr loaded = storage.load(place, true, where);
    noteConstant(loaded, place);
    return loaded;
  }
  const auto entry = part->getIntegerConstantExpr(context);
  const auto ofSizes = [&]() -> Expr {  // As in a table of the offsets of neighbours.
    if (place.isTemporary() || !variable->hasLocalStorage() ||
        !isStillValid(*part, spanSince(variable->getLocation())))
      return nullptr;
    const SaveAndRestore onEntry(bindings_, Bindings());
    const SaveAndRestore outermost(frame_, Frame());
    const Expr initial = number(*part);
    return isFollowed(initial) ? initial : nullptr;
  };
  if (entry && entry->getSignificantBits() > 32) return nullptr;
  if (entry && place.isTemporary())
    return isa<clang::ImplicitValueInitExpr>(part) ? nullptr : number(*part);
  const Expr initial = entry ? nullptr : ofSizes();
  if (!entry && !initial) return nullptr;
  const Expr loaded = storage.load(place, true, where);
  if (loaded->op != Op::Variable) return nullptr;
  const Expr constant = entry ? integer(entry->getExtValue(), loaded->type) : initial;
  symbols.require(ir::binary(Op::Equal, loaded, constant),
                  fmt::format("the table {} has changed", shownNameAt(place, 0)));
  return constant;
}

Translator::Value Translator::store(const Place& written, Value value, Where where) {
  const QualType type = written.type();
  if (!value.number && !value.place) refuse(where, "this stores no value");
  if (constructor_ && !written.isTemporary()) {
    refuse(where,
           fmt::format("the constructor of '{}' has effects outside its object", *constructor_),
           "make the object before the loops");
  }
  if (type->isRecordType()) {
    copy(written, *value.place, where);
    return {nullptr, written};
  }
  touch(written, true);
  if (type->isPointerType() && !written.isVariable() && !written.isTemporary())
    addSlot(written, where);
  const Place place = variableFor(written).value_or(afterSwaps(written, where));
  if (type->isPointerType()) {
    if (!place.isVariable() || !value.place) {
      refuse(where, "this stores a pointer in memory", "keep the pointer in a variable of its own");
    }
    value.place = withSpilledIndices(converted(*value.place, type->getPointeeType(), where), where);
  } else {
    const Scalar scalar = scalarOf(type, where);
    if (!value.number) refuse(where, "this converts between a pointer and an integer");
    value.number = convert(scalar, value.number);
    if (const auto first = firstMemberFor(place, where)) {
      store(*first, {punned(first->type(), value.number, where)}, where);
      return load(place, where);
    }
    storage.noteAccess(place);
    const Expr target = storage.target(place, inUsersCode(where));
    noteDefinition(place, target, value.number);
    if (place.isTemporary() && !fillsBlock(target)) unrollAround(target);
    emit(ir::assign(target, value.number, line_), where);
    if (!place.isVariable() || !ir::isInteger(scalar)) return {target};
    unrollAroundTables(value.number);
    if (!isFollowed(value.number)) value.number = nullptr;
    if (const Expr exact = value.number ? indexer.valueOf(value.number) : nullptr) {
      if (exact->op == Op::Integer) value.number = integer(exact->value, scalar);
    }
  }
  bindingOf(*place.root.variable, where).set(std::move(value));
  changes_.emplace_back(place.root, stepping_);
  return load(place, where);
}

void Translator::assign(const Expr& target, const Expr& value, Where where) {
  emit(ir::assign(target, convert(target->type, value), line_), where);
}

Expr Translator::spilled(const Expr& value, const std::string& name, Where where) {
  const Expr copy = storage.addScalar(name, value->type, ++instances_);
  emit(ir::assign(copy, value, line_), where);
  return copy;
}

/// The same place, whatever is stored later.
Place Translator::withSpilledIndices(Place place, Where where) {
  const std::function<Expr(const Expr&)> spill = [&](const Expr& expr) {
    if (!readsMemory(expr)) return expr;
    if (expr->op != Op::Cast) return ir::mapOperands(expr, spill);
    return ir::cast(Scalar::Index, spilled(expr->operands[0], "offset", where));
  };
  for (Place::Step& step : place.steps) {
    if (step.index) step.index = spill(step.index);
    if (step.index && !hasAtMost(kLargestFollowed, step.index)) step.index = normalized(step.index);
  }
  return place;
}

std::string Translator::textOfOutcome(const VarDecl& variable, const Binding& binding) {
  auto outcomes = binding.outcomes;
  if (binding.known.place) outcomes = {{integer(1), *binding.known.place}};
  const auto isOverwritten = [&](const Expr& expr) {
    return expr && ir::anyOf(expr, [&](const Expr& node) {
             return node->op == Op::Variable &&
                    (isIterator(node) || lessons.written.contains(symbols.argumentOf(node->name)));
           });
  };
  std::string text;
  for (const auto& [condition, place] : outcomes) {
    const bool isStable = !isOverwritten(condition) && isInvariant(condition) &&
                          std::ranges::none_of(place.steps, isOverwritten, &Place::Step::index);
    const auto pointer = isStable ? storage.textOfPointer(place) : std::nullopt;
    if (!pointer) {
      text.clear();
      break;
    }
    text = text.empty()
               ? "(void *)" + *pointer
               : fmt::format("{} ? (void *){} : {}", symbols.textOf(condition), *pointer, text);
  }
  if (text.empty()) {
    refuse({}, fmt::format("where '{}' points after the loops is unknown", variable),
           "use a subscript in place of the moving pointer");
  }
  return text;
}

void Translator::finishVariables(Translation& translation) {
  std::vector<std::string> loads;
  std::vector<std::string> stores;
  for (const auto& [variable, binding] : bindings_) {
    const Place& home = binding.home;
    if (home.isTemporary() || !home.isVariable() || home.root.variable != variable) continue;
    if (binding.known.number && lessons.written.contains(home.root.text)) {
      translation.finalValues[storage.element(home, {})->name] = binding.known.number;
    }
    if (!home.type()->isPointerType() || !site.leavesLive(*variable) ||
        (binding.known.place && isSamePlace(*binding.known.place, home.pointee()))) {
      continue;
    }
    const std::string next = fmt::format("tunectl_next_{}", loads.size());
    const std::string outcome = textOfOutcome(*variable, binding);
    const auto slot = std::ranges::find(slots_, variable, &Slot::second);
    if (slot != slots_.end() && !slot->first.type()->isPointerType()) {
      const int64_t bytes = program.bytesOf(slot->first.type());
      loads.push_back(
          fmt::format("char {0}[{1}]; __builtin_memcpy({0}, {2}, {1});", next, bytes, outcome));
      stores.push_back(
          fmt::format("__builtin_memcpy((void *){}, {}, {});", home.root.text, next, bytes));
    } else {
      loads.push_back(fmt::format("void *{} = {};", next, outcome));
      stores.push_back(fmt::format("{0} = (__typeof__({0})){1};", home.root.text, next));
    }
  }
  for (const auto& [slot, variable] : slots_) {
    storage.requireSoleName(slot);
    for (const auto& [other, otherVariable] : slots_) {
      if (variable != otherVariable && holds(slot.type(), other.type()))
        storage.requireOutside(storage.addressOf(other), slot);
    }
  }
  if (loads.empty()) return;
  translation.epilogue = fmt::format("{{ {} {} }}", fmt::join(loads, " "), fmt::join(stores, " "));
}

}  // namespace tunectl::frontend
