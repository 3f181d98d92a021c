#pragma once

// All that the file of a step needs: finds in a plan what it names, and refuses what does not fit.

#include <fmt/format.h>

#include "compiler/ir/linear.h"
#include "compiler/transform/spelling.h"

namespace tunectl::transform {

/// A loop, as found through one of its statements. Valid until the tree changes.
struct LoopRef {
  int statement;
  std::vector<Schedule*> path;  ///< The root, then each loop down to this one.

  Schedule& loop() const { return *path.back(); }
  Schedule& parent() const { return *path[path.size() - 2]; }
  int depth() const { return static_cast<int>(path.size()) - 1; }
  /// Its place among its parent's children.
  std::vector<Schedule>::iterator place() const {
    return parent().children.begin() + (path.back() - parent().children.data());
  }
};

template <typename... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> cause, Values&&... values) {
  throw Misfit(fmt::format(cause, std::forward<Values>(values)...));
}

/// Returns the number, once it is known to lie in that range.
int checked(int64_t number, int64_t least, int64_t most);

int findStatement(const Plan& plan, const std::string& name);

/// Each of a statement's reads, as `b.2` for the second of `b`.
std::vector<std::pair<std::string, Access>> numberedReads(const Scop& scop, int statement);
/// Those that `b` or `b.2` names.
std::vector<Access> findReads(const Scop& scop, int statement, const std::string& name);

/// Loops of a register tile are refused, unless `orRegisterTile`.
LoopRef findLoop(Plan& plan, const LoopName& name, bool orRegisterTile = false);

/// Where a copy is made: inside this many of the statement's loops.
struct Site {
  int statement;
  int depth;
};
Site findSite(Plan& plan, const LoopName& at);

/// How many perfectly nested loops start with this one, other than those of a register tile.
int perfectDepthOf(const Schedule& loop);
/// Requires each loop from `outer` down to `inner` to hold nothing but the next.
void requirePerfect(const LoopRef& outer, const LoopRef& inner);
/// Sorts the loops outermost first, and requires them to differ and to be perfectly nested.
void sortIntoBand(std::vector<LoopRef>& loops);
/// Requires a loop's values to stay within a modest multiple of the iterators, so that the bounds
/// in generated code cannot overflow.
void requireGentle(const isl::aff& value);

/// The least value of a loop and the count of its values, where constants bound it.
struct Span {
  int64_t first;
  int64_t count;
};
std::optional<Span> constantSpan(const Plan& plan, const Schedule& loop);

/// `base.suffix`, numbered where the statement already has such a loop.
std::string freshLoopName(const Plan& plan, int statement, const std::string& base,
                          const std::string& suffix);

}  // namespace tunectl::transform
