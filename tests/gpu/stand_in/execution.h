#pragma once

// Runs a kernel's threads one after another, each from barrier to barrier. It throws
// std::runtime_error where a real GPU would fault, hang, or give a result that depends on timing.

#include <memory>

#include "tests/gpu/stand_in/ptx.h"

namespace tunectl::stand_in {

class Memory {
 public:
  /// When an access happens. Those of one launch are at once, but across a block's barrier.
  struct Moment {
    uint32_t launch = 0;
    uint32_t block = 0;
    uint32_t phase = 0;
    uint32_t thread = 0;
  };

  /// It starts with values that show in any result.
  explicit Memory(size_t bytes) : bytes_(bytes, '\x7b') {}

  size_t size() const { return bytes_.size(); }
  /// Throws unless all the bytes lie within.
  char* at(uint64_t offset, uint64_t bytes);
  uint64_t load(uint64_t offset, int bytes, const Moment& now);
  void store(uint64_t offset, int bytes, uint64_t value, const Moment& now);

 private:
  struct History {
    Moment written;
    Moment read;
  };
  History& historyOf(uint64_t offset, int bytes);

  std::vector<char> bytes_;
  std::vector<std::unique_ptr<History[]>> pages_;  ///< Each is made when it is first touched.
};

/// By address.
using Allocations = std::map<uint64_t, Memory>;

/// The allocation that holds an address, and the offset in it.
std::pair<Memory*, uint64_t> resolve(Allocations& allocations, uint64_t address);

void launch(const Kernel& kernel, uint32_t blocks, uint32_t threads,
            const std::vector<uint64_t>& arguments, Allocations& allocations);

}  // namespace tunectl::stand_in
