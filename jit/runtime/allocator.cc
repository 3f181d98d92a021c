#include "jit/runtime/allocator.h"

#include <fmt/format.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "jit/child/child.h"
#include "jit/child/mapping.h"

namespace tunectl::jit::allocator {
namespace {

constexpr size_t kAlignment = alignof(std::max_align_t);
constexpr size_t kMostBytes = size_t{1} << 46;

struct State {
  std::mutex mutex;
  std::span<char> inputs;
  char* heapTop = nullptr;
  bool clearing = false;
  std::map<char*, size_t> sizes;
  uint64_t noted = 0;
} state;

bool isInput(const void* block) {
  return block >= state.inputs.data() && block < state.inputs.data() + state.inputs.size();
}

char* cutFromHeap(size_t alignment, size_t bytes) {
  const auto top = reinterpret_cast<intptr_t>(state.heapTop);
  char* block = state.heapTop + (roundUp(top + 1, static_cast<int64_t>(alignment)) - top);
  if (!isInput(block + bytes)) return nullptr;
  state.heapTop = block + bytes;
  // The heap is as large as it is seen to be used.
  *static_cast<volatile char*>(state.heapTop) = 0;
  return block;
}

void* registered(void* block, size_t bytes) {
  if (block == nullptr) {
    failChild(v1::OUTCOME_OUT_OF_MEMORY, fmt::format("runs out of memory when it asks for {}",
                                                     formatBytes(static_cast<double>(bytes))));
  }
  state.sizes[static_cast<char*>(block)] = bytes;
  return block;
}

/// The block that the pointer at this place leads into, or just past; null for none.
std::span<char> blockNamedAt(const char* place) {
  char* word = nullptr;
  std::memcpy(&word, place, sizeof word);
  const auto after = state.sizes.upper_bound(word);
  if (after == state.sizes.begin()) return {};
  const auto& [target, size] = *std::prev(after);
  return word <= target + size ? std::span(target, size) : std::span<char>();
}

/// Pointers among the survivors differ from run to run, so only their offsets are kept.
void dropAddresses(char* block, size_t bytes) {
  for (size_t offset = 0; offset + sizeof(char*) <= bytes; offset += sizeof(char*)) {
    const char* target = blockNamedAt(block + offset).data();
    if (target == nullptr) continue;
    char* word = nullptr;
    std::memcpy(&word, block + offset, sizeof word);
    const ptrdiff_t within = word - target;
    std::memcpy(block + offset, &within, sizeof within);
  }
}

}  // namespace

void setInputs(std::span<char> addresses) { state.inputs = addresses; }
void setClearing(bool clearing) { state.clearing = clearing; }

void allocateFrom(char* heap) {
  state.heapTop = heap;
  state.sizes.clear();
}

uint64_t releaseSurvivors() {
  uint64_t hash = std::exchange(state.noted, 0);
  for (const auto& [block, bytes] : state.sizes) {
    if (state.clearing) {
      dropAddresses(block, bytes);
      hash += llvm::xxh3_64bits(llvm::StringRef(block, bytes));
    }
    std::free(block);
  }
  state.sizes.clear();
  return hash;
}

void note(const char* memory, size_t bytes) {
  if (state.clearing)
    state.noted = 31 * state.noted + llvm::xxh3_64bits(llvm::StringRef(memory, bytes));
}

void noteBlocks(const char* memory, size_t bytes) {
  if (!state.clearing) return;
  std::vector<std::span<const char>> reached = {{memory, bytes}};
  std::set<const char*> seen;
  for (size_t next = 0; next < reached.size(); ++next) {
    const std::span<const char> part = reached[next];
    bool holdsPointers = next == 0;
    for (size_t offset = 0; offset + sizeof(char*) <= part.size(); offset += sizeof(char*)) {
      const std::span<char> target = blockNamedAt(&part[offset]);
      holdsPointers |= target.data() != nullptr;
      if (target.data() != nullptr && seen.insert(target.data()).second)
        reached.emplace_back(target);
    }
    if (!holdsPointers) note(part.data(), part.size());
  }
}

void clear(char* memory, size_t bytes) {
  if (state.clearing) std::memset(memory, 0, bytes);
}

void* allocateAligned(size_t alignment, size_t bytes) {
  const std::lock_guard lock(state.mutex);
  alignment = std::max(alignment, kAlignment);
  void* block = nullptr;
  if (state.heapTop != nullptr) {
    if (bytes < kMostBytes) block = cutFromHeap(alignment, bytes);
  } else if (posix_memalign(&block, alignment, bytes) == 0 && state.clearing) {
    std::memset(block, 0, bytes);
  }
  return registered(block, bytes);
}

void* allocate(size_t bytes) { return allocateAligned(kAlignment, bytes); }

void* allocateZeros(size_t count, size_t bytes) {
  size_t total = 0;
  if (__builtin_mul_overflow(count, bytes, &total)) return nullptr;
  if (state.heapTop != nullptr) return std::memset(allocate(total), 0, total);
  // Fresh pages stay untouched, as they do in a program.
  const std::lock_guard lock(state.mutex);
  return registered(std::calloc(total, 1), total);
}

int allocateAlignedInto(void** block, size_t alignment, size_t bytes) {
  *block = allocateAligned(alignment, bytes);
  return 0;
}

void* reallocate(void* block, size_t bytes) {
  std::unique_lock lock(state.mutex);
  const auto found = state.sizes.find(static_cast<char*>(block));
  const bool isOurs = found != state.sizes.end();
  const size_t kept = isOurs ? std::min(bytes, found->second) : 0;
  lock.unlock();
  if (block != nullptr && !isOurs && !isInput(block)) return std::realloc(block, bytes);
  if (isInput(block) && state.heapTop == nullptr) {
    failChild(v1::OUTCOME_CRASH, "reallocates one of its inputs, which tunectl cannot follow");
  }
  void* moved = allocate(bytes);
  if (kept > 0) std::memcpy(moved, block, kept);
  release(block);
  return moved;
}

void release(void* block) {
  const std::lock_guard lock(state.mutex);
  state.sizes.erase(static_cast<char*>(block));
  if (!isInput(block)) std::free(block);
}

}  // namespace tunectl::jit::allocator
