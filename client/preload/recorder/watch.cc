#include "client/preload/recorder/watch.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstring>

// NOLINTNEXTLINE(readability-identifier-naming): the loader's name for where `argc` lies.
extern "C" void* __libc_stack_end;

namespace tunectl::capture {
namespace {

struct Mapping {
  Span span;
  int protection;
  bool isShared;
};

/// The program's allocator is out of bounds here.
template <typename T, size_t Capacity>
struct List {
  void add(const T& item) {
    if (size == Capacity) finish(State::Scattered);
    items[size++] = item;
  }
  std::span<const T> all() const { return {items.data(), size}; }

  std::array<T, Capacity> items;
  size_t size;
};

struct {
  List<Span, 2048> libraries;
  List<Mapping, 16384> mappings;
  Desk* desk;
  Record* record;
  State* outcome;
  const void* code;
  uint64_t systemPageBytes;
  uint64_t lastFault;
} watch;

char* at(uint64_t address) { return reinterpret_cast<char*>(address); }

bool holds(Span span, uint64_t address) { return span.low <= address && address < span.high; }

/// The program itself has no name here.
int noteLibrary(dl_phdr_info* object, size_t /*size*/, void* /*data*/) {
  Span span = {UINT64_MAX, 0};
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD) continue;
    const uint64_t low = object->dlpi_addr + segment.p_vaddr;
    span = {std::min(span.low, low & -watch.systemPageBytes),
            std::max(span.high,
                     (low + segment.p_memsz + watch.systemPageBytes - 1) & -watch.systemPageBytes)};
  }
  const auto isInside = [&](uint64_t address) { return holds(span, address); };
  if (object->dlpi_name[0] != '\0' && !isInside(reinterpret_cast<uint64_t>(watch.code)) &&
      std::ranges::none_of(watch.record->roots, isInside)) {
    watch.libraries.add(span);
  }
  return 0;
}

/// Linux joins a library's zeroed variables with whatever is mapped next to them.
void addOutsideLibraries(Mapping mapping) {
  const auto [low, high] = mapping.span;
  if (low >= high) return;
  for (const Span& library : watch.libraries.all()) {
    if (library.high <= low || high <= library.low) continue;
    addOutsideLibraries({{low, library.low}, mapping.protection, mapping.isShared});
    return addOutsideLibraries({{library.high, high}, mapping.protection, mapping.isShared});
  }
  watch.mappings.add(mapping);
  Record& record = *watch.record;
  if (record.areaCount == 0 || record.areas[record.areaCount - 1].high != low) {
    if (record.areaCount == Record::kMostAreas) finish(State::Scattered);
    record.areas[record.areaCount++].low = low;
  }
  record.areas[record.areaCount - 1].high = high;
}

const Mapping* mappingAt(uint64_t address) {
  const std::span<const Mapping> all = watch.mappings.all();
  const auto found =
      std::ranges::upper_bound(all, address, {}, [](const Mapping& one) { return one.span.high; });
  return found != all.end() && holds(found->span, address) ? &*found : nullptr;
}

/// A few pages at a time: Linux allows an address space some 65,000 mappings.
void onFault(int /*signal*/, siginfo_t* info, void* /*context*/) {
  const auto address = reinterpret_cast<uint64_t>(info->si_addr);
  const Mapping* mapping = mappingAt(address);
  if (mapping == nullptr || address == watch.lastFault) finish(State::Ended);
  watch.lastFault = address;
  const uint64_t unit = std::max(4 * kPageBytes, watch.systemPageBytes);
  const uint64_t low = std::max(address & -unit, mapping->span.low);
  const uint64_t bytes = std::min((address & -unit) + unit, mapping->span.high) - low;

  Record& record = *watch.record;
  const uint64_t count = bytes / kPageBytes;
  const auto needed = static_cast<int64_t>(count * sizeof(Page));
  if (record.bytes() + needed > kMostBytes) finish(State::TooLarge);
  record.pageCount += count;
  if ((watch.desk->bytesLeft -= needed) < 0) finish(State::NoRoom);
  if (mprotect(at(low), bytes, mapping->protection) != 0) finish(State::Scattered);
  const std::span<Page> pages = record.pages().last(count);
  for (uint64_t i = 0; i < count; ++i) {
    pages[i].address = low + i * kPageBytes;
    std::memcpy(pages[i].words.data(), at(pages[i].address), kPageBytes);
  }
  if (!mapping->isShared) return;
  // What the call writes here would otherwise reach the program, or a file.
  if (mmap(at(low), bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
           0) == MAP_FAILED) {
    finish(State::Scattered);
  }
  for (const Page& page : pages) std::memcpy(at(page.address), page.words.data(), kPageBytes);
}

}  // namespace

void recordInto(Desk& desk, int slot) {
  watch.desk = &desk;
  watch.record = &desk.recordOf(slot);
  watch.outcome = &desk.outcomes[slot];
}

void finish(State outcome) {
  *watch.outcome = outcome;
  _exit(0);
}

void findMemory(const void* code) {
  watch.code = code;
  watch.systemPageBytes = sysconf(_SC_PAGESIZE);
  dl_iterate_phdr(noteLibrary, nullptr);
  std::FILE* maps = std::fopen("/proc/self/maps", "r");
  if (maps == nullptr) finish(State::NoProcess);
  static std::array<char, 8192> line;
  while (std::fgets(line.data(), line.size(), maps) != nullptr) {
    Span span{};
    std::array<char, 5> rights{};
    std::sscanf(line.data(), "%" SCNx64 "-%" SCNx64 " %4s", &span.low, &span.high, rights.data());
    const bool isCode = rights[1] != 'w' && rights[2] == 'x';
    const bool isOfTheKernel = std::strstr(line.data(), " [v") != nullptr;
    if (rights[0] != 'r' || isCode || isOfTheKernel ||
        holds(span, reinterpret_cast<uint64_t>(watch.desk))) {
      continue;
    }
    addOutsideLibraries(
        {span, PROT_READ | (rights[1] == 'w' ? PROT_WRITE : 0) | (rights[2] == 'x' ? PROT_EXEC : 0),
         rights[3] == 's'});
  }
  std::fclose(maps);
}

bool isWatched(const void* address) {
  return mappingAt(reinterpret_cast<uint64_t>(address)) != nullptr;
}

void startWatching() {
  // The environment, with whatever keys it holds, shares its pages with the variables of `main`.
  const auto outside = reinterpret_cast<uint64_t>(__libc_stack_end);
  if (const Mapping* stack = mappingAt(outside)) {
    std::memset(at(outside), 0, stack->span.high - outside);
  }
  struct sigaction action = {};
  action.sa_sigaction = onFault;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  sigaction(SIGSEGV, &action, nullptr);
  for (const auto& [span, protection, isShared] : watch.mappings.all()) {
    if (mprotect(at(span.low), span.high - span.low, PROT_NONE) != 0) finish(State::Scattered);
  }
}

}  // namespace tunectl::capture
