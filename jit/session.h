#pragma once

#include <memory>
#include <optional>

#include "compiler/harness/harness.h"
#include "jit/verifier.h"
#include "proto/runner.pb.h"

namespace tunectl::jit {

/// The trials of one kernel. The process must have no other thread.
class Session {
 public:
  /// Builds the inputs and runs the original. Throws InputError if that cannot be done.
  explicit Session(const v1::PrepareRequest& request);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// The original's time, with warnings about the inputs.
  const v1::RunReply& original() const { return original_; }

  /// A candidate's failure is an outcome, not an exception.
  v1::RunReply run(const v1::RunRequest& request);

 private:
  void prepare(const v1::PrepareRequest& request, const ir::Kernel& kernel);
  void requireCoverage() const;
  void warn(const ir::Kernel& kernel);
  std::string initialiserAdvice() const;
  CompileOptions optionsFor(const char* entry) const;
  Object compileKernel(const std::string& text, const CompileOptions& options) const;
  Version versionOf(const std::string& text, bool timesNests) const;
  v1::RunReply trial(const v1::RunRequest& request);
  v1::RunReply confirm(const v1::RunRequest& request);

  v1::KernelSpec spec_;
  harness::Harness harness_;
  Subject subject_;
  std::unique_ptr<Baseline> baseline_;
  std::optional<Verifier> verifier_;
  v1::RunReply original_;
};

}  // namespace tunectl::jit
