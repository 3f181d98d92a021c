#include "compiler/codegen/offload.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/analysis/local_buffers.h"
#include "compiler/analysis/transfers.h"
#include "compiler/codegen/buffers.h"
#include "compiler/ir/linear.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;
using Exprs = std::vector<Expr>;

Expr plus(const Expr& expr, int64_t constant) {
  return ir::binary(Op::Add, expr, ir::integer(constant));
}

Expr addressOf(const Expr& element) { return ir::call("&", element->type, {element}); }

ir::Stmt invoke(const std::string& macro, Exprs arguments) {
  return {.kind = ir::Stmt::Kind::Evaluate,
          .value = ir::call(macro, ir::Scalar::Int, std::move(arguments))};
}

/// The last of `counters` is that of the loop whose iterations the buffer serves.
Expr slotOf(const model::LocalBuffer& buffer, const Names& counters, int ahead = 0) {
  if (!buffer.isDoubled) return ir::integer(0);
  return ir::binary(Op::Modulo, plus(ir::variable(counters[buffer.depth - 1]), ahead),
                    ir::integer(2));
}

Expr inBuffer(const model::LocalBuffer& buffer, const std::string& name, const Expr& element,
              const Names& counters) {
  Exprs subscripts = {slotOf(buffer, counters)};
  for (int i = 0; i < std::ssize(element->operands); ++i) {
    subscripts.push_back(ir::binary(Op::Subtract, element->operands[i],
                                    model::toExpr(buffer.origin.at(i), counters)));
  }
  return ir::element(name, element->type, subscripts);
}

}  // namespace

/// Makes the nests that serve one buffer.
class Offloading::Copier {
 public:
  Copier(const Offloading& owner, const Placed& placed)
      : owner_(owner),
        placed_(placed),
        buffer_(*placed.buffer),
        array_(owner.plan_.scop->array(buffer_.array)),
        counters_(countersAround(owner.plan_.schedule, placed.site->statement)) {
    counters_.resize(buffer_.depth);
  }

  void fetch(std::vector<Nest>& nests) const {
    if (!buffer_.isDoubled) {
      keep(0, nests);
      return copy(buffer_.in, Way::In, buffer_.live, 0, nests);
    }
    const isl::set firsts = buffer_.live.subtract(buffer_.live.apply(next()));
    if (!buffer_.out.is_empty()) wait(firsts, 0, nests);
    copy(buffer_.in, Way::In, firsts, 0, nests);
  }

  void awaitFetch(std::vector<Nest>& nests) const {
    wait(buffer_.isDoubled ? buffer_.live : buffer_.in.domain(), 0, nests);
  }

  /// Starts on the next iteration's box, once the last iteration's results have left it.
  void fetchAhead(std::vector<Nest>& nests) const {
    if (!buffer_.isDoubled) return;
    if (!buffer_.out.is_empty())
      wait(buffer_.live.intersect(buffer_.in.domain().apply(next().reverse())), 1, nests);
    keep(1, nests);
    copy(buffer_.in, Way::In, buffer_.live.apply(next()), 1, nests);
  }

  void store(std::vector<Nest>& nests) const {
    copy(buffer_.out, Way::Out, buffer_.live, 0, nests);
  }

  void awaitStore(std::vector<Nest>& nests) const {
    if (!buffer_.isDoubled) wait(buffer_.out.domain(), 0, nests);
  }

  /// After the loop whose iterations the buffer serves.
  void drain(std::vector<Nest>& nests) const {
    if (!buffer_.isDoubled || buffer_.out.is_empty()) return;
    add({counters_.begin(), counters_.end() - 1}, poly::keepFirst(buffer_.live, buffer_.depth - 1),
        {invoke("TUNECTL_WAIT", {ir::integer(placed_.tag)}),
         invoke("TUNECTL_WAIT", {ir::integer(placed_.tag + 1)})},
        nests);
  }

 private:
  enum class Way { In, Out };

  isl::map next() const { return analysis::nextIteration(buffer_.depth); }
  Expr tag(int ahead) const { return plus(slotOf(buffer_, counters_, ahead), placed_.tag); }
  Expr bytes(const Expr& elements) const {
    return ir::binary(Op::Multiply, elements, ir::integer(ir::sizeOf(array_.element)));
  }

