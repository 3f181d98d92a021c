// Translator: what is known of each variable, and reading and writing places.

#include <clang/AST/Attr.h>
#include <fmt/format.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "compiler/frontend/checks/obstacles.h"
#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/frontend/translate/translator.h"
#include "compiler/frontend/values/arithmetic.h"

namespace tunectl::frontend {

using ir::Expr;
using ir::Op;
using llvm::dyn_cast;
using llvm::isa;

namespace {

constexpr int kLargestFollowed = 200;  ///< Nodes of an integer's expression.
constexpr int kLargestRepeated = 8;    ///< Nodes of any other, which each use computes anew.
constexpr int64_t kLargestScratchBytes = 512;

bool isFollowed(const Expr& value) {
  return hasAtMost(ir::isInteger(value->type) ? kLargestFollowed : kLargestRepeated, value) &&
         !readsMemory(value);
}

bool anyIn(const std::vector<unsigned>& offsets, Span span) {
  return std::ranges::any_of(offsets, [&](unsigned offset) { return span.contains(offset); });
}

}  // namespace

Translator::Binding& Translator::bindingOf(const clang::VarDecl& variable, Where where) {
  if (const auto found = bindings_.find(&variable); found != bindings_.end()) return found->second;
  Binding binding = bindingOnEntry(variable, where);
  return bindings_[&variable] = std::move(binding);
}

Translator::Binding Translator::bindingOnEntry(const clang::VarDecl& variable, Where where) {
  const std::string name = variable.getNameAsString();
  if (!isVisible(program_, pass_.site, variable)) {
    refuse(where, fmt::format("'{}' cannot be named where the loops start", name),
           "declare it above the function, and give no local the same name");
  }
  const clang::QualType type = variable.getMostRecentDecl()->getType();
  Binding binding{Place{{&variable, textOfVariable(program_, pass_.site, variable), type}}};
  if (type->isPointerType()) {
    binding.known.place = binding.home.pointee();
  } else if (type->isIntegerType() && !type.isVolatileQualified()) {
    binding.known.number = pass_.storage.entryValue(binding.home, where);
    noteConstant(binding.known.number, binding.home);
    if (keepsInitialValue(variable)) {
      const llvm::SaveAndRestore onEntry(bindings_, Bindings());
      const Expr initial = number(*variable.getInit());
      pass_.reliance.onText(variable.getInit()->getSourceRange());
      if (isFollowed(initial)) binding.known.number = initial;
    }
  } else if (isScratch(variable)) {
    binding.home.root.instance = -1;  // The same in every branch, unlike a fresh one.
  }
  return binding;
}

/// A small array that only the region uses, and that can thus be its temporary.
bool Translator::isScratch(const clang::VarDecl& variable) {
  const Site& site = pass_.site;

  const clang::QualType type = variable.getType();
  if (!expands_ || !isConfinedTo(program_, site, variable) || variable.hasInit() ||
      !type->isConstantArrayType() || type->isVariablyModifiedType() ||
      !pass_.reliance.isFixed(variable) || !findScalar(program_.context.getBaseElementType(type))) {
    return false;
  }

  const int64_t bytes = program_.context.getTypeSizeInChars(type).getQuantity();
  const auto isLiteral = [](const clang::Expr* extent) {
    return extent && isa<clang::IntegerLiteral>(extent) && extent->getExprLoc().isFileID();
  };
  return bytes <= kLargestScratchBytes &&
         std::ranges::all_of(writtenExtentsOf(variable), isLiteral);
}

/// A helper's static scalar that every call assigns before it reads, as in C made from Fortran.
bool Translator::isAsGoodAsLocal(const clang::VarDecl& variable) {
  if (!variable.isStaticLocal() || functions_.size() == 1 || !findScalar(variable.getType()) ||
      variable.getType().isVolatileQualified()) {
    return false;
  }
  const Usage& usage = program_.usageOf(*functions_.back());
  return usage.of(variable).addresses.empty() && !usage.isMentionedUnseen(variable) &&
         !program_.livenessOf(*functions_.back()).isLiveOnEntry(variable);
}

/// Whether an integer local still equals its initialiser, evaluated just before the region.
bool Translator::keepsInitialValue(const clang::VarDecl& variable) {
  const Site& site = pass_.site;
  if (!variable.isLocalVarDecl() || !variable.hasLocalStorage() || !variable.hasInit())
    return false;
  const SourceText& text = program_.textAt(site.place);
  Span since{program_.offsetOf(variable.getLocation()), site.span.begin};
  for (const Span loop : site.loopsAround) {
    if (!loop.contains(since.begin)) since.end = std::max(since.end, loop.end);
  }
  const Usage& usage = program_.usageOf(*site.function);
  const Usage::OfVariable& uses = usage.of(variable);
  return since.begin >= site.constructBegin && !usage.hasGoto() &&
         text.groupAt(since.begin) == text.groupAt(site.span.begin) &&
         !usage.isMentionedUnseen(variable) && uses.addresses.empty() &&
         !anyIn(uses.changes, since) && isStillValid(*variable.getInit(), since);
}

bool Translator::isStillValid(const clang::Stmt& definition, Span since) {
  if (const auto* reference = dyn_cast<clang::DeclRefExpr>(&definition)) {
    if (!isVisible(program_, pass_.site, *reference->getDecl())) return false;
    const clang::VarDecl* variable = variableOf(reference);
    if (!variable) return isa<clang::EnumConstantDecl>(reference->getDecl());
    const Usage& usage = program_.usageOf(*pass_.site.function);
    const bool isUnchanged = variable->hasLocalStorage() && usage.of(*variable).addresses.empty() &&
                             !usage.isMentionedUnseen(*variable) &&
                             !anyIn(usage.of(*variable).changes, since);
    const clang::QualType type = variable->getType();
    return findScalar(type) && type->isIntegerType() && !type.isVolatileQualified() &&
           program_.offsetOf(variable->getLocation()) != since.begin &&
           (type.isConstQualified() || isUnchanged);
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

Place Translator::temporary(const std::string& name, clang::QualType type) {
  return {{.text = name,
           .type = type,
           .instance = ++instances_,
           .loopsAround = pass_.nest.loops.size()}};
}

void Translator::declaration(const clang::VarDecl& variable) {
  const Where where = variable.getLocation();
  const clang::QualType type = variable.getType();
  if (variable.hasExternalStorage()) return;
  if (isAsGoodAsLocal(variable)) return declare(variable);
  if ((!variable.hasLocalStorage() && !keepsItsValue(variable)) ||
      variable.hasAttr<clang::CleanupAttr>()) {
    refuse(where,
           fmt::format("'{}' outlives the loops that declare it", variable.getNameAsString()),
           "declare it before them");
  }
  if (type.isVolatileQualified())
    refuse(where, "volatile accesses may be neither reordered nor merged");
  if (declareTable(variable)) return;
  const clang::Expr* initializer = variable.getInit();
  if (initializer && !isa<clang::InitListExpr>(initializer) && !type->isArrayType()) {
    const llvm::SaveAndRestore eager(eager_, type->isIntegerType());
    return declare(variable, value(*initializer), false);
  }
  declare(variable);
  if (initializer) initialize(Place(bindings_.at(&variable).home), *initializer);
}

void Translator::declare(const clang::VarDecl& variable) {
  const Where where = variable.getLocation();
  pass_.reliance.onType(variable.getType(), where);
  Place home = temporary(variable.getNameAsString(), variable.getType());
  home.root.variable = &variable;
  const std::vector<const clang::Expr*> written = writtenExtentsOf(variable);
  for (const clang::ArrayType* array = program_.context.getAsArrayType(variable.getType()); array;
       array = program_.context.getAsArrayType(array->getElementType())) {
    const size_t level = home.root.extents.size();
    const bool isWritten =
        isa<clang::ConstantArrayType>(array) && level < written.size() && written[level];
    home.root.extents.push_back(isWritten ? index(*written[level])
                                          : invariantExtent(*array, where));
  }
  bindings_[&variable] = {std::move(home)};
}

/// `staysValid` says that no memory that the value reads changes while the variable lives.
void Translator::declare(const clang::VarDecl& variable, Value value, bool staysValid) {
  const Where where = variable.getLocation();
  declare(variable);
  Binding& binding = bindings_.at(&variable);
  const Usage::OfVariable& uses = program_.usageOf(*ownerOf(variable)).of(variable);
  const bool isFixed = uses.changes.empty() && uses.addresses.empty();
  if (value.number && isFixed) {
    const Expr number = convert(scalarOf(variable.getType(), where), value.number);
    const bool isUsedOnce = uses.mentions.size() <= 1 &&
                            program_.effectsOf(ownerOf(variable)->getBody()).loopDepth == 0;
    if (isFollowed(number) || (staysValid && (isUsedOnce || hasAtMost(kLargestRepeated, number)))) {
      binding.known.number = number;
      return;
    }
  }
  if (value.place && variable.getType()->isRecordType() && uses.changes.empty()) {
    const bool isUnchanged = staysValid || !pass_.storage.isWritten(*value.place, where);
    if (isUnchanged &&
        (staysValid || uses.addresses.empty() || variable.getType().isConstQualified())) {
      binding.home = withSpilledIndices(*value.place, where);
      return;
    }
  }
  store(Place(binding.home), value, where);
}

Translator::Value Translator::load(const Place& place, Where where) {
  const clang::QualType type = place.type();
  if (place.isVariable() && type->isScalarType()) {
    const Binding& binding = bindingOf(*place.root.variable, where);
    if (binding.known.number || binding.known.place) return binding.known;
    if (type->isPointerType()) {
      refuse(where,
             fmt::format("where '{}' points cannot be followed through the loops", place.root.text),
             "use a subscript in place of the moving pointer");
    }
    if (type->isIntegerType()) return {pass_.storage.element(place, where)};
  }
  if (type->isRecordType()) return {nullptr, place};
  pass_.storage.noteAccess(place);
  if (type->isPointerType()) return {nullptr, place.pointee()};
  scalarOf(type, where);
  if (const auto first = firstMemberFor(place, where))
    return {punned(type, load(*first, where).number, where)};
  if (Expr constant = loadFromTable(place, where)) return {constant};
  if (place.isTemporary()) return {loadFromTemporary(place, where)};
  const Expr loaded = pass_.storage.load(place, eager_, where);
  noteConstant(loaded, place);
  return {loaded};
}

/// An element of an array of constant integers, such as the directions of a lattice; or null.
Expr Translator::loadFromTable(const Place& place, Where where) {
  const clang::VarDecl* variable = place.root.variable;
  const auto isElement = [](const Place::Step& step) {
    return step.kind == Place::Step::Kind::Element;
  };
  const clang::Expr* part = variable ? variable->getAnyInitializer() : nullptr;
  if (!part || place.steps.empty() || !place.type()->isIntegerType() ||
      !std::ranges::all_of(place.steps, isElement)) {
    return nullptr;
  }
  const bool isConstant = variable->getType().isConstant(program_.context);
  const bool looksConstant = !place.isTemporary() && variable->hasLocalStorage() &&
                             program_.usageOf(*ownerOf(*variable)).of(*variable).changes.empty() &&
                             !pass_.storage.isWritten(place, where);
  if (!isConstant && !looksConstant) return nullptr;
  for (const Place::Step& step : place.steps) {
    const auto position = Polynomial(step.index).constant();
    const auto* list = dyn_cast<clang::InitListExpr>(part);
    if (!position) tables_.insert(pass_.storage.element(place, where)->name);
    if (!list || !position || *position < 0 || *position >= list->getNumInits()) return nullptr;
    part = list->getInit(*position);
  }
  const auto entry = part->getIntegerConstantExpr(program_.context);
  if (!entry || entry->getSignificantBits() > 32) return nullptr;
  if (place.isTemporary()) return isa<clang::ImplicitValueInitExpr>(part) ? nullptr : number(*part);
  const Expr loaded = pass_.storage.load(place, true, where);
  if (loaded->op != Op::Variable) return nullptr;
  const Expr constant = ir::integer(entry->getExtValue(), loaded->type);
  pass_.symbols.require(ir::binary(Op::Equal, loaded, constant),
                        fmt::format("the table {} has changed", place.root.text));
  return constant;
}

Translator::Value Translator::store(const Place& place, Value value, Where where) {
  const clang::QualType type = place.type();
  if (!value.number && !value.place) refuse(where, "this stores no value");
  if (type->isRecordType()) {
    copy(place, *value.place, where);
    return {nullptr, place};
  }
  if (type->isPointerType()) {
    if (!place.isVariable() || !value.place) {
      refuse(where, "this stores a pointer in memory", "keep the pointer in a variable of its own");
    }
    value.place = withSpilledIndices(converted(*value.place, type->getPointeeType(), where), where);
  } else {
    const ir::Scalar scalar = scalarOf(type, where);
    if (!value.number) refuse(where, "this converts between a pointer and an integer");
    value.number = convert(scalar, value.number);
    if (const auto first = firstMemberFor(place, where)) {
      store(*first, {punned(first->type(), value.number, where)}, where);
      return load(place, where);
    }
    pass_.storage.noteAccess(place);
    const Expr target = pass_.storage.target(place, where);
    noteDefinition(place, target, value.number);
    if (place.isTemporary()) unrollAround(target);
    emit(ir::assign(target, value.number, line_), where);
    if (!place.isVariable() || !ir::isInteger(scalar)) return {target};
    unrollAroundTables(value.number);
    if (!isFollowed(value.number)) value.number = nullptr;
    if (const Expr exact = value.number ? pass_.indexer.valueOf(value.number) : nullptr) {
      if (exact->op == Op::Integer) value.number = ir::integer(exact->value, scalar);
    }
  }
  Binding& binding = bindingOf(*place.root.variable, where);
  binding.known = std::move(value);
  binding.outcomes.clear();
  binding.range.reset();
  changes_.push_back(place.root);
  return load(place, where);
}

Expr Translator::spilled(const Expr& value, const std::string& name, Where where) {
  const Expr copy = pass_.storage.addScalar(name, value->type, ++instances_);
  emit(ir::assign(copy, value, line_), where);
  return copy;
}

/// The same place, whatever is stored later.
Place Translator::withSpilledIndices(Place place, Where where) {
  const std::function<Expr(const Expr&)> spill = [&](const Expr& expr) {
    if (!readsMemory(expr)) return expr;
    if (expr->op != Op::Cast) return ir::mapOperands(expr, spill);
    return ir::cast(ir::Scalar::Index, spilled(expr->operands[0], "offset", where));
  };
  for (Place::Step& step : place.steps) {
    if (step.index) step.index = spill(step.index);
    if (step.index && !hasAtMost(kLargestFollowed, step.index)) step.index = normalized(step.index);
  }
  return place;
}

/// Asks for the loops whose iterators the expression names to be unrolled, if all of them are
/// short.
void Translator::unrollAround(const Expr& index) {
  // Under a branch on data, a loop's counter is data too.
  if (expands_ && std::ranges::any_of(index->operands, readsMemory)) {
    for (const clang::Stmt* loop : pass_.nest.irregularLoops)
      pass_.lessons.learn(pass_.lessons.unrolled, loop);
  }
  std::vector<const Nest::Loop*> loops;
  const bool isLong = ir::anyOf(index, [&](const Expr& node) {
    if (!isIterator(node)) return false;
    const Nest::Loop* loop = loops.emplace_back(pass_.nest.loopOf(node->name));
    const auto trips = loop && loop->source && loop->trips ? pass_.symbols.presentValue(loop->trips)
                                                           : std::nullopt;
    return !trips || *trips > kMaxUnrolledTrips || loop == pass_.nest.loops.data();
  });
  if (isLong || !expands_) return;
  for (const Nest::Loop* loop : loops) pass_.lessons.learn(pass_.lessons.unrolled, loop->source);
}

void Translator::unrollAroundTables(const Expr& value) {
  const auto isData = [&](const Expr& e) {
    return e->op == Op::Element && !tables_.contains(e->name);
  };
  if (tables_.empty() || ir::anyOf(value, isData)) return;
  ir::visit(value, [&](const Expr& node) {
    if (node->op == Op::Element) unrollAround(node);
  });
}

bool Translator::isLiveAfter(const clang::Stmt& stmt, const clang::VarDecl& variable) {
  return program_.isLiveAfter(*functions_.back(), stmt, variable);
}

std::string Translator::textOfOutcome(const clang::VarDecl& variable, const Binding& binding) {
  auto outcomes = binding.outcomes;
  if (binding.known.place) outcomes = {{ir::integer(1), *binding.known.place}};
  const auto isOverwritten = [&](const Expr& expr) {
    return expr && ir::anyOf(expr, [&](const Expr& node) {
             return node->op == Op::Variable &&
                    (isIterator(node) ||
                     pass_.lessons.written.contains(pass_.symbols.argumentOf(node->name)));
           });
  };
  std::string text;
  for (const auto& [condition, place] : outcomes) {
    const bool isStable = !isOverwritten(condition) && isInvariant(condition) &&
                          std::ranges::none_of(place.steps, isOverwritten, &Place::Step::index);
    const auto pointer = isStable ? pass_.storage.textOfPointer(place) : std::nullopt;
    if (!pointer) {
      text.clear();
      break;
    }
    text = text.empty() ? "(void *)" + *pointer
                        : fmt::format("{} ? (void *){} : {}", pass_.symbols.textOf(condition),
                                      *pointer, text);
  }
  if (text.empty()) {
    refuse({},
           fmt::format("where '{}' points after the loops is unknown", variable.getNameAsString()),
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
    if (binding.known.number && pass_.lessons.written.contains(home.root.text)) {
      translation.finalValues[pass_.storage.element(home, {})->name] = binding.known.number;
    }
    if (!home.type()->isPointerType() || !isLiveAfter(*pass_.site.statements.back(), *variable) ||
        (binding.known.place && isSamePlace(*binding.known.place, home.pointee()))) {
      continue;
    }
    const std::string next = fmt::format("tunectl_next_{}", variable->getNameAsString());
    loads.push_back(fmt::format("void *{} = {};", next, textOfOutcome(*variable, binding)));
    stores.push_back(fmt::format("{} = {};", home.root.text, next));
  }
  if (loads.empty()) return;
  translation.epilogue = fmt::format("{{ {} {} }}", fmt::join(loads, " "), fmt::join(stores, " "));
}

}  // namespace tunectl::frontend
