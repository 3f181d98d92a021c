#pragma once

// Transfers for a DMA engine that moves just one size, a *slab*. A buffer is padded to whole slabs.
// Where those lie within the array they move directly, and at its edges through a twin of the
// buffer on the host, so that nothing beyond the array is read and no neighbour is overwritten.

#include "compiler/codegen/storage/copies.h"

namespace tunectl::codegen {

class Slabs {
 public:
  Slabs(const Plan& plan, const Copy& copy, const Locator& locate, Storage& storage);

  /// In their order, for these visits. The tag names the counters of the visit.
  std::vector<Nest> fetches(const isl::set& visits, const Expr& tag) const;
  std::vector<Nest> stores(const isl::set& visits, const Expr& tag) const;

 private:
  /// Of one size in every visit.
  struct Box {
    isl::multi_aff first;
    std::vector<int64_t> extents;
  };

  /// Those visits in which the box is among the elements, and can be moved as the array lies.
  isl::set visitsWithin(const Box& box, const isl::map& elements) const;
  Nest overSlabs(const Box& box, const isl::set& visits, const Expr& tag, bool isOut,
                 bool isDirect) const;
  Expr inTwin(const Expr& local) const;

  const Copy& copy_;
  const Locator& locate_;
  const Array& array_;
  KeyLoops keys_;
  Array twin_;
  Box whole_;
  std::vector<int64_t> slab_;  ///< Its extents along the subscripts.
};

}  // namespace tunectl::codegen
