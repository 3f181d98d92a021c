#pragma once

#include <functional>
#include <string>
#include <vector>

#include "jit/child/mapping.h"
#include "jit/data/captured_call.h"
#include "jit/data/extents.h"
#include "jit/data/layout.h"

namespace tunectl::jit {

/// The inputs of one call, at one set of sizes. Every child that runs on them maps its copy at the
/// same addresses, so that pointers among the results compare as bits.
class Workload {
 public:
  /// With the data of `captured`, unless that is null. It and the subject must outlive this. Throws
  /// RunFailure.
  Workload(const Subject& subject, const ir::Sizes& sizes, Fill fill,
           const ExtentOptions& options = {}, const CapturedCall* captured = nullptr);

  const Subject& subject() const { return filler_.subject(); }
  const ir::Sizes& sizes() const { return filler_.sizes(); }
  /// Null for seeded data. Captured values are the user's secrets, and go into no message.
  const CapturedCall* captured() const { return captured_; }
  const Layout& layout() const { return layout_; }
  char* arena() const { return arena_.data(); }
  /// What the arena holds before the call.
  const char* inputs() const { return image_.data(); }
  /// Of each buffer's first instance, in the arena.
  const std::vector<void*>& origins() const { return origins_; }

  const harness::Buffer& bufferOf(const Block& block) const;
  std::string describePlace(int64_t place) const;

  /// Calls `visitor(zero, place, buffer)` for each floating-point number in a part of the arena,
  /// where `zero` has the number's type.
  template <typename Visitor>
  void forEachFloat(Window part, const Visitor& visitor) const {
    forEachFloatRun(part, [&](ir::Scalar type, Run run, int buffer) {
      const auto visitRun = [&](auto zero) {
        for (int64_t i = 0; i < run.count; ++i) visitor(zero, run.offset + i * run.stride, buffer);
      };
      if (type == ir::Scalar::Float) return visitRun(0.0F);
      return type == ir::Scalar::Double ? visitRun(0.0) : visitRun(0.0L);
    });
  }

  /// As `runInChild`, where a fault near a buffer is put in terms of it.
  std::string inChild(const std::function<std::string()>& work) const;

 private:
  using FloatVisitor = std::function<void(ir::Scalar, Run, int buffer)>;

  void seedInputs(double cutOffSeconds) const;
  void forEachFloatRun(Window part, const FloatVisitor& visitor) const;
  void forEachFloatRun(const Block& block, Window part, const FloatVisitor& visitor) const;

  Filler filler_;
  const CapturedCall* captured_;
  Layout layout_;
  Mapping arena_;
  Mapping image_;
  std::vector<void*> origins_;
};

}  // namespace tunectl::jit
