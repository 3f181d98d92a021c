#pragma once

#include "compiler/host/binding.h"
#include "compiler/host/tuned_code.h"
#include "proto/kernel.pb.h"
#include "tests/random/dice.h"
#include "tests/random/nest.h"
#include "tests/random/program.h"

namespace tunectl::random {

/// A nest with no unsigned type, as a Fortran module. Its arrays get other forms, and some of its
/// loops become array assignments, `where` or `forall`, which may compute something else.
Nest inFortran(Nest nest, Dice& dice);

/// Such a nest, as tunectl reads it.
class FortranNest {
 public:
  /// Throws InputError.
  explicit FortranNest(const Nest& nest);

  host::BoundKernel kernel() const;
  Variant variantWith(const host::Binding& binding, const host::TunedCode& code) const;

 private:
  std::string caller_;
  v1::Source source_;
};

}  // namespace tunectl::random
