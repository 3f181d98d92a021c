#include "jit/child/mapping.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "base/descriptor.h"

namespace tunectl::jit {

int64_t pageBytes() { return sysconf(_SC_PAGESIZE); }

int64_t roundDown(int64_t value, int64_t unit) { return value - (value % unit + unit) % unit; }
int64_t roundUp(int64_t value, int64_t unit) { return roundDown(value + unit - 1, unit); }

std::string formatBytes(double bytes) {
  for (const char* unit : {"bytes", "kB", "MB", "GB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1000;
  }
  return fmt::format("{:.3g} TB", bytes);
}

Mapping::Mapping(int64_t bytes, int protection, int flags) : memory_(nullptr, Unmap{bytes}) {
  void* address = mmap(nullptr, bytes, protection, flags | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (address == MAP_FAILED) {
    throwErrno(fmt::format("reserving {} of addresses (is `ulimit -v` set?)",
                           formatBytes(static_cast<double>(bytes))));
  }
  memory_.reset(static_cast<char*>(address));
}

Mapping Mapping::reserved(int64_t bytes) { return {bytes, PROT_NONE, MAP_PRIVATE}; }
Mapping Mapping::shared(int64_t bytes) { return {bytes, PROT_READ | PROT_WRITE, MAP_SHARED}; }

void Mapping::makeReadOnly() const {
  if (mprotect(data(), size(), PROT_READ) != 0) throwErrno("protecting memory");
}

void Mapping::Unmap::operator()(char* address) const { munmap(address, bytes); }

char* mapTouchedPages(char* address, int64_t bytes) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | (address ? MAP_FIXED : 0);
  void* mapped = mmap(address, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  return static_cast<char*>(mapped);
}

void movePages(char* from, int64_t bytes, char* to) {
  if (mremap(from, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, to) == MAP_FAILED) {
    throw std::bad_alloc();
  }
}

void evict(const void* address, int64_t bytes) {
  constexpr int64_t kLineBytes = 64;
  const auto first = reinterpret_cast<intptr_t>(address);
  for (intptr_t line = roundDown(first, kLineBytes); line < first + bytes; line += kLineBytes) {
#if defined(__x86_64__)
    asm volatile(".byte 0x66; clflush (%0)" : : "r"(line) : "memory");  // clflushopt, where known.
#else
    asm volatile("dc civac, %0" : : "r"(line) : "memory");
#endif
  }
#if defined(__x86_64__)
  asm volatile("mfence" : : : "memory");
#else
  asm volatile("dsb sy" : : : "memory");
#endif
}

}  // namespace tunectl::jit
