#pragma once

#include "compiler/frontend/values/symbols.h"

namespace tunectl::frontend {

/// Decides what may be read before a region: only what its original is sure to read. A pointer that
/// the original never follows may point anywhere. An *object* is named by the C text of a pointer.
class Presence {
 public:
  Presence(Lessons& lessons, Symbols& symbols, const Nest& nest)
      : lessons_(lessons), symbols_(symbols), nest_(nest) {}

  /// The present code reads or writes a part of the object.
  void noteAccess(const std::string& object);
  /// The present code ends the program, so that nothing after it is reached.
  void noteFailure();
  /// The function has read from the object before the region.
  void noteReadBefore(const std::string& object) { present_.insert(object); }
  /// A place among the accesses noted so far.
  size_t mark() const { return accesses_.size(); }
  /// What both arms of a branch access is accessed. They start at these marks, and have just ended.
  void joinArms(size_t first, size_t second);

  /// Whether the object is there once the region's checks have passed. Adds those that it needs.
  bool isPresent(const std::string& object);
  /// The same, for all that the present code touches in the first iteration of the loops around it.
  bool requireFirstIteration();
  /// Ends a pass, and learns about the objects that it took on trust.
  void settle();

 private:
  struct Noted {
    std::string object;
    int branches;
    size_t loops;
  };

  Expr whenReached(bool atFirstIteration) const;
  void require(const Expr& reached);

  Lessons& lessons_;
  Symbols& symbols_;
  const Nest& nest_;
  std::vector<Noted> accesses_;
  std::map<std::string, Expr> reached_;  ///< Sizes at which the original accesses each object.
  std::set<std::string> present_;
  std::set<std::string> trusted_;
  std::vector<Expr> failures_;  ///< Sizes at which the original fails; not yet ruled out.
};

}  // namespace tunectl::frontend
