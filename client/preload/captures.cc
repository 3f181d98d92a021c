#include "client/preload/captures.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace tunectl::client {

using capture::Desk;
using capture::State;

Captures::Captures() : file_(memfd_create("tunectl-captures", MFD_CLOEXEC)) {
  const bool isMade = file_ && fchmod(file_.get(), S_IRUSR | S_IWUSR) == 0 &&
                      ftruncate(file_.get(), Desk::kBytes) == 0;
  void* memory =
      isMade ? mmap(nullptr, Desk::kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0)
             : MAP_FAILED;
  if (memory == MAP_FAILED) throwErrno("cannot make room for captured calls");
  madvise(memory, Desk::kBytes, MADV_DONTDUMP);
  desk_.reset(new (memory) Desk{});
  // A server and a worker on this machine hold copies.
  constexpr int64_t kShareOfMemory = 8;
  desk_->bytesLeft = std::min(capture::kMostBytesInAll - kSlots * int64_t{sizeof(capture::Record)},
                              sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / kShareOfMemory);
}

void Captures::Unmap::operator()(Desk* desk) const { munmap(desk, Desk::kBytes); }

std::map<std::string, std::string> Captures::environmentFor(double runSeconds) {
  desk_->runSeconds = runSeconds;
  desk_->halfway = Desk::now() + runSeconds / 2;
  std::map<std::string, std::string> environment = recorder_.environment();
  environment[capture::kDeskVariable] = fmt::format("/proc/{}/fd/{}", getpid(), file_.get());
  return environment;
}

std::string_view Captures::recordOf(int slot) const {
  const State state = desk_->states.at(slot);
  if (state != State::Early && state != State::Recorded) return {};
  const capture::Record& record = desk_->recordOf(slot);
  return {reinterpret_cast<const char*>(&record),
          std::min<size_t>(record.bytes(), capture::kMostBytes)};
}

std::string Captures::whyNoRecord(int slot) const {
  switch (desk_->states.at(slot).load()) {
    case State::Wanted:
      return "no call at these sizes was seen in a second run, or the program is linked statically";
    case State::Recording: return "the program ended while its call was being captured";
    case State::Early:
    case State::Recorded: break;
    case State::TooLarge:
      return fmt::format("a call touches more than {} MiB, the most that is captured",
                         capture::kMostBytes >> 20);
    case State::NoRoom: return "other calls took all the memory that there is for captures";
    case State::Scattered: return "a call's memory lies in too many places";
    case State::DoesInputOrOutput: return "a call does input or output";
    case State::Waits: return "a call waits for another thread";
    case State::Slow: return "a call takes too long on one thread";
    case State::Ended: return "a call crashes or exits when it is made apart from the program";
    case State::NoProcess: return "no confined process could be started to capture a call in";
  }
  return "";
}

}  // namespace tunectl::client
