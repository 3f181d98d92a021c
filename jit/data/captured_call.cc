#include "jit/data/captured_call.h"

#include <algorithm>
#include <cstring>

#include "jit/data/fill.h"

namespace tunectl::jit {
namespace {

using harness::Buffer;
using harness::Cell;

/// A pointer to an array that counts from 1, or from some row, leads outside its memory.
constexpr int64_t kReachBytes = 16 << 20;

const Recording& matching(const Recording& recording, const harness::Inputs& inputs) {
  const auto roots = std::span(inputs.buffers).first(inputs.variables());
  const auto hasSize = [](const Buffer& root) { return declaredBytes(root, {}).has_value(); };
  if (roots.size() == recording.roots().size() && std::ranges::all_of(roots, hasSize))
    return recording;
  throw RunFailure(v1::OUTCOME_CRASH, "is of a function with other arguments or globals");
}

bool isArrayOfFloats(const Buffer& buffer) {
  return buffer.role == Buffer::Role::Pointee && !buffer.ofStructs && !buffer.extents.empty() &&
         buffer.cells.front().kind == Cell::Kind::Floating;
}

}  // namespace

CapturedCall::CapturedCall(const RecordedBytes& bytes, const Subject& subject, ir::Sizes sizes)
    : subject_(subject),
      sizes_(std::move(sizes)),
      recording_(bytes),
      typing_(matching(recording_, subject.inputs), subject.inputs) {
  placePieces();
  placeBlocks();
  placeRoots();
  for (const capture::Page* page : recording_.pagesFrom(0)) {
    const int64_t place = *placeOf(page->address);
    addRun({place, place + int64_t{capture::kPageBytes}});
  }
  std::ranges::sort(layout_.runs, {}, &Window::low);
  for (const Window run : std::exchange(layout_.runs, {})) addRun(run);
  double dataBytes = 0;
  for (const Window run : layout_.runs) dataBytes += static_cast<double>(run.size());
  requireMemory(dataBytes, subject.limits);
}

void CapturedCall::placePieces() {
  for (const auto& [low, high] : recording_.areas()) {
    const auto first = static_cast<uint64_t>(
        roundDown(std::max<int64_t>(static_cast<int64_t>(low) - kReachBytes, 0), pageBytes()));
    if (pieces_.empty() || first > pieces_.back().addresses.high) {
      pieces_.push_back({{first, first}, layout_.bytes});
    }
    Piece& piece = pieces_.back();
    piece.addresses.high = roundUp(static_cast<int64_t>(high) + kReachBytes, pageBytes());
    layout_.bytes = piece.place + static_cast<int64_t>(piece.addresses.high - piece.addresses.low);
  }
}

void CapturedCall::placeBlocks() {
  std::vector<Block>& blocks = layout_.blocks;
  for (const auto& [address, buffer] : typing_.objects()) {
    const int64_t origin = address == 0 ? 0 : placeOf(address).value_or(layout_.bytes);
    int64_t start = origin;
    // A pointer into the middle of an array has more of it before.
    if (buffer != kUntyped && isArrayOfFloats(subject_.inputs.buffers[buffer]) &&
        blocks.back().buffer == kUntyped) {
      start = blocks.back().start;
      blocks.pop_back();
    }
    blocks.push_back({.buffer = buffer, .start = start, .origin = origin, .instances = 1});
  }
  for (size_t i = 0; i < blocks.size(); ++i) {
    Block& block = blocks[i];
    const int64_t end = i + 1 < blocks.size() ? blocks[i + 1].start : layout_.bytes;
    block.window = {block.start - block.origin, end - block.origin};
    block.pitch = std::max<int64_t>(block.window.size(), 1);
  }
}

/// A variable is there whole, since a library takes a copy of it.
void CapturedCall::placeRoots() {
  for (int root = 0; root < std::ssize(recording_.roots()); ++root) {
    const uint64_t address = recording_.roots()[root];
    const int64_t bytes = bytesOfVariable(subject_.inputs.buffers[root]);
    const int64_t place = address == 0 ? layout_.bytes : *placeOf(address);
    if (address == 0) {
      layout_.blocks.push_back({root, place, place, bytes + 1, 1, {0, bytes}});
    }
    layout_.bytes = std::max(layout_.bytes, roundUp(place + bytes + 1, pageBytes()));
    layout_.variables.push_back({place, place + bytes});
    addRun(layout_.variables.back());
  }
}

void CapturedCall::addRun(Window part) {
  part = {roundDown(part.low, pageBytes()),
          roundUp(std::max(part.high, part.low + 1), pageBytes())};
  std::vector<Window>& runs = layout_.runs;
  if (runs.empty() || part.low < runs.back().low || part.low > runs.back().high)
    return runs.push_back(part);
  runs.back().high = std::max(runs.back().high, part.high);
}

std::optional<int64_t> CapturedCall::placeOf(uint64_t address) const {
  const auto piece = std::ranges::upper_bound(pieces_, address, {},
                                              [](const Piece& one) { return one.addresses.high; });
  if (piece == pieces_.end() || address < piece->addresses.low) return std::nullopt;
  return piece->place + static_cast<int64_t>(address - piece->addresses.low);
}

std::optional<uint64_t> CapturedCall::addressOf(int64_t place) const {
  const auto next = std::ranges::upper_bound(pieces_, place, {}, &Piece::place);
  if (next == pieces_.begin()) return std::nullopt;
  const auto& [addresses, first] = *std::prev(next);
  const uint64_t address = addresses.low + (place - first);
  return address < addresses.high ? std::optional(address) : std::nullopt;
}

void CapturedCall::fill(char* image, const char* arena, const ir::Sizes& sizes) const {
  for (const capture::Page& page : recording_.record().pages()) {
    auto words = page.words;
    for (size_t i = 0; i < words.size(); ++i) {
      const std::optional<int64_t> target = placeOf(words[i]);
      if (target && typing_.holdsPointer(page.address + i * sizeof words[i], words[i]))
        words[i] = reinterpret_cast<uint64_t>(arena + *target);
    }
    std::memcpy(image + *placeOf(page.address), words.data(), sizeof words);
  }
  ir::Sizes reduced = sizes;
  std::erase_if(reduced, [&](const auto& size) { return sizes_.at(size.first) == size.second; });
  if (reduced.empty()) return;
  const Filler filler(subject_, reduced, Fill::Positive);
  for (const Block& block : layout_.blocks) {
    if (block.buffer == kUntyped) continue;
    const int64_t elementBytes = subject_.inputs.buffers[block.buffer].elementBytes;
    const Window first = {0, std::min(elementBytes, block.window.high)};
    filler.assignSizes({block.buffer, 0, image + block.origin, first}, first);
    filler.shortenVectors({block.buffer, 0, image + block.origin, first}, first);
  }
}

bool CapturedCall::isReproduced(const char* image, const char* arena) const {
  uint64_t hash = 0;
  for (const Window run : layout_.runs) {
    for (int64_t place = run.low; place < run.high; place += sizeof hash) {
      if (std::memcmp(image + place, arena + place, sizeof hash) == 0) continue;
      const std::optional<uint64_t> address = addressOf(place);
      if (!address) continue;  // A static local that has no place in the record.
      uint64_t word = 0;
      std::memcpy(&word, arena + place, sizeof word);
      const auto target = static_cast<int64_t>(word - reinterpret_cast<uint64_t>(arena));
      hash += recording_.record().hashOfChange(*address, addressOf(target).value_or(word));
    }
  }
  return hash == recording_.record().hash;
}

}  // namespace tunectl::jit
