#include "tests/gpu/stand_in/execution.h"

#include <cstring>
#include <stdexcept>

#include "tests/gpu/stand_in/arithmetic.h"

namespace tunectl::stand_in {
namespace {

bool areAtOnce(const Memory::Moment& a, const Memory::Moment& b) {
  return a.launch == b.launch &&
         (a.block != b.block || (a.phase == b.phase && a.thread != b.thread));
}

void require(bool holds, const char* fault) {
  if (!holds) throw std::runtime_error(fault);
}

class Thread {
 public:
  Thread(const Kernel& kernel, const std::vector<uint64_t>& arguments, Allocations& allocations,
         Memory& shared, Memory::Moment start)
      : kernel_(kernel),
        arguments_(arguments),
        allocations_(allocations),
        shared_(shared),
        local_(kernel.localBytes),
        slots_(kernel.slots, 0x7b7b7b7b7b7b7b7b),
        now_(start) {
    slots_[ThreadNumber] = start.thread;
    slots_[BlockNumber] = start.block;
  }

  /// Returns the place after the barrier that it waits at, or 0 once it has ended.
  size_t runToBarrier() {
    for (++now_.phase;;) {
      const Instruction& instruction = kernel_.code.at(next_++);
      if (instruction.guard >= 0 &&
          ((slots_[instruction.guard] & 1) != 0) != instruction.guardValue)
        continue;
      switch (instruction.code) {
        case Code::Bar: return next_;
        case Code::Ret: return 0;
        case Code::Bra: next_ = instruction.operands[0][0].value; break;
        case Code::Ld:
        case Code::St: access(instruction); break;
        case Code::Mov: move(instruction); break;
        default: calculate(instruction);
      }
    }
  }

 private:
  /// Far from any allocation.
  static constexpr uint64_t kLocalMemory = uint64_t{1} << 56;

  uint64_t valueOf(const Operand& operand) const {
    using enum Operand::Kind;
    return operand.value + (operand.kind == Register ? slots_[operand.slot]
                            : operand.kind == Local  ? kLocalMemory
                                                     : 0);
  }

  void calculate(const Instruction& instruction) {
    std::array<uint64_t, 4> sources = {};
    for (size_t k = 1; k < instruction.operands.size(); ++k)
      sources.at(k - 1) = valueOf(instruction.operands[k][0]);
    slots_[instruction.operands[0][0].slot] = compute(instruction, sources);
  }

  /// Either side may be in parts.
  void move(const Instruction& instruction) {
    const int bits = instruction.types[0].bits;
    const std::vector<Operand>& targets = instruction.operands[0];
    const std::vector<Operand>& sources = instruction.operands[1];
    uint64_t whole = 0;
    for (int k = 0, part = bits / std::ssize(sources); k < std::ssize(sources); ++k)
      whole |= extended(valueOf(sources[k]), {'b', part}) << (k * part);
    for (int k = 0, part = bits / std::ssize(targets); k < std::ssize(targets); ++k)
      slots_[targets[k].slot] = whole >> (k * part);
  }

  void access(const Instruction& instruction) {
    const bool loads = instruction.code == Code::Ld;
    const Type type = instruction.types[0];
    const std::vector<Operand>& values = instruction.operands[loads ? 0 : 1];
    const uint64_t address = valueOf(instruction.operands[loads ? 1 : 0][0]);
    if (instruction.space == 'p') {
      slots_[values[0].slot] = extended(arguments_.at(address / 8) >> (8 * (address % 8)), type);
      return;
    }
    const int bytes = type.bits / 8;
    require(address % (bytes * values.size()) == 0, "an access is not aligned");
    auto [memory, offset] = instruction.space == 's' ? std::pair<Memory*, uint64_t>(
                                                           &shared_, static_cast<uint32_t>(address))
                            : address >= kLocalMemory ? std::pair(&local_, address - kLocalMemory)
                                                      : resolve(allocations_, address);
    for (const Operand& value : values) {
      if (loads) {
        slots_[value.slot] = extended(memory->load(offset, bytes, now_), type);
      } else {
        memory->store(offset, bytes, valueOf(value), now_);
      }
      offset += bytes;
    }
  }

  const Kernel& kernel_;
  const std::vector<uint64_t>& arguments_;
  Allocations& allocations_;
  Memory& shared_;
  Memory local_;
  std::vector<uint64_t> slots_;
  Memory::Moment now_;
  size_t next_ = 0;
};

}  // namespace

char* Memory::at(uint64_t offset, uint64_t bytes) {
  require(offset <= size() && bytes <= size() - offset, "an access is out of bounds");
  return bytes_.data() + offset;
}

Memory::History& Memory::historyOf(uint64_t offset, int bytes) {
  constexpr size_t kPageBytes = 1024;
  at(offset, bytes);
  pages_.resize(size() / kPageBytes + 1);
  auto& page = pages_[offset / kPageBytes];
  if (!page) page = std::make_unique<History[]>(kPageBytes);
  return page[offset % kPageBytes];
}

uint64_t Memory::load(uint64_t offset, int bytes, const Moment& now) {
  History& history = historyOf(offset, bytes);
  require(!areAtOnce(history.written, now), "a thread reads what another writes at the same time");
  if (!areAtOnce(history.read, now)) history.read = now;
  uint64_t value = 0;
  std::memcpy(&value, &bytes_[offset], bytes);
  return value;
}

void Memory::store(uint64_t offset, int bytes, uint64_t value, const Moment& now) {
  History& history = historyOf(offset, bytes);
  require(!areAtOnce(history.read, now), "a thread writes what another reads at the same time");
  require(!areAtOnce(history.written, now) || std::memcmp(&value, &bytes_[offset], bytes) == 0,
          "two threads write different values at the same time");
  history.written = now;
  std::memcpy(&bytes_[offset], &value, bytes);
}

std::pair<Memory*, uint64_t> resolve(Allocations& allocations, uint64_t address) {
  auto after = allocations.upper_bound(address);
  require(after != allocations.begin(), "an address is in no allocation");
  --after;
  return {&after->second, address - after->first};
}

void launch(const Kernel& kernel, uint32_t blocks, uint32_t threads,
            const std::vector<uint64_t>& arguments, Allocations& allocations) {
  static uint32_t launches = 0;
  ++launches;
  // Backwards, so that code which needs the loops' own order gives other results.
  for (uint32_t block = blocks; block-- > 0;) {
    Memory shared(kernel.sharedBytes);
    std::vector<Thread> all;
    for (uint32_t thread = threads; thread-- > 0;)
      all.emplace_back(kernel, arguments, allocations, shared,
                       Memory::Moment{launches, block, 0, thread});
    for (size_t barrier = 1; barrier != 0;) {
      barrier = all[0].runToBarrier();
      for (size_t k = 1; k < all.size(); ++k)
        require(all[k].runToBarrier() == barrier,
                "the threads of a block wait at different barriers");
    }
  }
}

}  // namespace tunectl::stand_in
