#pragma once

// The roofline (Williams et al., 2009), with a ceiling for each cache and one for chains.

#include <string>
#include <vector>

#include "proto/roofline.pb.h"

namespace tunectl {

/// The time that one resource needs, whatever the others do.
struct Ceiling {
  enum class Kind { Arithmetic, Memory, Chain };

  Kind kind;
  int cache = 0;  ///< For memory: the level, from 1, that the loads come into.
  double seconds = 0;
};

/// Arithmetic, each cache from the innermost, and then the chain.
std::vector<Ceiling> ceilingsOf(const v1::Roof& roof, const v1::Demands& demands,
                                const v1::Demands::Order& order);

/// The one that takes longest.
Ceiling bindingCeiling(const v1::Roof& roof, const v1::Demands& demands,
                       const v1::Demands::Order& order);

}  // namespace tunectl
