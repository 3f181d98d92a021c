#include "compiler/model/device.h"

#include <fmt/core.h>

#include "compiler/model/inspector.h"
#include "compiler/model/program.h"
#include "compiler/model/value_flow.h"

namespace tunectl::model {

const NameSet kExactOnDevice = {"abs",        "ceil",  "copysign", "fabs",     "floor",
                                "fma",        "fmax",  "fmin",     "isfinite", "isinf",
                                "isinf_sign", "isnan", "labs",     "llabs",    "nearbyint",
                                "rint",       "round", "sqrt",     "trunc"};
const NameSet kCloseOnDevice = {"acos", "asin", "atan", "atan2", "cbrt",  "cos", "cosh",  "erf",
                                "erfc", "exp",  "exp2", "expm1", "hypot", "log", "log10", "log1p",
                                "log2", "pow",  "sin",  "sinh",  "tan",   "tanh"};

namespace {

bool isAmong(const NameSet& functions, const std::string& name) {
  return functions.contains(name) ||
         (name.ends_with('f') && functions.contains(name.substr(0, name.size() - 1)));
}

std::string obstacleIn(const Expr& node, bool isRelaxed) {
  if (node->type == Scalar::LongDouble || isComplex(node->type))
    return fmt::format("computes with {}", spelling(node->type));
  if (node->op != Op::Call) return "";
  constexpr std::string_view kPrefix = "__builtin_";
  const std::string name = node->name.substr(node->name.starts_with(kPrefix) ? kPrefix.size() : 0);
  if (isAmong(kExactOnDevice, name)) return "";
  if (!isAmong(kCloseOnDevice, name)) return fmt::format("calls {}, which a GPU lacks", name);
  return isRelaxed ? "" : fmt::format("calls {}, which has other bits on a GPU", name);
}

/// The elements whose values from before the region are read.
isl::map firstValuesIn(const Plan& plan, const Copy& mirror, const Touched& touched) {
  constexpr unsigned kMostPolyhedra = 8;
  if (touched.surelyWritten.is_empty()) return touched.read;
  isl::map needed = isl::map::empty(touched.read.space());
  for (const Use& use : mirror.uses) {
    if (use.access.isWrite) continue;
    const isl::set unfed = use.access.isRegular ? instancesUnfed(*plan.scop, mirror.uses, use, {})
                                                : plan.statement(use.statement).domain;
    needed = needed.unite(unfed.apply(placesOf(plan, mirror, use)).unwrap()).coalesce();
  }
  return poly::flatten(needed).n_basic_set() > kMostPolyhedra ? touched.read : needed;
}

Copy mirrorOf(const Plan& plan, const std::vector<Use>& uses) {
  const Access& first = uses[0].access;
  const auto refuse = [&](const Use& use, const char* cause) {
    throw InputError({plan.statement(use.statement).location,
                      fmt::format("'{}' cannot be copied to a GPU, since {}", first.array(), cause),
                      "leave this region to the processor"});
  };
  for (const Use& use : uses) {
    if (!hasKnownExtent(use.access)) refuse(use, "data choose how far this reaches into it");
  }
  Copy mirror{first.array(), bodyAt(plan.schedule, uses[0].statement, 0), uses,
              Layout::bySubscripts(first.rank()), Memory::Device};
  const Touched touched = touchedIn(plan, mirror);
  mirror.region = touched.all();
  mirror.out = touched.written;
  mirror.in = firstValuesIn(plan, mirror, touched)
                  .unite(touched.written.subtract(touched.surelyWritten))
                  .coalesce();
  mirror.kept = isl::map::empty(mirror.region.space());
  // Whether a flat array can be read is tested at run time.
  if (pointerLevels(plan.array(mirror.array)) > 0 && !mirror.in.is_subset(certainIn(plan, mirror)))
    refuse(uses[0], "data decide which of its rows exist");
  return mirror;
}

}  // namespace

const Grid* gridOf(const Plan& plan, int statement) {
  const auto found = std::ranges::find_if(
      plan.grids, [&](const Grid& grid) { return grid.scope.holds(statement); });
  return found == plan.grids.end() ? nullptr : &*found;
}

std::string obstacleOnDevice(const Scop& scop, int statement) {
  std::string obstacle;
  visitExpressions(scop.statements[statement].code, [&](const Expr& node) {
    if (obstacle.empty()) obstacle = obstacleIn(node, scop.relaxed);
  });
  for (const Access& access : scop.statements[statement].accesses) {
    if (obstacle.empty() && !hasKnownExtent(access))
      obstacle = fmt::format("reaches as far into '{}' as data choose", access.array());
  }
  return obstacle;
}

isl::set forAnyThread(const isl::set& points, const Grid& grid) {
  const int count = std::ssize(grid.threads);
  return poly::insertDimensions(poly::projectOut(points, grid.blockDepth(), count),
                                grid.blockDepth(), count);
}

isl::map ofWholeBlock(const isl::map& keys, const Grid& grid) {
  return poly::splitAfter(forAnyThread(poly::flatten(keys), grid).coalesce(),
                          static_cast<int>(keys.domain_tuple_dim()));
}

isl::map certainIn(const Plan& plan, const Copy& mirror) {
  Copy certain = mirror;
  std::erase_if(certain.uses,
                [](const Use& use) { return !use.access.isCertain || !use.access.isRegular; });
  return touchedIn(plan, certain).all();
}

std::vector<Copy> mirrorsOf(const Plan& plan) {
  std::vector<Copy> mirrors;
  for (const Array& array : plan.scop->arrays) {
    const std::vector<Use> uses = usesOf(*plan.scop, statementsOf(plan.schedule), array.name);
    const auto needsMirror = [&](const Use& use) {
      return use.access.isWrite || gridOf(plan, use.statement) != nullptr;
    };
    if (!array.isTemporary && std::ranges::any_of(uses, needsMirror))
      mirrors.push_back(mirrorOf(plan, uses));
  }
  return mirrors;
}

std::optional<Diagnostic> findMisfitForDevice(const Plan& plan) {
  for (const int index : statementsOf(plan.schedule)) {
    const auto isOfProcessor = [&](const Copy& copy) {
      return copy.serves(index) && (copy.memory == Memory::Main || copy.memory == Memory::Separate);
    };
    const auto isOffloaded = [&](const Launch& launch) { return launch.tile.holds(index); };
    if (plan.isInLanes(index) || contains(plan.around(index), true, &Schedule::isThreaded) ||
        std::ranges::any_of(plan.copies, isOfProcessor) ||
        std::ranges::any_of(plan.launches, isOffloaded)) {
      return Diagnostic{
          plan.statement(index).location,
          fmt::format("the region has kernels, and {} has a step for processors",
                      plan.statement(index).name),
          "leave out `vector`, `parallel`, `pack`, `offload`, and any `stage` outside a kernel"};
    }
  }
  return std::nullopt;
}

}  // namespace tunectl::model
