#pragma once

#include "compiler/codegen/c/context.h"
#include "compiler/codegen/loops/loops.h"
#include "compiler/host/entry.h"

namespace tunectl::codegen {

/// What a region's loops ask of the build and the processor, to be fast and to keep the bits.
class Demands {
 public:
  Demands(const Context& context, const Loops& loops);

  /// Conditions for `#if`. Where one is false, the loops are not compiled.
  std::vector<host::Check> ofTheBuild() const;
  /// C statements that return a reason from their function.
  std::string ofTheProcessor() const;

  /// Whether there is a second version of the loops, for builds that fuse multiply-adds.
  /// Whether it has multiply-adds, which the original loops must round as they do with no call
  /// site.
  bool keepsSums() const { return keepsSums_; }
  bool hasFusedVersion() const { return hasFusedVersion_; }
  /// What stands before a function of either version, and at the start of its body.
  std::string attributes(bool isFused) const;
  std::string opening(bool isFused) const;

  model::InstructionSet target() const { return target_; }

 private:
  bool forbidsFusing(bool isFused) const;

  const Context& context_;
  model::InstructionSet target_;
  bool leavesFusing_;
  bool stridesBackwards_;
  bool hasFloatingPoint_ = false;
  bool keepsBits_ = false;
  bool hasComplex_ = false;
  bool hasFusedVersion_ = false;
  bool keepsSums_ = false;
  bool looksComplex_ = false;
};

}  // namespace tunectl::codegen
