#pragma once

#include <functional>
#include <string>
#include <vector>

#include "jit/extents.h"
#include "jit/layout.h"
#include "jit/mapping.h"

namespace tunectl::jit {

/// The inputs of one call, at one set of sizes. Every child that runs on them maps its copy at the
/// same addresses, so that pointers among the results compare as bits.
class Workload {
 public:
  /// The subject must outlive it. Throws RunFailure.
  Workload(const Subject& subject, const ir::Sizes& sizes, Fill fill,
           const ExtentOptions& options = {});

  const Subject& subject() const { return filler_.subject(); }
  const ir::Sizes& sizes() const { return filler_.sizes(); }
  const Layout& layout() const { return layout_; }
  char* arena() const { return arena_.data(); }
  /// What the arena holds before the call.
  const char* inputs() const { return image_.data(); }
  /// Of each buffer's first instance, in the arena.
  const std::vector<void*>& origins() const { return origins_; }

  std::string describePlace(int64_t place) const;

  /// Calls `visitor(zero, place)` for each floating-point number of a buffer in a part of the
  /// arena, where `zero` has the number's type.
  template <typename Visitor>
  void forEachFloat(int buffer, Window part, const Visitor& visitor) const {
    forEachFloatRun(buffer, part, [&](ir::Scalar type, Run run) {
      const auto visitRun = [&](auto zero) {
        for (int64_t i = 0; i < run.count; ++i) visitor(zero, run.offset + i * run.stride);
      };
      if (type == ir::Scalar::Float) return visitRun(0.0F);
      return type == ir::Scalar::Double ? visitRun(0.0) : visitRun(0.0L);
    });
  }

  /// As `runInChild`, where a fault near a buffer is put in terms of it.
  std::string inChild(const std::function<std::string()>& work) const;

 private:
  void buildInputs(double cutOffSeconds) const;
  void forEachFloatRun(int buffer, Window part,
                       const std::function<void(ir::Scalar, Run)>& visitor) const;

  Filler filler_;
  Layout layout_;
  Mapping arena_;
  Mapping image_;
  std::vector<void*> origins_;
};

}  // namespace tunectl::jit