  void add(const Names& counters, const isl::set& where, const ir::Block& code,
           std::vector<Nest>& nests) const {
    if (where.is_empty()) return;
    Nest nest{.piece =
                  std::make_shared<Piece>(counters, where, ir::mapExpressions(code, ir::simplify))};
    for (size_t i = counters.size(); i-- > counters_.size();)
      nest = {.counter = counters[i], .children = {nest}, .directive = "TUNECTL_COMPACT"};
    nests.push_back(std::move(nest));
  }

  void wait(const isl::set& where, int ahead, std::vector<Nest>& nests) const {
    add(counters_, where, {invoke("TUNECTL_WAIT", {tag(ahead)})}, nests);
  }

  void keep(int ahead, std::vector<Nest>& nests) const {
    if (buffer_.kept.is_empty() || (buffer_.shift == 0 && !buffer_.isDoubled)) return;
    const auto at = [&](int slot, int64_t offset) {
      Exprs subscripts(buffer_.extents.size() + 1, ir::integer(0));
      subscripts.back() = ir::integer(std::max<int64_t>(offset, 0));
      subscripts.front() = slotOf(buffer_, counters_, slot);
      return addressOf(ir::element(placed_.name, array_.element, subscripts));
    };
    add(counters_, ahead == 0 ? buffer_.kept : buffer_.kept.apply(next().reverse()),
        {invoke("TUNECTL_LOCAL_MOVE",
                {at(ahead, -buffer_.shift), at(0, buffer_.shift),
                 bytes(ir::integer(buffer_.elements() - std::abs(buffer_.shift)))})},
        nests);
  }

  ir::Stmt callFor(const analysis::Copy& copy, Way way, const Names& counters) const {
    Exprs subscripts;
    for (size_t i = counters_.size(); i < counters.size(); ++i)
      subscripts.push_back(ir::variable(counters[i]));
    Exprs lengths;
    for (const auto& [first, last] : copy.runs) {
      subscripts.push_back(model::toExpr(first, counters));
      lengths.push_back(
          plus(ir::binary(Op::Subtract, model::toExpr(last, counters), subscripts.back()), 1));
    }
    // A row is a run of the last subscript, or else one element.
    if (lengths.empty() || !analysis::hasDenseRows(array_)) lengths.push_back(ir::integer(1));
    Expr localPitch = ir::integer(0);
    Expr hostPitch = localPitch;
    if (lengths.size() == 2) {
      localPitch = bytes(ir::integer(copy.runs.size() == 2 ? buffer_.extents.back() : 1));
      hostPitch = bytes(array_.strides[subscripts.size() - copy.runs.size()]);
    }
    const Expr host = addressOf(owner_.onHost(array_.name, subscripts));
    const Expr local = addressOf(inBuffer(
        buffer_, placed_.name, ir::element(array_.name, array_.element, subscripts), counters));
    const Expr rows = lengths.size() == 2 ? lengths[0] : ir::integer(1);
    const Expr row = bytes(lengths.back());
    if (way == Way::In)
      return invoke("TUNECTL_COPY_IN", {tag(0), local, host, row, rows, localPitch, hostPitch});
    return invoke("TUNECTL_COPY_OUT", {tag(0), host, local, row, rows, hostPitch, localPitch});
  }

  /// For those of `iterations`, made that many iterations ahead of their time.
  void copy(const isl::map& elements, Way way, const isl::set& iterations, int ahead,
            std::vector<Nest>& nests) const {
    for (const analysis::Copy& one : analysis::copiesOf(elements, array_)) {
      const int all = poly::dimensions(one.where);
      Names counters = counters_;
      while (std::ssize(counters) < all)
        counters.push_back(fmt::format("{}_row#at{}", array_.name, counters.size()));
      isl::set where = one.where.intersect(poly::addDimensions(iterations, all - buffer_.depth));
      ir::Block code = {callFor(one, way, counters)};
      if (ahead != 0) {
        std::vector<isl::aff> later;
        for (int i = 0; i < all; ++i)
          later.push_back(poly::variable(all, i).add_constant(i + 1 == buffer_.depth ? ahead : 0));
        where = where.preimage(poly::tuple(all, later));
        const std::map<std::string, Expr> step = {
            {counters_.back(), plus(ir::variable(counters_.back()), ahead)}};
        code =
            ir::mapExpressions(code, [&](const Expr& expr) { return ir::substitute(expr, step); });
      }
      add(counters, where, code, nests);
    }
  }

