#include <algorithm>
#include <array>
#include <cmath>

#include "compiler/model/program.h"
#include "search/restructure.h"
#include "search/rules.h"

namespace tunectl::search {
namespace {

constexpr int64_t kLongestUnrolled = 9;
/// For a statement that stands beside loops, and so gets no register tile.
constexpr double kCyclesBetweenLoops = 4;

double volumeOf(const RuleContext& context, int statement) {
  return model::estimateVolume(
      model::likelyDomain(context.draft.scop(), statement, context.target.sizes));
}

int64_t likelyExtent(const RuleContext& context, const LoopName& loop) {
  const isl::set values =
      model::likelyDomain(context.draft.scop(), loop.statement, context.target.sizes)
          .apply(context.draft.node(loop).rows.at(loop.statement).value.as_map());
  return poly::integer(values.dim_max_val(0).sub(values.dim_min_val(0))).value_or(0) + 1;
}

/// A block of columns that is updated over and over is best kept dense.
void stagePanels(RuleContext& context, const LoopName& columns, const LoopName& tiles) {
  Draft& draft = context.draft;
  std::set<std::string> arrays;
  for (const int index : model::statementsOf(draft.node(columns))) {
    const model::Statement& statement = draft.scop().statements[index];
    for (const model::Access& access : statement.accesses) {
      const auto& subscripts = access.element->operands;
      if (access.isWrite && subscripts.size() > 1 &&
          !ir::mentions(access.element, statement.iterators[0]) &&
          ir::mentions(subscripts.back(), draft.node(columns).rows.at(index).name)) {
        arrays.insert(access.array());
      }
    }
  }
  if (arrays.empty() || !context.chooser.flag(draft.spell(tiles) + " stage", true)) return;
  for (const std::string& array : arrays)
    draft.apply(fmt::format("stage({}, at={})", array, draft.spell(tiles)));
}

/// Tiles a loop that holds several nests or statements, and gives each its own loop over the tile.
/// They then pass their data through the cache, and each can take its own order and vectors.
/// Returns the loop that holds them.
std::optional<LoopName> block(RuleContext& context, std::vector<LoopName> chain) {
  Draft& draft = context.draft;
  const bool isInnermost = draft.loopsInside(chain.back()).empty();
  if (isInnermost) chain.pop_back();
  if (chain.empty()) return std::nullopt;
  const LoopName& last = chain.back();
  const std::vector<int> statements = model::statementsOf(draft.node(last));
  if (statements.size() < 2) return std::nullopt;
  const int busiest =
      std::ranges::max(statements, {}, [&](int one) { return volumeOf(context, one); });
  // It helps only if the loop around the busiest statement is then left with a single child.
  const auto splits = [&](Bodies bodies) -> size_t {
    const auto cycles = cyclesInside(draft, last, bodies, draft.outside(last));
    const Schedule& child = *std::ranges::find_if(
        draft.node(last).children, [&](const Schedule& one) { return one.holds(busiest); });
    const auto isInChild = [&](int statement) { return child.holds(statement); };
    const auto isMixed = [&](const std::vector<int>& cycle) {
      return std::ranges::count(cycle, busiest) > 0 && !std::ranges::all_of(cycle, isInChild);
    };
    return std::ranges::any_of(cycles, isMixed) ? 0 : cycles.size();
  };
  const size_t nests = splits(Bodies::Keep);
  Options ways = {kNoBlocks};
  if (nests > 1) ways.insert(ways.begin(), kBlocksOfNests);
  if (splits(Bodies::Split) > std::max<size_t>(nests, 1)) ways.push_back(kBlocksOfStatements);
  const int64_t way = context.chooser.structure(kBlocking, ways);
  if (way == kNoBlocks) return std::nullopt;
  const bool isBand = chain.size() > 1 && permutableDepth(draft, chain) == chain.size();

  const int64_t size =
      context.chooser.size(draft.spell(last) + " block size", way == kBlocksOfNests ? 32 : 8,
                           {2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256});
  draft.apply(fmt::format("tile({}: {}={})", draft.nameOf(last.statement), last.name, size));
  const LoopName tiles{last.statement, draft.outside(last).back()->rows.at(last.statement).name};
  // Outermost, a tile stays in the cache through all the loops of the band.
  LoopName parent = tiles;
  if (isBand && context.chooser.flag(draft.spell(last) + " block outermost", !isInnermost)) {
    std::string order = tiles.name;
    for (size_t i = 0; i + 1 < chain.size(); ++i) order += ", " + chain[i].name;
    if (draft.apply(fmt::format("permute({}: {})", draft.nameOf(last.statement), order))) {
      parent = chain[chain.size() - 2];
      stagePanels(context, last, tiles);
    }
  }
  distributeInside(draft, parent, statements, way == kBlocksOfNests ? Bodies::Keep : Bodies::Split);
  return parent;
}

/// The bytes that one run of each of these innermost loops writes.
double bytesOfRows(const RuleContext& context, const std::vector<LoopName>& rows) {
  double bytes = 0;
  for (const LoopName& row : rows) {
    for (const int index : model::statementsOf(context.draft.node(row))) {
      for (const model::Access& access : context.draft.scop().statements[index].accesses) {
        if (access.isWrite)
          bytes +=
              static_cast<double>(likelyExtent(context, row) * ir::sizeOf(access.element->type));
      }
    }
  }
  return bytes;
}

/// Tiles a skewed band of steps, planes and rows around the whole rows of several sweeps. A column
/// of tiles streams through the planes, and each sweep gets its own nest over a tile. Returns the
/// loop that holds those nests.
std::optional<LoopName> blockRows(RuleContext& context, const std::vector<LoopName>& chain) {
  Draft& draft = context.draft;
  const std::vector<LoopName> rows = draft.loopsInside(chain.back());
  if (chain.size() != 3 || rows.size() < 2 || depthOf(draft.node(chain.back())) != 2 ||
      isFree(draft, chain[0], chain[0]) || permutableDepth(draft, chain) < chain.size()) {
    return std::nullopt;
  }
  // What is live is a square of rows, of which the skew takes half the side.
  const auto& caches = context.target.cacheBytes;
  const auto cache = static_cast<double>(caches.at(std::min<size_t>(1, caches.size() - 1)));
  const auto side =
      static_cast<int64_t>(std::sqrt(cache / std::max(bytesOfRows(context, rows), 1.0)));
  const auto sizeFor = [&](const LoopName& loop, int64_t usual) {
    return fmt::format(
        "{}={}", loop.name,
        context.chooser.size(draft.spell(loop) + " block size", std::clamp<int64_t>(usual, 2, 64),
                             {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64}));
  };
  const std::array sizes = {sizeFor(chain[0], (side + 2) / 4),
                            sizeFor(chain[2], (side + 4) / 6 * 4), sizeFor(chain[1], 4)};
  draft.apply(
      fmt::format("tile({}: {})", draft.nameOf(chain[0].statement), fmt::join(sizes, ", ")));
  distributeLoop(draft, chain[1], Bodies::Keep);
  return chain[0];
}

void tuneLoops(RuleContext& context, const LoopName& loop, bool mayBlock) {
  const std::vector<LoopName> chain = context.draft.chainFrom(loop);
  std::optional<LoopName> blocks = mayBlock ? blockRows(context, chain) : std::nullopt;
  if (mayBlock && !blocks) blocks = block(context, chain);
  const std::vector<LoopName> inside = context.draft.loopsInside(blocks.value_or(chain.back()));
  if (inside.empty()) return tuneInnermost(context, chain);
  for (const Schedule& child : context.draft.node(blocks.value_or(chain.back())).children) {
    if (child.isLeaf())
      context.cost.cycles += kCyclesBetweenLoops * volumeOf(context, child.statement);
  }
  for (const LoopName& inner : inside) tuneLoops(context, inner, mayBlock && !blocks);
}

/// Statements that stay a whole slice apart meet in no slice, whose iterations are then
/// independent.
bool sliceForThreads(RuleContext& context, const LoopName& loop, const std::string& mark) {
  Draft& draft = context.draft;
  const std::vector<int> statements = model::statementsOf(draft.node(loop));
  const auto slicesOf = [&](int64_t size) {
    std::vector<std::string> steps = staggering(draft, loop, size);
    steps.insert(
        steps.end(),
        {fmt::format("tile({}: {}={})", draft.nameOf(loop.statement), loop.name, size), mark});
    return steps;
  };
  constexpr int64_t kUsualSlice = 32;
  if (statements.size() < 2 || !Draft(draft).tryApply(slicesOf(kUsualSlice), statements))
    return false;
  const int64_t size =
      context.chooser.size(draft.spell(loop) + " slice", kUsualSlice, {4, 8, 16, 32, 64, 128, 256});
  return draft.tryApply(slicesOf(size), statements);
}

bool markParallel(RuleContext& context, const LoopName& loop, const std::string& threads) {
  Draft& draft = context.draft;
  const std::vector<int> statements = model::statementsOf(draft.node(loop));
  const std::vector<LoopName> inside = draft.loopsInside(loop);
  const std::string mark = fmt::format("parallel({}{})", draft.spell(loop), threads);
  if (likelyExtent(context, loop) >= 2) {
    Draft marked = draft;
    const bool isEnough = likelyExtent(context, loop) >= 4L * std::max(context.target.threads, 2);
    if (marked.tryApply(mark, statements) &&
        (inside.empty() || context.chooser.flag(draft.spell(loop) + " parallel", isEnough))) {
      draft = std::move(marked);
      return true;
    }
  }
  if (context.target.keepsToXfor && !inside.empty() && sliceForThreads(context, loop, mark))
    return true;
  // Tiles on one diagonal of a permutable band are independent.
  const std::vector<LoopName> chain = draft.chainFrom(loop);
  const auto isOverTiles = [](const LoopName& one) {
    return one.name.find('.') != std::string::npos;
  };
  if (chain.size() > 2 && isOverTiles(chain[0]) && isOverTiles(chain[1])) {
    Draft wavefront = draft;
    const std::string second = fmt::format("parallel({}{})", draft.spell(chain[1]), threads);
    if (!Draft(draft).tryApply(second, statements) &&
        wavefront.tryApply(
            {fmt::format("skew({}, {})", draft.spell(chain[0]), chain[1].name), second},
            statements)) {
      draft = std::move(wavefront);
      return true;
    }
  }
  bool any = false;
  for (const LoopName& inner : inside) {
    // Waking threads costs more than one innermost loop takes.
    if (!draft.loopsInside(inner).empty()) any = markParallel(context, inner, threads) || any;
  }
  return any || draft.tryApply(mark, statements);
}

}  // namespace

Options tileLadder(int64_t granule, int64_t extent, bool fromTheSmallest) {
  Options ladder = {0};
  if (fromTheSmallest) ladder.insert(ladder.end(), {2, 3, 4, 5, 7, 8, 12, 16});
  for (int64_t power = 1; power * granule < extent && power * granule <= 65536; power *= 2) {
    for (const int64_t size : {power * granule, power * 3 / 2 * granule}) {
      if (size >= 2 && size < extent) ladder.push_back(size);
    }
  }
  return ladder;
}

void unrollShortLoops(RuleContext& context, const LoopName& parent) {
  Draft& draft = context.draft;
  for (const LoopName& loop : draft.loopsInside(parent)) {
    unrollShortLoops(context, loop);
    if (!draft.loopsInside(loop).empty() || likelyExtent(context, loop) > kLongestUnrolled)
      continue;
    Draft unrolled = draft;
    if (unrolled.apply(fmt::format("unroll({})", draft.spell(loop))) &&
        context.chooser.flag(draft.spell(loop) + " unroll", true)) {
      draft = std::move(unrolled);
    }
  }
}

void tuneNest(RuleContext& context, const LoopName& loop) {
  unrollShortLoops(context, loop);
  tuneLoops(context, loop, /*mayBlock=*/!context.target.keepsToXfor);
}

void vectoriseRows(RuleContext& context, const LoopName& loop) {
  Draft& draft = context.draft;
  const std::vector<LoopName> inside = draft.loopsInside(loop);
  for (const LoopName& inner : inside) vectoriseRows(context, inner);
  if (!inside.empty() || draft.node(loop).mark == model::Mark::Parallel) return;
  int widest = 1;
  for (const auto& [index, row] : draft.node(loop).rows) {
    for (const model::Access& access : draft.scop().statements[index].accesses) {
      const auto& subscripts = access.element->operands;
      const auto moves = [&, name = row.name](const ir::Expr& subscript) {
        return ir::mentions(subscript, name);
      };
      if (!subscripts.empty() && std::any_of(subscripts.begin(), subscripts.end() - 1, moves))
        return;
      widest = std::max(widest, ir::sizeOf(access.element->type));
    }
  }
  draft.tryApply(
      fmt::format("vector({}, {})", draft.spell(loop), context.target.vectorBytes / widest),
      model::statementsOf(draft.node(loop)));
}

bool addThreads(RuleContext& context, const LoopName& loop) {
  const bool inSource = std::ranges::any_of(
      model::statementsOf(context.draft.node(loop)),
      [&](int statement) { return context.draft.scop().statements[statement].parallelInSource; });
  const int threads = context.target.threads;
  if (threads <= 1 && !inSource) return true;
  return markParallel(context, loop, threads > 1 ? fmt::format(", threads={}", threads) : "") ||
         !inSource;
}

}  // namespace tunectl::search
