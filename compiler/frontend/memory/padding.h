#pragma once

#include <optional>
#include <vector>

#include "compiler/frontend/values/place.h"

namespace tunectl::frontend {

/// Tuned code stores a struct field by field, where a compiler may store its padding too. The two
/// leave the same bytes only if that padding came from the very struct that it is stored in.
class Padding {
 public:
  /// Of a whole struct with padding, inside that many regular loops. Refuses one that may show.
  void noteCopy(const Place& to, const Place& from, size_t loops, SourceLocation where);
  /// The same, where the struct gets its value from no other.
  void noteFill(const Place& to, SourceLocation where);

 private:
  struct Local {
    Place place;
    std::optional<Place> origin;  ///< Of its padding, if that is always one struct in memory.
    bool wasRead = false;
  };

  Local* find(const Place& place);
  void give(const Place& local, const std::optional<Place>& origin, SourceLocation where);

  std::vector<Local> locals_;
  bool hasStoredBack_ = false;
  bool isDoubtful_ = false;  ///< An origin has changed after it was read, which a loop may undo.
};

}  // namespace tunectl::frontend
