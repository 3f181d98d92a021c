#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace tunectl::jit {

int64_t pageBytes();
/// To a multiple of `unit`, for negative values too.
int64_t roundDown(int64_t value, int64_t unit);
int64_t roundUp(int64_t value, int64_t unit);
/// Such as `1.5 GB`.
std::string formatBytes(double bytes);

/// Owns a range of addresses. Pages take memory only once they are touched.
class Mapping {
 public:
  /// Addresses that fault, until a child maps something of its own there.
  static Mapping reserved(int64_t bytes);
  /// Zeros that children share with their parent.
  static Mapping shared(int64_t bytes);

  char* data() const { return memory_.get(); }
  int64_t size() const { return memory_.get_deleter().bytes; }
  template <typename T>
  std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), static_cast<size_t>(size()) / sizeof(T)};
  }
  /// Keeps later children's stray writes out. Reserved addresses then read as zeros.
  void makeReadOnly() const;

 private:
  struct Unmap {
    int64_t bytes;
    void operator()(char* address) const;
  };

  Mapping(int64_t bytes, int protection, int flags);

  std::unique_ptr<char, Unmap> memory_;
};

/// Private zeros with their pages in place, at `address` if that is not null. Whatever was mapped
/// there is replaced. Throws std::bad_alloc.
char* mapTouchedPages(char* address, int64_t bytes);

/// Moves whole pages to another address in one step, so that no thread sees them half filled.
void movePages(char* from, int64_t bytes, char* to);

/// Writes these bytes back to memory and drops them from every cache.
void evict(const void* address, int64_t bytes);

}  // namespace tunectl::jit
