#include "jit/code/machine_code.h"

#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInstrAnalysis.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/MCA/Context.h>
#include <llvm/MCA/CustomBehaviour.h>
#include <llvm/MCA/InstrBuilder.h>
#include <llvm/MCA/Pipeline.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <map>

namespace tunectl::jit {
namespace {

namespace mca = llvm::mca;
using Code = std::span<const uint8_t>;

constexpr int kLongestLoop = 4000;  ///< In instructions.
constexpr size_t kLongestInstruction = 15;
constexpr unsigned kIterations = 100;
/// A loop that takes this much longer than its busiest port needs is waiting for results.
constexpr double kWaiting = 1.2;

std::string hostFeatures() {
  std::string text;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    text += (text.empty() ? "" : ",") + ((feature.second ? "+" : "-") + feature.first()).str();
  }
  return text;
}

/// LLVM's description of this processor.
class Host {
 public:
  explicit Host(const llvm::Target& target)
      : registers_(target.createMCRegInfo(triple_)),
        assembly_(target.createMCAsmInfo(*registers_, triple_, {})),
        cpu_(target.createMCSubtargetInfo(triple_, llvm::sys::getHostCPUName(), hostFeatures())),
        instructions_(target.createMCInstrInfo()),
        analysis_(target.createMCInstrAnalysis(instructions_.get())),
        context_(llvm::Triple(triple_), assembly_.get(), registers_.get(), cpu_.get()),
        disassembler_(target.createMCDisassembler(*cpu_, context_)) {}

  /// The code from the target of a branch back to that branch, if no other loop lies within.
  std::optional<Code> innermostLoopAround(const uint8_t* place) const {
    const std::optional<Code> loop = nextLoop(place);
    if (!loop || loop->data() > place) return std::nullopt;
    const std::optional<Code> first = nextLoop(loop->data());
    return first && first->end() == loop->end() ? loop : std::nullopt;
  }

  std::optional<v1::LoopEstimate> simulate(Code loop) const {
    const llvm::MCSchedModel& model = cpu_->getSchedModel();
    if (!model.hasInstrSchedModel()) return std::nullopt;
    const mca::InstrumentManager noInstruments(*cpu_, *instructions_);
    mca::InstrBuilder builder(*cpu_, *instructions_, *registers_, analysis_.get(), noInstruments,
                              /*CallLatency=*/100);
    llvm::SmallVector<std::unique_ptr<mca::Instruction>> body;
    for (const uint8_t* at = loop.data(); at < loop.data() + loop.size();) {
      auto built = builder.createInstruction(decode(at).value(), {});
      if (llvm::errorToBool(built.takeError())) return std::nullopt;
      body.push_back(std::move(*built));
    }
    mca::CircularSourceMgr source(body, kIterations);
    mca::CustomBehaviour plain(*cpu_, source, *instructions_);
    mca::Context hardware(*registers_, *cpu_);
    auto cycles =
        hardware.createDefaultPipeline({0, 0, 0, 0, 0, 0, /*NoAlias=*/true}, source, plain)->run();
    if (llvm::errorToBool(cycles.takeError())) return std::nullopt;

    v1::LoopEstimate estimate;
    estimate.set_cpu(cpu_->getCPU().str());
    estimate.set_instructions(static_cast<int>(body.size()));
    estimate.set_cycles_per_iteration(static_cast<double>(*cycles) / kIterations);
    nameBound(body, estimate);
    return estimate;
  }

 private:
  /// Moves `at` past the instruction.
  std::optional<llvm::MCInst> decode(const uint8_t*& at) const {
    llvm::MCInst instruction;
    uint64_t size = 0;
    const auto status =
        disassembler_->getInstruction(instruction, size, {at, kLongestInstruction},
                                      reinterpret_cast<uintptr_t>(at), llvm::nulls());
    at += size;
    return status == llvm::MCDisassembler::Success ? std::optional(instruction) : std::nullopt;
  }

