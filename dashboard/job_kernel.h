#pragma once

#include <functional>

#include "proto/engine_child.h"
#include "report/json.h"

namespace tunectl::dashboard {

/// The main file as it was written, without any earlier tuning.
const std::string& originalOf(const v1::KernelSpec& spec);

/// A stored job's kernel, open in a child. Everything throws as EngineChild does.
class JobKernel {
 public:
  /// Gives the stored code of a job as `answerFor` some objective gives it, with its spec.
  using Fetch = std::function<v1::StoredCode(const v1::Job&)>;

  /// How much of the user's file the C that it gives holds.
  enum class Extent { File, Function };

  JobKernel(v1::Job job, Fetch fetch, bool isConfined, Extent extent = Extent::File);

  /// As plain C, also where it was written with xfor loops.
  std::string untuned() { return splice(nullptr, "", ""); }

  /// What `tunectl best JOB` writes. The job must have a result.
  std::string bestFile() { return storedFile(job_); }
  /// A winner's is what `best` writes, and any other's what `apply` does.
  std::string fileOf(const v1::Trial& trial);
  Json spaceOf(const v1::Trial& trial);

 private:
  std::string storedFile(const v1::Job& answer);
  std::string splice(const v1::TunedCode* code, const std::string& recipe,
                     const std::string& command);

  const v1::Job job_;
  const Fetch fetch_;
  const Extent extent_;
  EngineChild engine_;
};

}  // namespace tunectl::dashboard
