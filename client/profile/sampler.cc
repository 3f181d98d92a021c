#include "client/profile/sampler.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "client/intercept/probe_runtime.h"

namespace tunectl::client {
namespace {

constexpr size_t kMostValueSets = 4096;

enum class Activity : uint8_t { Running, Waiting, Ended };

Activity activityOf(long thread) {
  const std::string path = fmt::format("/proc/{0}/task/{0}/stat", thread);
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> buffer{};  // Its name has 15 bytes at most, and its state comes next.
  const std::string_view text(
      buffer.data(),
      file ? std::max<ssize_t>(read(file.get(), buffer.data(), buffer.size()), 0) : 0);
  const size_t nameEnd = text.rfind(") ");
  const char state = nameEnd == std::string_view::npos ? 'X' : text[nameEnd + 2];
  if (state == 'X' || state == 'Z') return Activity::Ended;
  return state == 'R' ? Activity::Running : Activity::Waiting;
}

/// The program writes it meanwhile.
std::atomic_ref<long> shared(long& word) { return std::atomic_ref(word); }

}  // namespace

struct Sampler::Stack {
  std::vector<int> nests;
  std::vector<std::vector<long>> values;
};

Sampler::Sampler(const Probes& probes, std::vector<int> valueCounts, int phase)
    : path_(probes.board()), valueCounts_(std::move(valueCounts)) {
  constexpr size_t kApart = alignof(board::Head);  // So that no two threads share a cache line.
  valueCounts_.resize(probes.count());
  samples_.nests.resize(valueCounts_.size());
  slotBytes_ =
      (sizeof(board::Slot) + valueCounts_.size() * sizeof(long)) / kApart * kApart + kApart;
  bytes_ = sizeof(board::Head) + board::kSlots * slotBytes_;

  const Descriptor file(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file || ftruncate(file.get(), static_cast<off_t>(bytes_)) != 0)
    throwErrno("cannot make " + path_.string());
  void* mapped = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (mapped == MAP_FAILED) throwErrno("cannot map " + path_.string());
  board_ = static_cast<char*>(mapped);
  new (board_) board::Head{static_cast<long>(bytes_), static_cast<long>(slotBytes_), phase, 0};

  thread_ = std::jthread([this](const std::stop_token& stop) {
    constexpr int kTicksPerSweep = 16;
    Clock::time_point before = Clock::now();
    for (long tick = 1; !stop.stop_requested(); ++tick) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      const Clock::time_point now = Clock::now();
      sample(std::chrono::duration<double>(now - std::exchange(before, now)).count(),
             tick % kTicksPerSweep == 0);
    }
  });
}

Sampler::~Sampler() {
  stop();
  munmap(board_, bytes_);
  unlink(path_.c_str());
}

void Sampler::stop() { thread_ = {}; }

char* Sampler::slotAt(long index) const {
  return board_ + sizeof(board::Head) + index * slotBytes_;
}

long Sampler::slotsUsed() const {
  return std::min<long>(shared(reinterpret_cast<board::Head*>(board_)->slotsUsed), board::kSlots);
}

// Nothing there is trusted, since the program may write anywhere.
Sampler::Stack Sampler::stackIn(long index) const {
  auto& slot = *reinterpret_cast<board::Slot*>(slotAt(index));
  const long depth = std::max<long>(shared(slot.depth), 0);
  Stack stack;
  for (long level = std::max<long>(depth - board::kFrames, 0); level < depth; ++level) {
    board::Frame& frame = slot.frames[level % board::kFrames];
    const long nest = shared(frame.nest);
    if (nest < 0 || nest >= std::ssize(valueCounts_)) continue;
    // A nest that recursion has entered again counts once, where it is innermost.
    if (const auto outer = std::ranges::find(stack.nests, nest); outer != stack.nests.end()) {
      stack.values.erase(stack.values.begin() + (outer - stack.nests.begin()));
      stack.nests.erase(outer);
    }
    stack.nests.push_back(static_cast<int>(nest));
    std::vector<long>& values = stack.values.emplace_back(valueCounts_[nest], board::kUnknown);
    for (int k = 0; k < std::min(valueCounts_[nest], board::kValues); ++k)
      values[k] = shared(frame.values[k]);
  }
  return stack;
}

void Sampler::sample(double seconds, bool sweeps) {
  std::map<Activity, std::vector<Stack>> threads;
  for (long index = 0; index < slotsUsed(); ++index) {
    auto& slot = *reinterpret_cast<board::Slot*>(slotAt(index));
    const long thread = shared(slot.thread);
    Stack stack = stackIn(index);
    if (thread == 0 || (stack.nests.empty() && !sweeps)) continue;
    const Activity activity = activityOf(thread);
    if (activity == Activity::Ended) {
      shared(slot.depth) = 0;
      shared(slot.thread) = 0;
    } else if (!stack.nests.empty()) {
      threads[activity].push_back(std::move(stack));
    }
  }
  samples_.seconds += seconds;
  if (threads.empty()) return;
  // One that waits, for its children or at a barrier, counts only while none runs.
  const std::vector<Stack>& counted = threads.begin()->second;
  const double part = seconds / static_cast<double>(counted.size());
  for (const Stack& stack : counted) {
    samples_.stacks[stack.nests] += part;
    for (size_t level = 0; level < stack.nests.size(); ++level) {
      Samples::Nest& nest = samples_.nests[stack.nests[level]];
      nest.seconds += part;
      nest.threadSeconds += seconds;
      if (nest.byValues.size() < kMostValueSets || nest.byValues.contains(stack.values[level]))
        nest.byValues[stack.values[level]] += part;
    }
  }
}

Samples Sampler::finish() {
  stop();
  for (long index = 0; index < slotsUsed(); ++index) {
    const auto* calls = reinterpret_cast<const long*>(slotAt(index) + sizeof(board::Slot));
    for (Samples::Nest& nest : samples_.nests) nest.calls += *calls++;
  }
  return std::move(samples_);
}

}  // namespace tunectl::client
