// Translator: pointers and containers in memory that the loops exchange, as time steps do with
// their buffers. A variable stands for each such slot, and the epilogue stores what is left in it.

#include <fmt/core.h>

#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/memory/paths.h"
#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {
namespace {

bool hasFixedAddress(const Place& place) {
  return !place.isNull() && !place.isTemporary() && !place.root.isCast && place.sliced.isNull() &&
         llvm::all_of(place.steps, [](const Place::Step& step) {
           return !step.index || step.index->op == Op::Integer;
         });
}

bool holdsPointer(QualType type) {
  const clang::RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (!record) return type->getBaseElementTypeUnsafe()->isPointerType();
  return llvm::any_of(fieldsOf(*record),
                      [](const clang::FieldDecl* field) { return holdsPointer(field->getType()); });
}

}  // namespace

/// For a pointer, it is that pointer. For any other slot, it points to the slot that held, on
/// entry, what this one holds now.
const VarDecl& Translator::variableForSlot(const Place& slot) {
  const QualType type = slot.type()->isPointerType() ? slot.type() : context.VoidPtrTy;
  return program.standIn("slot " + storage.textOf(slot), shownNameAt(slot, slot.steps.size()),
                         type);
}

void Translator::bindSlot(const Place& slot) {
  const VarDecl& variable = variableForSlot(slot);
  const bool isPointer = slot.type()->isPointerType();
  const std::string text = storage.textOf(slot);
  const Place home{{&variable, isPointer ? text : storage.addressOf(slot), variable.getType()}};
  bindings_[&variable] = {home, {nullptr, (isPointer ? slot : home).pointee()}};
  slots_.emplace_back(slot, &variable);
}

void Translator::addSlot(const Place& slot, Where where) {
  if (!hasFixedAddress(slot))
    refuse(where, "this stores a pointer in memory", "keep the pointer in a variable of its own");
  for (const auto& [other, variable] : slots_) {
    if (liesIn(slot, other) && liesIn(other, slot)) return;
    if (liesIn(slot, other) || liesIn(other, slot))
      refuse(where, "the loops swap both an object and a part of it");
  }
  lessons.learn(lessons.slots, std::pair(storage.textOf(slot), slot));
  bindSlot(slot);
}

Place Translator::afterSwaps(Place place, Where where) {
  for (const auto& [slot, variable] : slots_) {
    if (!liesIn(place, slot)) {
      const auto isNear = [&] { return haveSamePath(place.prefix(slot.steps.size()), slot); };
      if (hasFixedAddress(place) || place.steps.size() < slot.steps.size() || !isNear() ||
          hasFixedAddress(place.prefix(slot.steps.size()))) {
        continue;
      }
      refuse(where, fmt::format("this may be '{}', which the loops swap",
                                describePath(slot, slot.steps.size())));
    }
    storage.noteAccess(slot);
    const Binding& binding = bindings_.at(variable);
    if (slot.type()->isPointerType()) return binding.home;
    const VarDecl* origin = load(Place(binding.home), where).place->root.variable;
    Place moved = std::ranges::find(slots_, origin, &Slot::second)->first;
    llvm::append_range(moved.steps, std::span(place.steps).subspan(slot.steps.size()));
    return moved;
  }
  return place;
}

bool Translator::swapSlots(const Place& a, const Place& b, Where where) {
  const QualType type = a.type();
  const auto isSize = [&](const Place& one) {
    return type->isIntegerType() && !one.steps.empty() && one.steps.back().field;
  };
  if (!hasFixedAddress(a) || !hasFixedAddress(b) || !swapsBytes(type) ||
      !((type->isRecordType() && holdsPointer(type)) || (isSize(a) && isSize(b)))) {
    return false;
  }
  std::vector<Place> homes;
  for (const Place* slot : {&a, &b}) {
    addSlot(*slot, where);
    storage.noteAccess(*slot);
    touch(*slot, true);
    homes.push_back(bindings_.at(&variableForSlot(*slot)).home);
  }
  const Value first = load(homes[0], where);
  store(homes[0], load(homes[1], where), where);
  store(homes[1], first, where);
  return true;
}

}  // namespace tunectl::frontend
