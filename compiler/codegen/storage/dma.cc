
#include <fmt/core.h>

#include <algorithm>

#include "compiler/analysis/transfers.h"
#include "compiler/codegen/storage/slabs.h"

namespace tunectl::codegen {
namespace {

using Exprs = std::vector<Expr>;
using Moment = Transfer::Moment;

class Dma {
 public:
  Dma(const Plan& plan, const Copy& copy, const Locator& locate, Storage& storage)
      : copy_(copy),
        locate_(locate),
        array_(plan.array(copy.array)),
        buffer_(storage.arrays.at(locate(Exprs(copy.layout.axes.size(), integer(0)))->name)),
        counters_(countersAround(plan, copy)),
        visits_(copy.region.domain().coalesce()) {
    for (const Copy* other = plan.copies.data(); other != &copy; ++other)
      tag_ += other->scope.statements == copy.scope.statements ? 2 : 0;
    if (copy.slab) slabs_.emplace(plan, copy, locate, storage);
  }

  std::vector<Transfer> withOneBox() {
    keep(Moment::Fetch, 0);
    move(Moment::Fetch, visits_, 0);
    wait(Moment::AwaitFetch, copy_.in.domain(), 0);
    move(Moment::Store, visits_, 0);
    wait(Moment::AwaitStore, copy_.out.domain(), 0);
    return std::move(made_);
  }

  /// Each visit starts on the next one's box, once the last one's results have left it.
  std::vector<Transfer> withTwoBoxes() {
    const isl::map next = model::nextVisit(copy_.scope.depth);
    const isl::set firsts = visits_.subtract(visits_.apply(next));
    const bool stores = !copy_.out.is_empty();
    if (stores) wait(Moment::Fetch, firsts, 0);
    move(Moment::Fetch, firsts, 0);
    wait(Moment::AwaitFetch, visits_, 0);
    if (stores)
      wait(Moment::FetchAhead, visits_.intersect(copy_.in.domain().apply(next.reverse())), 1);
    keep(Moment::FetchAhead, 1);
    move(Moment::FetchAhead, visits_.apply(next), 1);
    move(Moment::Store, visits_, 0);
    if (stores) awaitLastStores();
    return std::move(made_);
  }

 private:
  Expr tag(int ahead) const { return plus(boxOf(copy_, counters_, ahead), tag_); }
  Expr bytes(const Expr& elements) const { return times(elements, sizeOf(array_.element)); }

  /// Takes loops around one piece, and makes them that many visits ahead of their time.
  void add(Moment moment, Nest nest, int ahead = 0) {
    Nest* leaf = &nest;
    while (!leaf->piece) leaf = leaf->children.data();
    Piece& piece = *leaf->piece;
    if (piece.points().is_empty()) return;
    if (ahead != 0) {
      std::vector<isl::aff> later = poly::variables(piece.depth());
      later[copy_.scope.depth - 1] = later[copy_.scope.depth - 1].add_constant(ahead);
      const Expr visit = ir::variable(counters_.back());
      piece = Piece(piece.counters(), piece.points().preimage(poly::tuple(piece.depth(), later)),
                    redirected(piece.code, visit, plus(visit, ahead)));
    }
    piece.code = mapExpressions(piece.code, ir::simplify);
    made_.push_back({copy_.scope, moment, std::move(nest)});
  }

  void add(Moment moment, const isl::set& where, const Block& code) {
    add(moment, nestOver(counters_, {}, where, code));
  }

  void wait(Moment moment, const isl::set& where, int ahead) {
    add(moment, where, {ir::invocation("TUNECTL_WAIT", {tag(ahead)})});
  }

  /// After the loop whose iterations are the visits.
  void awaitLastStores() {
    const int depth = copy_.scope.depth - 1;
    const Block code = {ir::invocation("TUNECTL_WAIT", {integer(tag_)}),
                        ir::invocation("TUNECTL_WAIT", {integer(tag_ + 1)})};
    made_.push_back({{depth, copy_.scope.statements},
                     Moment::AwaitLastStores,
                     nestOver({counters_.begin(), counters_.end() - 1}, {},
                              poly::keepFirst(visits_, depth), code)});
  }

