#include "jit/data/typing.h"

#include <algorithm>

#include "jit/data/layout.h"

namespace tunectl::jit {
namespace {

using harness::Buffer;
using harness::Cell;

/// A table that counts from 1, or from some level, has unset entries before its first.
constexpr int kMostUnsetEntries = 16;

/// Unlike a variable, or the one object that a reference refers to.
bool isOpenEnded(const Buffer& buffer) {
  return buffer.role == Buffer::Role::Pointee &&
         (!buffer.extents.empty() || buffer.elementBytes == harness::kOpenEnded);
}

}  // namespace

Typing::Typing(const Recording& recording, const harness::Inputs& inputs)
    : recording_(recording), inputs_(inputs), origins_(inputs.buffers.size()) {
  objects_[0] = kUntyped;
  for (const capture::Span& area : recording.areas()) objects_[area.high] = kUntyped;
  for (int root = 0; root < std::ssize(recording.roots()); ++root) {
    const uint64_t address = recording.roots()[root];
    if (address == 0) continue;
    addObject(address, root);
  }
  // Parents come first, so every object of one depth is known before any of them is searched.
  for (size_t i = 0; i < inputs.buffers.size(); ++i) {
    for (const Cell& cell : inputs.buffers[i].cells) {
      if (cell.target < 0) continue;
      for (const uint64_t origin : origins_[i]) follow(inputs.buffers[i], cell, origin);
    }
  }
}

void Typing::addObject(uint64_t address, int buffer) {
  origins_[buffer].insert(address);
  int& known = objects_.try_emplace(address, buffer).first->second;
  if (known == kUntyped) known = buffer;
  if (!isOpenEnded(inputs_.buffers[buffer]))
    objects_.try_emplace(address + bytesOfVariable(inputs_.buffers[buffer]), kUntyped);
}

/// A table of unknown length ends at the next object, or at the first entry that is no pointer.
void Typing::follow(const Buffer& buffer, const Cell& cell, uint64_t origin) {
  const bool isOpen = isOpenEnded(buffer);
  const uint64_t known = origin + (isOpen ? cell.offset + cell.bytes : bytesOfVariable(buffer));
  const auto next = objects_.upper_bound(origin);
  uint64_t end = isOpen && next != objects_.end() ? std::max(known, next->first) : known;
  int unsetLeft = kMostUnsetEntries;
  const auto visit = [&](uint64_t address, uint64_t word) {
    if (!recording_.isMapped(word)) {
      if (isOpen && --unsetLeft < 0) end = address;
      return;
    }
    unsetLeft = 0;
    if (isOpen && word > address) end = std::min(end, std::max(known, word));
    pointers_.insert(address);
    addObject(word, cell.target);
  };
  for (const capture::Page* page : recording_.pagesFrom(origin)) {
    if (page->address >= end) return;
    const auto low = static_cast<int64_t>(page->address - origin);
    const int64_t high =
        std::min(low + int64_t{capture::kPageBytes}, static_cast<int64_t>(end - origin));
    forEachRun(buffer, cell, {std::max<int64_t>(low, 0), high}, [&](Run run) {
      uint64_t address = origin + run.offset;
      for (int64_t i = 0; i < run.count && address < end; ++i, address += run.stride) {
        const uint64_t word = page->words[(address - page->address) / sizeof word];
        if (word != 0 && address % sizeof word == 0) visit(address, word);
      }
    });
  }
}

bool Typing::holdsPointer(uint64_t address, uint64_t word) const {
  if (!capture::looksLikeAddress(word)) {
    return word >> 48 == 0 && recording_.isMapped(word) && pointers_.contains(address);
  }
  // Two ints side by side can look like an address.
  const int buffer = std::prev(objects_.upper_bound(address))->second;
  return pointers_.contains(address) || buffer == kUntyped || inputs_.buffers[buffer].ofStructs ||
         inputs_.buffers[buffer].cells.front().kind != Cell::Kind::Integer;
}

}  // namespace tunectl::jit
