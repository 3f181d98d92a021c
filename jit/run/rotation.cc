#include "jit/run/rotation.h"

#include <algorithm>

namespace tunectl::jit {
namespace {

constexpr size_t kMostSpares = 7;
constexpr size_t kMostSpareBytes = 64 << 20;

Mapping flushedCopyOf(std::span<const char> buffer) {
  Mapping copy = Mapping::reserved(std::ssize(buffer));
  std::ranges::copy(buffer, mapTouchedPages(copy.data(), copy.size()));
  evict(copy.data(), copy.size());
  return copy;
}

void swapPages(char* one, char* other, int64_t bytes) {
  const Mapping aside = Mapping::reserved(bytes);
  movePages(one, bytes, aside.data());
  movePages(other, bytes, one);
  movePages(aside.data(), bytes, other);
}

}  // namespace

Rotation::Rotation(const std::vector<std::span<char>>& buffers) {
  size_t bytes = 0;
  for (const std::span<char> buffer : buffers) bytes += buffer.size();
  for (const std::span<char> buffer : buffers) {
    Ring& ring = rings_.emplace_back(Ring{buffer, {}});
    while (ring.spares.size() < std::min(kMostSpares, kMostSpareBytes / bytes))
      ring.spares.push_back(flushedCopyOf(buffer));
  }
}

void Rotation::turn() {
  for (const auto& [buffer, spares] : rings_) {
    evict(buffer.data(), std::ssize(buffer));
    if (!spares.empty())
      swapPages(buffer.data(), spares[turns_ % spares.size()].data(), std::ssize(buffer));
  }
  ++turns_;
}

}  // namespace tunectl::jit
