#pragma once

#include <string>
#include <vector>

#include "base/child.h"
#include "proto/engine.pb.h"

namespace tunectl {

/// The calling side of proto/engine.proto: one tune-engine, with limits on its time and memory.
/// Every request throws Refusal where the engine declines, and ChildLost where it dies or hangs.
class EngineChild {
 public:
  /// A confined one can read no file of the user's, and so serves only what it is sent. It may
  /// load libraries from these folders.
  explicit EngineChild(bool isConfined = false, const std::vector<std::string>& libraries = {});

  v1::InspectReply inspect(const v1::InspectRequest& request);
  v1::InspectReply translate(const v1::InspectRequest& request);
  void open(const v1::KernelSpec& spec, const v1::Machine& machine, uint64_t seed,
            v1::Strategy strategy = v1::STRATEGY_GUIDED, const v1::Roof& roof = {});
  /// Throws InputError unless the open kernel has this meaning. Whoever could store code under the
  /// meaning of another's kernel could put it into their builds.
  void requireMeaning(const std::string& meaning);
  std::vector<v1::Candidate> candidates(int count, bool sample);
  std::vector<v1::Candidate> propose(const v1::ProposeRequest& request);
  /// A `fusing` with choices replaces what the recipe says of that.
  v1::LowerReply lower(const std::string& recipe, const v1::Fusing& fusing = {});
  v1::LowerReply lowerCounting();
  v1::FusingSurvey lowerSurvey();
  std::string print(const std::string& stage, const std::string& recipe);
  v1::Analysis analyze(const v1::AnalyzeRequest& request);
  v1::Sides weigh(const v1::Sides& sides);
  v1::IterationSpace iterationSpace(const std::string& recipe);
  v1::InstrumentReply instrument(const v1::InstrumentRequest& request);
  std::string splice(const v1::SpliceRequest& request);
  std::string untune(const v1::UntuneRequest& request);
  std::string vouch(const v1::InspectRequest& request);

  /// Ends a request under way in another thread.
  void kill() const { child_.kill(); }

 private:
  v1::EngineReply call(const v1::EngineRequest& request, double extraSeconds = 0);

  Child child_;
};

}  // namespace tunectl
