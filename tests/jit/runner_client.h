#pragma once

#include <map>
#include <string>

#include "base/process.h"
#include "compiler/ir/kernel.h"
#include "proto/runner.pb.h"

namespace tunectl::jit {

/// A request for the function `kernel` in a file `k.c`. In the text, `RAN` marks where a
/// candidate's rewritten loops would start, and `COUNT(n)` an assignment to count.
v1::PrepareRequest requestFor(const std::string& text, const ir::Sizes& sizes);

/// The text with its only `from` replaced.
std::string edited(std::string text, const std::string& from, const std::string& to);

/// The real tune-runner, with candidates that are edits of the original's text.
class RunnerClient {
 public:
  explicit RunnerClient(const v1::PrepareRequest& request);
  RunnerClient(const std::string& text, const ir::Sizes& sizes)
      : RunnerClient(requestFor(text, sizes)) {}

  const v1::RunnerReply& prepared() const { return prepared_; }

  /// Runs the original's text with an edit; with none, if `from` is empty.
  v1::RunReply run(const std::string& from, const std::string& to, v1::RunRequest request = {});
  v1::RunReply confirm(const std::string& from, const std::string& to);

 private:
  v1::RunnerReply ask(const v1::RunnerRequest& request) const;

  Process process_;
  std::string text_;
  v1::RunnerReply prepared_;
};

}  // namespace tunectl::jit
