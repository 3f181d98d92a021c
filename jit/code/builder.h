#pragma once

#include "base/recent.h"
#include "compiler/harness/harness.h"
#include "compiler/ir/kernel.h"
#include "jit/code/subject.h"

namespace tunectl::jit {

/// A compile gets some seconds, however short a call must be.
Limits compileLimits(Limits limits);

/// Compiles texts of one kernel's file, each with the harness's entry. Throws RunFailure.
class Builder {
 public:
  /// Parses the file. Throws InputError where the kernel cannot be called. OpenMP is on
  /// where the user's build has it.
  Builder(v1::KernelSpec spec, const v1::UserCompiler& compiler);

  const v1::KernelSpec& spec() const { return spec_; }
  const ir::Kernel& kernel() const { return kernel_; }
  const harness::Harness& harness() const { return harness_; }
  const std::string& originalText() const { return originalText_; }
  ir::Sizes sizes() const;
  bool usesOpenMp() const { return usesOpenMp_; }

  /// The file with this text in place of its own, with the harness's insertions and its entry.
  v1::Source sourceWith(const std::string& text) const;
  /// For the user's compiler. A text of a Fortran kernel has two more parts (base/parts.h), which
  /// that builds in place of the first: the reference, and the C that it calls.
  v1::Source sourceForUserWith(const std::string& text) const;

  /// `options` need not name the entry or the globals. For C++, the job is the tuned loops alone,
  /// as C: the rest of the file is compiled here, once for all recipes that tune the same regions.
  CompileJob jobFor(const std::string& text, CompileOptions options, const Limits& limits) const;
  Object compileKernel(const std::string& text, CompileOptions options, const Limits& limits) const;

  /// Compiles the initialiser. The builder must outlive the subject.
  Subject makeSubject(Object original, const Limits& limits, int cores) const;

 private:
  static v1::Source withHooks(v1::Source source);
  CompileOptions completed(CompileOptions options, const char* entry) const;

  v1::KernelSpec spec_;
  ir::Kernel kernel_;
  harness::Harness harness_;
  std::vector<harness::Insertion> insertions_;
  std::vector<harness::Insertion> traps_;
  std::string originalText_;
  std::string callOfReference_;
  bool usesOpenMp_;
  mutable Recent<Compiled> hosts_{32};
};

}  // namespace tunectl::jit
