// InnermostTuner: stages, packs and hints.

#include <algorithm>

#include "search/innermost_tuner.h"

namespace tunectl::search {

void InnermostTuner::addHints() {
  const int64_t distance = chooser().hint(key_ + "prefetch", {2, 4, 8, 16, 32, 64});
  const int64_t copies = chooser().hint(key_ + "unroll", {2, 4});
  for (const int statement : statements_) {
    const std::string& name = draft_.nameOf(statement);
    if (distance > 0) draft_.apply(fmt::format("prefetch({}, {})", name, distance));
    if (copies > 0) draft_.apply(fmt::format("pragma({}, unroll={})", name, copies));
  }
}

/// Stages go inside the leading tile loops. They are for arrays that it passes over in sweeps.
void InnermostTuner::addStages() {
  std::map<std::string, bool> worth;
  for (const Family& family : profile_.families) {
    const bool sweeps = family.reads.size() + family.writes.size() > 2;
    if (isWorthStaging(profile_, family, tile_)) worth[family.array] = true;
    if (family.canBeStaged(chain_.size()) && (sweeps || chooser().isRandom()))
      worth.try_emplace(family.array, false);
  }
  const bool anyWorth = std::ranges::any_of(worth, [](const auto& one) { return one.second; });
  if (worth.empty() || !chooser().flag(key_ + "stage", anyWorth)) return;
  const auto loops = model::loopsAround(draft_.plan().schedule, main_);
  size_t depth = depthOutside_;
  while (std::ranges::count(names_[main_], loops[depth]->rows.at(main_).name) == 0) ++depth;
  for (const auto& [array, isWorth] : worth) {
    if (isWorth || !anyWorth) tryCopy("stage", main_, array, static_cast<int>(depth));
  }
}

/// A pack goes as far out as is legal.
void InnermostTuner::addPacks() {
  const int outer = static_cast<int>(depthOutside_);
  for (size_t i = 0; i < profile_.families.size(); ++i) {
    const Family& family = profile_.families[i];
    if (!family.canBePacked() || chain_.size() < 2) continue;
    const auto moves = [&](int loop) { return family.dependsOn(loop); };
    if (std::ranges::all_of(order_, moves) && !chooser().isRandom()) continue;
    const bool worth = isWorthPacking(profile_, family, tile_);
    if (!chooser().flag(fmt::format("{}pack {}.{}", key_, family.array, i), worth)) {
      if (worth) tile_.cycles *= slowdownWithoutPack(profile_, family, tile_, context_.target);
      continue;
    }
    packed_.push_back(&family);

    const auto [least, usual] = depthsOfPack(profile_, family, nestOf(tiles_, order_));
    for (const auto& [statement, name] : family.packable) {
      for (int depth = least; depth <= usual + 1; ++depth) {
        if (tryCopy("pack", statement, name, outer + depth)) break;
      }
    }
  }
}

bool InnermostTuner::tryCopy(const char* step, int statement, const std::string& name, int depth) {
  const auto loops = model::loopsAround(draft_.plan().schedule, statement);
  if (depth >= std::ssize(loops)) return false;
  const std::string at = depth == 0
                             ? draft_.nameOf(statement)
                             : draft_.spell({statement, loops[depth - 1]->rows.at(statement).name});
  return draft_.apply(fmt::format("{}({}, at={})", step, name, at));
}

}  // namespace tunectl::search
