#include "compiler/frontend/memory/padding.h"

#include <algorithm>

namespace tunectl::frontend {
namespace {

[[noreturn]] void refusePadding(SourceLocation where) {
  refuse(where, "this stores a whole struct, which has padding", "assign its fields one by one");
}

bool isChosenByData(const Place::Step& step) {
  return step.index &&
         ir::anyOf(step.index, [](const Expr& node) { return node->type != ir::Scalar::Index; });
}

}  // namespace

Padding::Local* Padding::find(const Place& place) {
  const auto found = std::ranges::find_if(
      locals_, [&](const Local& local) { return isSamePlace(local.place, place); });
  return found == locals_.end() ? nullptr : &*found;
}

void Padding::give(const Place& local, const std::optional<Place>& origin, SourceLocation where) {
  Local* known = find(local);
  if (known == nullptr) return locals_.push_back({local, origin});
  if (origin && known->origin && isSamePlace(*origin, *known->origin)) return;
  isDoubtful_ = isDoubtful_ || known->wasRead;
  if (isDoubtful_ && hasStoredBack_) refusePadding(where);
  known->origin.reset();
}

void Padding::noteFill(const Place& to, SourceLocation where) {
  if (!to.isTemporary()) refusePadding(where);
  give(to, std::nullopt, where);
}

void Padding::noteCopy(const Place& to, const Place& from, size_t loops, SourceLocation where) {
  if (isSamePlace(to, from)) return noteFill(to, where);
  std::optional<Place> origin = from;
  if (from.isTemporary()) {
    Local* source = find(from);
    origin = source != nullptr ? source->origin : std::nullopt;
    if (origin) source->wasRead = true;
  }
  if (to.isTemporary()) {
    // The same subscripts may name other structs in another iteration, and others the same.
    const bool isPlain = to.root.loopsAround == loops &&
                         std::ranges::all_of(to.steps, std::logical_not(), &Place::Step::index);
    return give(to, isPlain ? origin : std::nullopt, where);
  }
  if (!origin || isDoubtful_ || !isSamePlace(*origin, to) ||
      std::ranges::any_of(to.steps, isChosenByData))
    refusePadding(where);
  hasStoredBack_ = true;
}

}  // namespace tunectl::frontend
