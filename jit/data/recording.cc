#include "jit/data/recording.h"

#include <algorithm>

#include "base/error.h"
#include "jit/child/child.h"

namespace tunectl::jit {
namespace {

using capture::kPageBytes;
using capture::Record;

void requireWellFormed(bool holds) {
  if (!holds) throw RunFailure(v1::OUTCOME_CRASH, "is cut short or malformed");
}

const Record& recordIn(std::span<const char> bytes) {
  requireWellFormed(bytes.size() >= sizeof(Record));
  const auto& record = *reinterpret_cast<const Record*>(bytes.data());
  requireWellFormed(record.pageCount <= bytes.size() && record.bytes() == bytes.size() &&
                    record.rootCount <= Record::kMostRoots &&
                    record.unhashedCount <= Record::kMostRoots &&
                    record.areaCount <= Record::kMostAreas);
  return record;
}

}  // namespace

void RecordedBytes::append(std::string_view part) {
  if (size_ + part.size() > capture::kMostBytes) throw SystemError("a captured call is too large");
  size_ += part.copy(memory_.data() + size_, part.size());
}

Recording::Recording(const RecordedBytes& bytes) : record_(recordIn(bytes.bytes())) {
  constexpr uint64_t kAddresses = uint64_t{1} << 56;
  uint64_t end = 0;
  for (const auto& [low, high] : areas()) {
    requireWellFormed(end < low && low < high && high <= kAddresses &&
                      (low | high) % kPageBytes == 0);
    end = high;
  }
  for (const uint64_t root : roots()) requireWellFormed(root == 0 || isMapped(root));
  for (const capture::Page& page : record_.pages()) {
    requireWellFormed(page.address % kPageBytes == 0 && isMapped(page.address + 1));
    pages_.push_back(&page);
  }
  std::ranges::sort(pages_, {}, &capture::Page::address);
}

bool Recording::isMapped(uint64_t address) const {
  const auto area = std::ranges::lower_bound(areas(), address, {}, &capture::Span::high);
  return area != areas().end() && area->low <= address;
}

std::span<const capture::Page* const> Recording::pagesFrom(uint64_t address) const {
  return {
      std::ranges::lower_bound(pages_, address - address % kPageBytes, {}, &capture::Page::address),
      pages_.end()};
}

}  // namespace tunectl::jit
