#pragma once

// Array regions as strided copies.

#include "compiler/analysis/formula.h"

namespace tunectl::analysis {

/// One call for each point of `where`: the outer loops' values, and then the first subscripts.
struct Burst {
  struct Run {
    isl::pw_aff first;
    isl::pw_aff last;
  };
  isl::set where;
  std::vector<Run> runs;  ///< Of the other subscripts: two at most, and then the last is dense.
};

/// The region, with the gaps in its rows filled where it is too scattered to copy as it is.
isl::map copiable(const isl::map& elements);

/// Copies each element of a `copiable` region once.
std::vector<Burst> burstsOf(const isl::map& elements, const ir::Array& array);

bool hasDenseRows(const ir::Array& array);

/// How far a copy's box moves along each axis from one visit to the next, if that never varies.
std::optional<std::vector<int64_t>> stepOfBox(const model::Copy& copy);

struct Transfers {
  double bytesIn = 0;
  double bytesOut = 0;
  double copies = 0;

  Transfers& operator+=(const Transfers& other) {
    return *this = {bytesIn + other.bytesIn, bytesOut + other.bytesOut, copies + other.copies};
  }
};

/// Exactly what an offloaded plan moves between the two memories, and the part of that which can
/// run beside its work.
std::pair<Transfers, Transfers> transfersOf(const Plan& plan, const Sizes& values);

}  // namespace tunectl::analysis