  /// Slides the box's contents to where the next visit expects them.
  void keep(Moment moment, int ahead) {
    if (copy_.kept.is_empty()) return;
    const std::vector<int64_t> steps = analysis::stepOfBox(copy_).value();
    int64_t shift = 0;
    for (size_t i = 0; i < steps.size(); ++i) shift += steps[i] * buffer_.strides[i + 1]->value;
    if (shift == 0 && !copy_.isDoubled) return;
    const auto at = [&](int box, int64_t offset) {
      Exprs subscripts(buffer_.strides.size(), integer(0));
      subscripts.back() = integer(std::max<int64_t>(offset, 0));
      subscripts.front() = boxOf(copy_, counters_, box);
      return addressOf(ir::element(buffer_.name, array_.element, subscripts));
    };
    const isl::set takers = copy_.kept.domain().coalesce();
    add(moment, ahead == 0 ? takers : takers.apply(model::nextVisit(copy_.scope.depth).reverse()),
        {ir::invocation(
            "TUNECTL_LOCAL_MOVE",
            {at(ahead, -shift), at(0, shift), bytes(plus(buffer_.strides[0], -std::abs(shift)))})});
  }

  /// For these visits, made that many ahead of their time.
  void move(Moment moment, const isl::set& visits, int ahead) {
    const int depth = copy_.scope.depth;
    const bool isOut = moment == Moment::Store;
    if (slabs_) {
      for (const Nest& nest :
           isOut ? slabs_->stores(visits, tag(0)) : slabs_->fetches(visits, tag(0)))
        add(moment, nest, ahead);
      return;
    }
    for (const analysis::Burst& burst : analysis::burstsOf(isOut ? copy_.out : copy_.in, array_)) {
      const int all = poly::dimensions(burst.where);
      Names counters = counters_;
      std::vector<Nest> rows;
      for (int i = depth; i < all; ++i) {
        counters.push_back(fmt::format("{}_row#at{}", array_.sourceName(), i));
        rows.push_back({.counter = counters.back(), .directive = "TUNECTL_COMPACT"});
      }
      const isl::set where = burst.where.intersect(poly::addDimensions(visits, all - depth));
      add(moment, nestOver(counters_, rows, where, {callFor(burst, isOut, counters)}), ahead);
    }
  }

  Stmt callFor(const analysis::Burst& burst, bool isOut, const Names& counters) const {
    Exprs subscripts;
    for (size_t i = counters_.size(); i < counters.size(); ++i)
      subscripts.push_back(ir::variable(counters[i]));
    Exprs lengths;
    for (const auto& [first, last] : burst.runs) {
      subscripts.push_back(model::toExpr(first, counters));
      lengths.push_back(plus(minus(model::toExpr(last, counters), subscripts.back()), 1));
    }
    // A row is a run of the last subscript, or else one element.
    if (lengths.empty() || !analysis::hasDenseRows(array_)) lengths.push_back(integer(1));
    const bool hasRows = lengths.size() == 2;
    const size_t down = subscripts.size() - burst.runs.size();
    const Expr localPitch = hasRows ? bytes(buffer_.strides[down + 1]) : integer(0);
    const Expr hostPitch = hasRows ? bytes(array_.strides[down]) : integer(0);
    const Expr host = addressOf(ir::element(array_.name, array_.element, subscripts));
    const Expr local = addressOf(locate_(subscripts));
    const Expr rows = hasRows ? lengths[0] : integer(1);
    const Expr row = bytes(lengths.back());
    if (isOut)
      return ir::invocation("TUNECTL_COPY_OUT",
                            {tag(0), host, local, row, rows, hostPitch, localPitch});
    return ir::invocation("TUNECTL_COPY_IN",
                          {tag(0), local, host, row, rows, localPitch, hostPitch});
  }

  const Copy& copy_;
  const Locator& locate_;
  const Array& array_;
  const Array& buffer_;
  Names counters_;
  isl::set visits_;
  int tag_ = 0;  ///< Of its first box; the next is that of its second.
  std::optional<Slabs> slabs_;
  std::vector<Transfer> made_;
};

}  // namespace

std::vector<Transfer> dmaTransfers(const Plan& plan, const Copy& copy, const Locator& locate,
                                   Storage& storage) {
  Dma dma(plan, copy, locate, storage);
  return copy.isDoubled ? dma.withTwoBoxes() : dma.withOneBox();
}

}  // namespace tunectl::codegen
