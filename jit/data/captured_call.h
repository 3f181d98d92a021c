#pragma once

#include <optional>

#include "jit/data/layout.h"
#include "jit/data/typing.h"

namespace tunectl::jit {

/// A call from the user's program, laid out in an arena. The program's memory moves there in a few
/// large pieces, so distances, overlaps and alignments stay as they were.
class CapturedCall {
 public:
  /// The bytes and the subject must outlive it. Throws RunFailure, whose text completes "the
  /// captured call ...".
  CapturedCall(const RecordedBytes& bytes, const Subject& subject, ir::Sizes sizes);
  CapturedCall(const CapturedCall&) = delete;
  CapturedCall& operator=(const CapturedCall&) = delete;

  const Layout& layout() const { return layout_; }

  /// Fills an image of the arena, with pointers that lead into the arena itself. Sizes that differ
  /// from the call's own are given their values, for a reduced problem.
  void fill(char* image, const char* arena, const ir::Sizes& sizes) const;

  /// Whether a call has changed the arena from its image as the recorded one changed the program.
  bool isReproduced(const char* image, const char* arena) const;

 private:
  /// Areas that move as one.
  struct Piece {
    capture::Span addresses;
    int64_t place;  ///< Of the first, in the arena.
  };

  void placePieces();
  void placeRoots();
  void placeBlocks();
  void addRun(Window part);
  std::optional<int64_t> placeOf(uint64_t address) const;
  std::optional<uint64_t> addressOf(int64_t place) const;

  const Subject& subject_;
  ir::Sizes sizes_;
  Recording recording_;
  Typing typing_;
  std::vector<Piece> pieces_;
  Layout layout_;
};

}  // namespace tunectl::jit
