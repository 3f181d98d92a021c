// Storage: how the call site spells values and addresses, and what it must test of them.

#include <fmt/core.h>

#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/memory/storage.h"
#include "compiler/frontend/values/normal_form.h"

namespace tunectl::frontend {

std::string Storage::textOfValue(const Place& place) {
  if (!place.type()->isScopedEnumeralType()) return textOf(place);
  return fmt::format("({}){}", ir::spelling(*findScalar(place.type())), textOf(place));
}

std::string Storage::addressOf(const Place& place) {
  if (!makeReadable(place, place.steps.size()))
    refuse({}, fmt::format("'{}' may not be there before the loops",
                           describePath(place, place.steps.size())));
  pathOf(place);  // For the pointers on the way.
  return fmt::format(fmt::runtime(program_.isCpp() ? "__builtin_addressof({})" : "(&{})"),
                     textOf(place));
}

void Storage::requireOutside(const std::string& address, const Place& slot) {
  symbols_.require(fmt::format("(unsigned long){} - (unsigned long){} >= {}", address,
                               addressOf(slot), program_.bytesOf(slot.type())),
                   describePath(slot, slot.steps.size()) + " has another name");
}

void Storage::requireSoleName(const Place& slot) {
  const std::string name = describePath(slot, slot.steps.size());
  for (const auto& [address, path] : paths_) {
    const auto& [place, cut] = path;
    if (liesIn(place, slot)) continue;
    const size_t length = place.steps.size();
    bool isScattered = false;
    for (size_t i = cut.value_or(length) + 1; i < length; ++i) {
      isScattered |= place.steps[i].kind != Place::Step::Kind::Element;
      if (place.steps[i].kind == Place::Step::Kind::Pointee && holds(slot.type(), place.typeAt(i)))
        refuse({}, fmt::format("a table of pointers may hold '{}', which the loops swap", name));
    }
    if (!holds(slot.type(), place.type())) continue;
    if (isScattered && llvm::any_of(place.steps, std::mem_fn(&Place::Step::isSubscripted)))
      refuse({},
             fmt::format("'{}' may lie in '{}', which the loops swap", arrayNameOf(place), name));
    requireOutside(address, slot);
    if (cut && place.hasIndex())
      requireOutside(address + " - 1", slot);  // It may point past an end.
  }
}

std::optional<std::string> Storage::textOfPointer(const Place& pointer) {
  if (pointer.isNull()) return "0";
  if (!pointer.hasIndex() || pointer.isTemporary() || !isInvariant(pointer.steps.back().index)) {
    return std::nullopt;
  }
  const size_t length = pointer.steps.size() - 1;
  if (!makeReadable(pointer, length)) return std::nullopt;
  if (pathOf(pointer).cut < length && pointer.steps.back().kind == Place::Step::Kind::Pointee)
    return std::nullopt;
  const std::string start = textOf(pointer, length, length);
  const Expr offset = normalized(pointer.steps.back().index);
  return ir::isConstant(offset, 0) ? start
                                   : fmt::format("({} + {})", start, symbols_.textOf(offset));
}

}  // namespace tunectl::frontend
