#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "base/recent.h"
#include "meter/gpu_checkup.h"
#include "proto/engine_child.h"
#include "proto/runner_child.h"
#include "proto/service.pb.h"

namespace tunectl::worker {

struct BenchSettings {
  bool isConfined;
  bool trustsCompilers;  ///< They then have the worker's files and environment.
  v1::Worker worker;     ///< Its machine's memory is what a kernel may use.
  std::vector<std::string> readable;
  meter::GpuCheckup gpu;
};

/// Hands each part of a task's captured call to `receive`. False where they did not all come.
using FetchCaptured =
    std::function<bool(const v1::Task&, const std::function<void(std::string_view)>& receive)>;

/// One job on one worker: an engine that lowers its recipes, and a runner that holds its inputs.
/// The C in a result comes from the engine, which never runs submitted code.
class Bench {
 public:
  /// The settings must outlive it.
  Bench(const BenchSettings& settings, FetchCaptured fetchCaptured)
      : settings_(settings), fetchCaptured_(std::move(fetchCaptured)) {}

  /// The first task prepares. Whatever goes wrong, a child's death included, is in the result.
  v1::TaskResult perform(const v1::Task& task);

  /// Kills the children, from any thread. A task under way ends at once, and none may follow.
  void dismantle();

 private:
  v1::TaskResult prepare(const v1::Task& task);
  v1::TaskResult measure(const v1::Task& task);
  std::function<v1::RunReply()> requestFor(const v1::Task& task);
  v1::LowerReply lower(const std::string& recipe);
  v1::Program programOf(const std::string& recipe);
  void startEngine();
  v1::Analysis analyze(const v1::Task& task, v1::AnalyzeRequest::Scope scope);
  v1::Sides weigh(const v1::Sides& sides);
  void addRoofline(const v1::Task& task, v1::TaskResult& result);
  v1::TaskResult run(const std::function<v1::RunReply()>& request);

  template <typename ChildType, typename... Confinement>
  void start(std::unique_ptr<ChildType>& child, const Confinement&... confinement);

  const BenchSettings& settings_;
  FetchCaptured fetchCaptured_;
  v1::KernelSpec spec_;
  v1::Fusing fusing_;                   ///< As the user's compiler does it.
  Recent<v1::LowerReply> lowered_{16};  ///< Rivals and finalists come back.
  bool engineIsOpen_ = false;
  bool runnerIsPrepared_ = false;

  std::mutex mutex_;  ///< Lets `dismantle` read what only the performing thread sets.
  bool dismantled_ = false;
  std::unique_ptr<EngineChild> engine_;
  std::unique_ptr<RunnerChild> runner_;
};

}  // namespace tunectl::worker