  /// The one that the first backward branch from here on closes.
  std::optional<Code> nextLoop(const uint8_t* at) const {
    for (int count = 0; count < kLongestLoop; ++count) {
      const auto address = reinterpret_cast<uintptr_t>(at);
      const std::optional<llvm::MCInst> instruction = decode(at);
      if (!instruction || analysis_->isReturn(*instruction)) break;
      const uint64_t size = reinterpret_cast<uintptr_t>(at) - address;
      uint64_t target = 0;
      if (analysis_->isBranch(*instruction) &&
          analysis_->evaluateBranch(*instruction, address, size, target) && target <= address) {
        return Code(reinterpret_cast<const uint8_t*>(target), at);
      }
    }
    return std::nullopt;
  }

  void nameBound(llvm::ArrayRef<std::unique_ptr<mca::Instruction>> body,
                 v1::LoopEstimate& estimate) const {
    const llvm::MCSchedModel& model = cpu_->getSchedModel();
    double dispatch = 0;
    std::vector<double> busy(model.getNumProcResourceKinds());
    for (const auto& instruction : body) {
      dispatch += static_cast<double>(instruction->getNumMicroOps()) / model.IssueWidth;
      const llvm::MCSchedClassDesc* kind =
          model.getSchedClassDesc(instruction->getDesc().SchedClassID);
      for (const auto& use :
           llvm::make_range(cpu_->getWriteProcResBegin(kind), cpu_->getWriteProcResEnd(kind))) {
        busy[use.ProcResourceIdx] += static_cast<double>(use.ReleaseAtCycle) /
                                     model.getProcResource(use.ProcResourceIdx)->NumUnits;
      }
    }
    const auto busiest = std::ranges::max_element(busy);
    if (estimate.cycles_per_iteration() > kWaiting * std::max(*busiest, dispatch)) {
      estimate.set_bound_by("latency");
    } else if (dispatch > *busiest) {
      estimate.set_bound_by("dispatch");
    } else {
      estimate.set_bound_by("port");
      const llvm::MCProcResourceDesc& port = *model.getProcResource(busiest - busy.begin());
      // A group has the name of just one of the operations that share its ports.
      std::string names = port.SubUnitsIdxBegin == nullptr ? port.Name : "";
      for (unsigned i = 0; port.SubUnitsIdxBegin != nullptr && i < port.NumUnits; ++i) {
        names.append(i == 0 ? "" : "/")
            .append(model.getProcResource(port.SubUnitsIdxBegin[i])->Name);
      }
      estimate.set_port(names);
    }
  }

  std::string triple_ = llvm::sys::getProcessTriple();
  std::unique_ptr<llvm::MCRegisterInfo> registers_;
  std::unique_ptr<llvm::MCAsmInfo> assembly_;
  std::unique_ptr<llvm::MCSubtargetInfo> cpu_;
  std::unique_ptr<llvm::MCInstrInfo> instructions_;
  std::unique_ptr<llvm::MCInstrAnalysis> analysis_;
  llvm::MCContext context_;
  std::unique_ptr<llvm::MCDisassembler> disassembler_;
};

}  // namespace

std::optional<v1::LoopEstimate> simulateHottestLoop(std::span<const uint8_t*> places) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetDisassembler();
  std::string error;
  const Host host(*llvm::TargetRegistry::lookupTarget(llvm::sys::getProcessTriple(), error));

  std::ranges::sort(places);
  std::multimap<size_t, Code> loopsByHits;
  for (auto place = places.begin(); place != places.end();) {
    const std::optional<Code> loop = host.innermostLoopAround(*place);
    const auto past =
        std::lower_bound(place, places.end(), loop ? loop->data() + loop->size() : *place + 1);
    if (loop) loopsByHits.emplace(past - place, *loop);
    place = past;
  }
  if (loopsByHits.empty()) return std::nullopt;
  const auto& [hits, loop] = *loopsByHits.rbegin();
  std::optional<v1::LoopEstimate> estimate = host.simulate(loop);
  if (estimate) {
    estimate->set_time_share(static_cast<double>(hits) / static_cast<double>(places.size()));
  }
  return estimate;
}

}  // namespace tunectl::jit