  const Offloading& owner_;
  const Placed& placed_;
  const model::LocalBuffer& buffer_;
  const ir::Array& array_;
  Names counters_;
};

Offloading::Offloading(const model::Plan& plan, Storage& storage) : plan_(plan) {
  if (!plan.offload) return;
  for (const model::OffloadSite& site : plan.offload->sites) {
    storage.localBytes = std::max(storage.localBytes, site.bytes);
    for (const model::LocalBuffer& buffer : site.buffers) {
      const ir::Array& array = plan.scop->array(buffer.array);
      const std::string name =
          fmt::format("{}_local#{}", array.name.substr(0, array.name.find('#')), placed_.size());
      placed_.push_back(
          {&site, &buffer, name, 2 * static_cast<int>(&buffer - site.buffers.data())});
      Exprs strides = {ir::integer(buffer.elements())};
      for (const int64_t extent : buffer.extents)
        strides.push_back(ir::integer(strides.back()->value / extent));
      storage.arrays[name] = {.name = name, .element = array.element, .strides = strides};
      storage.localOffsets[name] = buffer.offset;
      if (array.base.empty() && !temporaries_.contains(array.name))
        temporaries_[array.name] = storeWhole(plan, array, storage);
    }
  }
}

Expr Offloading::onHost(const std::string& array, const Exprs& subscripts) const {
  const auto temporary = temporaries_.find(array);
  return temporary != temporaries_.end()
             ? temporary->second(subscripts)
             : ir::element(array, plan_.scop->array(array).element, subscripts);
}

ir::Block Offloading::relocated(int statement) const {
  const ir::Block& code = plan_.scop->statements[statement].code;
  if (!plan_.offload) return code;
  const Names counters = countersAround(plan_.schedule, statement);
  const auto relocate = [&](const Expr& node) {
    if (node->op != Op::Element) return node;
    for (const Placed& placed : placed_) {
      for (const auto& [user, element] : placed.buffer->uses) {
        if (user == statement && ir::same(element, node))
          return inBuffer(*placed.buffer, placed.name, node, counters);
      }
    }
    return temporaries_.contains(node->name) ? onHost(node->name, node->operands) : node;
  };
  return ir::mapExpressions(code, [&](const Expr& expr) { return ir::rewrite(expr, relocate); });
}

void Offloading::wrap(const model::Schedule& loop, int loopsAround, int depth,
                      std::vector<Nest>& nests) const {
  if (!plan_.offload) return;
  for (const model::OffloadSite& site : plan_.offload->sites) {
    if (!loop.holds(site.statement) || loopsAround < site.outer || depth > site.depth ||
        (depth == loopsAround && depth != site.outer)) {
      continue;
    }
    if (depth == site.depth) nests = {Nest{.children = nests, .isOutlined = true}};
    std::vector<Nest> all;
    const auto forEach = [&](int bufferDepth, void (Copier::*add)(std::vector<Nest>&) const) {
      for (const Placed& placed : placed_) {
        if (placed.site == &site && placed.buffer->depth == bufferDepth)
          (Copier(*this, placed).*add)(all);
      }
    };
    for (const auto add : {&Copier::fetch, &Copier::awaitFetch, &Copier::fetchAhead})
      forEach(depth, add);
    all.insert(all.end(), nests.begin(), nests.end());
    forEach(depth + 1, &Copier::drain);
    for (const auto add : {&Copier::store, &Copier::awaitStore}) forEach(depth, add);
    // As one, so that no loop around it is taken for an innermost loop.
    nests = {Nest{.children = std::move(all)}};
  }
}

}  // namespace tunectl::codegen
