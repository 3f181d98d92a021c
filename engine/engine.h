#pragma once

#include <memory>

#include "proto/engine.pb.h"

namespace tunectl::engine {

class ParsedSource;

/// Serves proto/engine.proto. Belongs to one thread, which needs a deep stack.
class Engine {
 public:
  Engine();
  ~Engine();

  /// Never throws: a request that cannot be served is answered with a failure.
  v1::EngineReply answer(const v1::EngineRequest& request);

 private:
  struct OpenKernel;

  v1::EngineReply dispatch(const v1::EngineRequest& request);
  v1::InspectReply inspect(const v1::InspectRequest& request);
  void open(const v1::OpenRequest& request);
  v1::CandidatesReply candidates(const v1::CandidatesRequest& request);
  v1::CandidatesReply propose(const v1::ProposeRequest& request);
  v1::LowerReply lower(const v1::LowerRequest& request);
  std::string splice(const v1::SpliceRequest& request);

  OpenKernel& opened();

  std::shared_ptr<ParsedSource> inspected_;
  std::unique_ptr<OpenKernel> opened_;
};

}  // namespace tunectl::engine
