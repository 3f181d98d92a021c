#include "compiler/analysis/local_buffers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/analysis/transfers.h"
#include "compiler/model/dependences.h"
#include "compiler/model/privatize.h"

namespace tunectl::analysis {
namespace {

constexpr int64_t kAlignment = 16;
/// A temporary of up to this many elements is a variable of the tile's function.
constexpr double kLargestVariable = 256;
constexpr double kLargestBox = 1e15;

/// Accesses to one array that share a buffer.
struct Family {
  std::string array;
  std::vector<std::pair<int, ir::Expr>> uses;
  isl::map read;
  isl::map written;
  isl::map surelyWritten;

  isl::map touched() const { return read.unite(written).coalesce(); }
  void add(const Family& other) {
    uses.insert(uses.end(), other.uses.begin(), other.uses.end());
    read = read.unite(other.read).coalesce();
    written = written.unite(other.written).coalesce();
    surelyWritten = surelyWritten.unite(other.surelyWritten).coalesce();
  }
  /// For whole runs of its innermost loop.
  Family widened() const {
    const int depth = static_cast<int>(read.domain_tuple_dim());
    std::vector<isl::aff> outer;
    for (int i = 0; i + 1 < depth; ++i) outer.push_back(poly::variable(depth, i));
    const auto widen = [&](const isl::map& map) {
      return map.apply_domain(poly::tuple(depth, outer).as_map()).coalesce();
    };
    return {array, uses, widen(read), widen(written), widen(surelyWritten)};
  }
};

/// Of the box that holds each iteration's elements; infinite where that grows with the sizes.
double volumeOf(const isl::map& elements) {
  const isl::fixed_box box = elements.range_simple_fixed_box_hull();
  if (!box.is_valid()) return INFINITY;
  double volume = 1;
  for (unsigned i = 0; i < box.size().size(); ++i)
    volume *= static_cast<double>(box.size().at(static_cast<int>(i)).num_si());
  return volume;
}

/// Whether it is a small temporary, whose values never leave one iteration inside the tile.
bool isVariable(const model::Plan& plan, const model::OffloadSite& site, const std::string& array) {
  if (!plan.scop->array(array).base.empty()) return false;
  std::vector<std::pair<int, isl::map>> uses;
  size_t depth = SIZE_MAX;
  for (const int index : model::statementsOf(plan.schedule)) {
    for (const model::Access& access : plan.scop->statements[index].accesses) {
      if (access.array() != array) continue;
      uses.emplace_back(index, access.relation);
      auto loops = model::commonLoops(plan.schedule, uses[0].first, index);
      std::erase_if(loops, [](const model::Schedule* loop) { return loop->isPoint(); });
      depth = std::min(depth, loops.size());
    }
  }
  if (std::cmp_less(depth, std::max(site.depth, site.outer + 1))) return false;
  std::optional<isl::map> touched;
  for (const auto& [index, relation] : uses) {
    const isl::map own = relation.apply_domain(model::prefixOf(plan, index, depth));
    touched = touched ? touched->unite(own) : own;
  }
  return touched->is_injective() && volumeOf(touched->coalesce()) <= kLargestVariable;
}

std::map<std::string, std::vector<Family>> familiesOf(const model::Plan& plan,
                                                      const model::OffloadSite& site) {
  std::map<std::string, std::vector<Family>> byArray;
  const model::Schedule& first = *model::loopsAround(plan.schedule, site.statement)[site.outer];
  for (const int index : model::statementsOf(first)) {
    for (const model::Access& access : plan.scop->statements[index].accesses) {
      const isl::map touched = access.relation.apply_domain(prefixOf(plan, index, site.depth));
      const isl::map none = isl::map::empty(touched.space());
      if (touched.is_empty()) continue;
      const Family own{access.array(),
                       {{index, access.element}},
                       access.isWrite ? none : touched,
                       access.isWrite ? touched : none,
                       access.isWrite && access.isCertain ? touched : none};
      std::vector<Family>& families = byArray[access.array()];
      const auto near = std::ranges::find_if(families, [&](const Family& family) {
        constexpr double kSlack = 64;
        return volumeOf(family.touched().unite(touched)) <=
               2 * (volumeOf(family.touched()) + volumeOf(touched)) + kSlack;
      });
      if (near == families.end()) {
        families.push_back(own);
      } else {
        near->add(own);
      }
    }
  }
  std::erase_if(byArray, [&](const auto& entry) { return isVariable(plan, site, entry.first); });
  return byArray;
}

model::LocalBuffer bufferOf(const Family& family) {
  const isl::map touched = family.touched();
  const isl::fixed_box box = touched.range_simple_fixed_box_hull();
  model::LocalBuffer buffer{family.array, family.uses, static_cast<int>(touched.domain_tuple_dim()),
                            box.offset()};
  for (unsigned i = 0; i < box.size().size(); ++i)
    buffer.extents.push_back(box.size().at(static_cast<int>(i)).num_si());
  buffer.live = touched.domain().coalesce();
  buffer.kept = isl::set::empty(buffer.live.space());
  buffer.out = copiable(family.written);
  buffer.in = copiable(family.read.unite(buffer.out.subtract(family.surelyWritten)));
  return buffer;
}

/// Lets each iteration take over what it shares with the one before.
void keepOverlap(model::LocalBuffer& buffer) {
  const isl::map before = buffer.in.unite(buffer.out).apply_domain(nextIteration(buffer.depth));
  const isl::map shared = buffer.in.intersect(before);
  if (shared.is_empty()) return;
  for (int i = 0; i < std::ssize(buffer.extents); ++i) {
    const poly::Terms origin = poly::terms(buffer.origin.at(i));
    if (!origin.floors.empty() || origin.denominator != 1) return;
    buffer.shift = buffer.shift * buffer.extents[i] + origin.variables.back();
  }
  buffer.kept = shared.domain().coalesce();
  buffer.in = copiable(buffer.in.subtract(before));
}

/// Whether a copy for one iteration can run beside the work of any other.
bool canOverlap(const model::LocalBuffer& buffer) {
  const isl::map touched = buffer.in.unite(buffer.out);
  return buffer.out.is_empty() ||
         touched.apply_range(touched.reverse()).is_disjoint(poly::laterInLast(buffer.depth, true));
}

bool clash(const model::LocalBuffer& a, const model::LocalBuffer& b) {
  return !a.out.is_disjoint(b.in.unite(b.out)) || !b.out.is_disjoint(a.in);
}

}  // namespace

isl::map nextIteration(int depth) {
  std::vector<isl::aff> next;
  for (int i = 0; i < depth; ++i)
    next.push_back(poly::variable(depth, i).add_constant(i + 1 == depth ? 1 : 0));
  return poly::tuple(depth, next).as_map();
}

std::optional<std::string> planBuffers(const model::Plan& plan, bool overlapsCopies,
                                       model::OffloadSite& site) {
  for (auto& [array, families] : familiesOf(plan, site)) {
    // Otherwise one buffer may hold what another has changed, and each lasts for one tile only.
    const bool isCoherent =
        families.size() == 1 ||
        std::ranges::all_of(families, [](const Family& one) { return one.written.is_empty(); });
    const size_t first = site.buffers.size();
    for (Family& family : families) {
      const double volume = volumeOf(family.touched());
      if (volume > kLargestBox)
        return fmt::format("what a tile touches of '{}' has no bound", model::sourceName(array));
      for (int depth = site.depth; isCoherent && depth > site.outer; --depth) {
        const Family wider = family.widened();
        if (volumeOf(wider.touched()) > volume) break;
        family = wider;
      }
      model::LocalBuffer buffer = bufferOf(family);
      if (isCoherent && buffer.depth > site.outer) {
        buffer.isDoubled = overlapsCopies && canOverlap(buffer);
        keepOverlap(buffer);
      }
      for (size_t other = first; !isCoherent && other < site.buffers.size(); ++other) {
        if (!clash(buffer, site.buffers[other])) continue;
        return fmt::format(
            "a tile reaches an element of '{}' that it writes through two subscripts",
            model::sourceName(array));
      }
      buffer.offset = (site.bytes + kAlignment - 1) / kAlignment * kAlignment;
      site.bytes = buffer.offset + buffer.elements() * (buffer.isDoubled ? 2 : 1) *
                                       ir::sizeOf(plan.scop->array(array).element);
      site.buffers.push_back(std::move(buffer));
    }
  }
  return std::nullopt;
}

}  // namespace tunectl::analysis
