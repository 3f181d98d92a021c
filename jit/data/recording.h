#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "jit/child/mapping.h"
#include "proto/capture.h"

namespace tunectl::jit {

/// The bytes of proto/capture.h, as they arrive. Children share them, so they slow no fork.
class RecordedBytes {
 public:
  /// Throws SystemError past the limit.
  void append(std::string_view part);
  std::span<const char> bytes() const { return {memory_.data(), size_}; }

 private:
  Mapping memory_ = Mapping::shared(capture::kMostBytes);
  size_t size_ = 0;
};

/// A record that is known to be whole and consistent, and the program's memory as it has it.
class Recording {
 public:
  /// The bytes must outlive it. Throws RunFailure.
  explicit Recording(const RecordedBytes& bytes);

  const capture::Record& record() const { return record_; }
  std::span<const uint64_t> roots() const { return {record_.roots.data(), record_.rootCount}; }
  std::span<const capture::Span> areas() const { return {record_.areas.data(), record_.areaCount}; }

  /// Whether a pointer can have this value: it leads into an area, or just past one.
  bool isMapped(uint64_t address) const;

  /// In order, from the first that ends above the address.
  std::span<const capture::Page* const> pagesFrom(uint64_t address) const;

 private:
  const capture::Record& record_;
  std::vector<const capture::Page*> pages_;
};

}  // namespace tunectl::jit
